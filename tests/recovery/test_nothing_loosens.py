"""Whatever was tightened after a backup is still so after its restore, or else is named first."""

import os
import random
import zlib
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial

import msgspec
import pytest

from facelatch import config_file, recognition
from facelatch.config_strictness import HARMLESS, STRICTER
from facelatch.door import rights
from facelatch.errors import Problem
from facelatch.store import faces, feeds, ledger, lookalikes, people, rules, stays
from facelatch.store.fleet import access, doors, membership
from facelatch.store.holders import read_holder
from recovery.offices import ANA, BEN, change, holds, person, restore_after, sample, wreck
from support import Site, card

MONDAY = datetime(2027, 3, 1, tzinfo=UTC)
HOURS = ("daily 08:00-18:00", "mon 10:00-14:00", "daily 12:00-24:00", "mon 06:00-20:00; holiday 00:00-12:00")
GROUPS, SCHEDULES = ("staff", "cleaners", "vault", "label"), ("days", "early", "late")


@pytest.fixture(params=["ledger lost", "deleted"])
def restore(request, office, tmp_path):
    return partial(restore_after, request.param, office, tmp_path / "door.backup")


def move(site, name, *groups):
    change(site, lambda c: people.update(c, people.require(c.store, name), people.Details(name, groups)))


def test_a_look_alike_still_needs_a_second_factor(office, saved, restore):
    ana, ben = person(office, ANA).id, person(office, BEN).id
    change(office, lambda c: lookalikes.mark(c, ana, ben))
    restore()
    with office.store() as store:
        assert lookalikes.pairs(store) == {tuple(sorted((ana, ben)))}


def test_a_twin_whom_the_backup_lacks_leaves_the_other_marked(office, saved, restore):
    ana = person(office, ANA).id
    twin = people.Details("Twin")
    change(office, lambda c: faces.enrol(c, people.add(c, twin), [sample(b"t")], "form", [ana]))
    restore()
    assert [(row["name"], row["lookalike"]) for row in office.rows("people", "list")] == [
        (ANA, True),
        (BEN, False),
    ]


def test_a_mark_that_was_lifted_again_is_not_imposed(office, saved, restore):
    ana, ben = person(office, ANA).id, person(office, BEN).id
    change(office, lambda c: lookalikes.mark(c, ana, ben))
    change(office, lambda c: lookalikes.unmark(c, ben))
    restore()
    assert (person(office, ANA).lookalike, person(office, BEN).lookalike) == (True, False)


def test_a_newer_group_comes_back_with_its_hours(office, saved, restore):
    change(office, lambda c: rules.set_group(c, "cleaners", None))
    move(office, ANA, "cleaners")
    office.ok("schedule", "set", "evenings", "daily 18:00-22:00")
    office.ok("group", "set", "cleaners", "--schedule", "evenings")
    assert not any(
        word in b"".join(ledger.lines(ledger.beside(office.home.database))) for word in (b"clean", b"even")
    )
    restore()
    story = office.replay(card(1, 7301945), card(10 * 3600, 7301945))
    assert [reason for _, _, reason in story.verdicts] == ["outside schedule", "card"]


def test_a_group_is_known_through_one_restore_after_another(office, saved):
    def schedules():
        return {row["name"]: row["hours"] for row in office.rows("schedule", "list") if row["name"] != "days"}

    office.ok("schedule", "set", "evenings", "daily 18:00-22:00")
    office.ok("group", "set", "cleaners", "--schedule", "evenings")
    for _ in range(2):
        restore_after("nothing", office, saved)
    assert list(schedules()) == ["evenings"]
    wreck(office, "deleted")
    assert "names are lost: restored-" in office.run("restore", saved, "--yes").stderr
    (made_up,) = schedules()
    office.ok("schedule", "set", made_up, "daily 19:00-20:00")
    restore_after("deleted", office, saved)
    assert schedules() == {made_up: "daily 19:00-20:00"}


def test_rules_that_were_only_loosened_go_back(office, tmp_path, restore):
    change(office, lambda c: rules.set_mode(c, "face-plus", None, None))
    office.ok("backup", tmp_path / "door.backup")
    wanted = [office.rows(kind, "list") for kind in ("schedule", "group", "mode")]
    office.ok("schedule", "set", "days", "daily 06:00-20:00")
    change(office, lambda c: (rules.set_mode(c, None, None, None), rules.set_mode(c, "any", "staff", None)))
    change(office, lambda c: rules.set_group(c, "staff", None))
    restore()
    assert [office.rows(kind, "list") for kind in ("schedule", "group", "mode")] == wanted


def change_anything(site, chance, times):
    def regroup(c):
        someone = chance.choice(people.everyone(c.store))
        groups = tuple(chance.sample(GROUPS, chance.choice([0, 1, 1, 2])))
        people.update(c, someone, people.Details(someone.name, groups, extra_time=chance.random() < 0.5))

    def any_of(*choices):
        return chance.choice(choices)

    lists = ((), ("front",), ("safe",), (doors.ALL,), (doors.ALL, "safe"))
    jobs = (
        *[regroup] * 3,
        lambda c: rules.set_schedule(c, any_of(*SCHEDULES), any_of(*HOURS)),
        lambda c: rules.remove_schedule(c, any_of(*SCHEDULES)),
        lambda c: rules.set_group(c, any_of(*GROUPS), any_of(None, *SCHEDULES)),
        lambda c: rules.set_group(c, any_of(*GROUPS), None),
        lambda c: rules.remove_group(c, any_of(*GROUPS)),
        lambda c: rules.set_mode(
            c, any_of(*rights.MODES), any_of(None, *GROUPS), any_of(None, None, *SCHEDULES)
        ),
        lambda c: rules.modes(c.store) and rules.set_mode(c, None, *any_of(*rules.modes(c.store))[1:]),
        lambda c: rules.add_holidays(c, {date(2027, 3, any_of(1, 2)): None}),
        lambda c: rules.remove_holiday(c, date(2027, 3, any_of(1, 2))),
        lambda c: rules.set_opening(c, any_of(*SCHEDULES), any_of(None, *GROUPS)),
        lambda c: access.set_group_doors(c, any_of(*GROUPS), any_of(*lists)),
        lambda c: doors.configure(c, doors.require(c.store, "front"), enters=any_of(None, "hall")),
    )
    with site.store() as store:
        store.rows("PRAGMA synchronous = OFF")
        for _ in range(times):
            with suppress(Problem), store.change("test") as open_change:
                any_of(*jobs)(open_change)


def liberties(site):
    """All that anybody may do, at each door and every other hour of two days."""
    found = set()
    with site.store() as store:
        orders = rules.read_site(store)
        for door in doors.every(store):
            found |= set() if door.enters else {(door.name, "passback")}
            for someone in people.everyone(store):
                groups = access.groups_at(store, door, someone.id, someone.details.groups)
                holder = msgspec.structs.replace(
                    read_holder(store, someone.id),
                    groups=tuple(rules.read_group(store, name) for name in groups or ()),
                    barred="not here" if groups is None else None,
                )
                for hour in range(1, 48, 2):
                    now = rights.Now(0, MONDAY + timedelta(hours=hour))
                    if rights.refusal(holder, orders, now, UTC):
                        continue
                    mode = rights.mode_for(holder, orders, "press-then-face", now, UTC)
                    may = [*rights.MODES[rights.MODES.index(mode) :], holder.extra_time and "linger"]
                    if orders.opening and orders.opening.hours.covers(now.wall, UTC, orders.holidays):
                        may.append(holder.is_in(orders.opening.group) and "open up")
                    found |= {(someone.name, door.name, hour, what) for what in may if what}
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("LOOSENING_SEEDS", 12))))
def test_after_any_changes_nobody_may_do_more_than_before_the_restore(office, tmp_path, seed):
    def begin(c):
        membership.become_hub(c.store)
        doors.add(c, "front")
        doors.configure(c, doors.add(c, "safe"), private=True)
        for number in range(4):
            people.add(c, people.Details(f"Member {number}"))

    chance = random.Random(seed)
    change(office, begin)
    change_anything(office, chance, chance.choice([5, 40]))
    office.ok("backup", tmp_path / "file")
    change_anything(office, chance, chance.choice([3, 10, 40]))
    before = liberties(office)
    wreck(office, ("deleted", "ledger lost")[seed % 2])
    office.ok("restore", tmp_path / "file", "--yes")
    assert liberties(office) - before == set()
    assert not any(row["suspended"] for row in office.rows("people", "list"))


def test_a_threshold_that_was_raised_on_site_stays_raised(office, saved, restore):
    key = recognition.calibration_key(recognition.recipe_of(office.config()))
    change(office, lambda c: c.store.set_state(key, "the site's table"))
    restore()
    with office.store() as store:
        assert store.state(key) == "the site's table"


def test_settings_go_back_only_where_that_is_safe(office, tmp_path, restore):
    # The backup's value, the later one, and what a restore gives.
    settings = {
        "door.mode": ("any", "face-plus", "face-plus"),
        "liveness.policy": ("photos may open this door", "check", "check"),
        "mqtt.allow_unlock": (True, False, False),
        "mqtt.url": ("mqtt://door:leaked@127.0.0.1", "", ""),
        "exit_button.contact": ("normally-open", "normally-closed", "normally-closed"),
        "privacy.log_days": (7, 3000, 3000),
        "door.unlock_s": (5, 9, 5),
        "camera.fps": (15, 10, 15),
    }

    def edit(column):
        values = {key: values[column] for key, values in settings.items()}
        office.home.config.write_text(config_file.edited_text(office.home, values))

    edit(0)
    office.ok("backup", tmp_path / "door.backup")
    edit(1)
    outcome = restore()
    assert [config_file.value_of(office.config(), key) for key in settings] == [
        v[2] for v in settings.values()
    ]
    assert (outcome["changed_settings"], outcome["loosened_settings"]) == (
        ["door.unlock_s", "camera.fps"],
        [],
    )


def test_the_ledger_brings_limits_to_a_new_card_and_holds_no_other_setting(office, saved, tmp_path):
    office.ok("config", "set", "door.mode", "face-plus")
    office.ok("config", "set", "door.unlock_s", 20)
    office.ok("config", "set", "mqtt.door_name", "Quist's door")
    new, old_ledger = Site(tmp_path / "new"), ledger.beside(office.home.database)
    result = new.run("restore", saved, "--yes", "--ledger", old_ledger)
    assert ("ledger's last line" in result.stdout, "wiring and passwords" in result.stderr) == (True, True)
    assert (new.config().door.mode, new.config().door.unlock_s) == ("face-plus", 5)
    assert b"Quist" not in old_ledger.read_bytes()


def test_what_the_backup_s_whole_config_loosens_is_said_before_it_is_done(office, saved, monkeypatch):
    def fail(_):
        raise Problem("stopped here")

    office.ok("config", "set", "door.mode", "face-plus")
    monkeypatch.setattr("facelatch.recovery.swap.commit", fail)
    said = office.run("restore", saved, "--yes", "--config", "backup").stderr
    assert 'Loosened: door.mode, from "face-plus" to "any".' in said
    assert office.config().door.mode == "face-plus"


def test_leaving_a_fleet_by_a_restore_is_said(office, saved):
    change(office, lambda c: membership.become_hub(c.store))
    assert "leaves the fleet" in office.run("restore", saved, "--dry-run").stderr


def test_each_sorted_setting_exists_and_each_choice_has_a_rank():
    for key in (*STRICTER, *HARMLESS):
        setting = config_file.setting(key)
        for choice in getattr(setting.annotation.__origin__, "__args__", ()) if key in STRICTER else ():
            assert STRICTER[key](choice, setting.default) in (choice, setting.default)


def test_a_ledger_of_the_first_format_is_used_and_its_gaps_are_named(office, saved):
    office.ok("people", "remove", BEN, "--yes")
    office.ok("group", "set", "cleaners", "--schedule", "days")
    move(office, ANA, "cleaners")
    path, lines = ledger.beside(office.home.database), []
    for line in ledger.lines(path):
        fields = msgspec.json.decode(line.partition(b" ")[2])
        text = msgspec.json.encode({key: fields[key] for key in fields if key not in ("format", "rules")})
        lines.append(b"%08x %s\n" % (zlib.crc32(text), text))
    path.write_bytes(b"".join(lines))
    wreck(office, "deleted")
    trouble = office.run("restore", saved, "--yes").stderr
    assert [
        words for words in ("look-alike marks", "groups' hours", f"moved to: {ANA}") if words not in trouble
    ] == []
    assert (office.names(), person(office, ANA).details.suspended) == ([ANA], True)


def read_feed(site, *lines, header="booking,room,name,arrival,departure"):
    (path := site.folder.parent / "bookings.csv").write_text("\n".join([header, *lines]))
    site.ok("stay", "import", path)


@pytest.mark.parametrize("booked_before", [[], ["B1,12,Rui Lopes,2127-08-10,2127-08-12"]])
def test_a_guest_removed_from_a_later_party_is_not_booked_again(office, tmp_path, restore, booked_before):
    party = "B1,12,Rui Lopes; Zelda Marsh,2127-08-10,2127-08-12"
    for line in booked_before:
        read_feed(office, line)
    office.ok("backup", tmp_path / "door.backup")
    read_feed(office, party)
    office.ok("people", "remove", "Zelda Marsh", "--yes")
    restore()
    read_feed(office, party)
    read_feed(office, party)
    assert (office.names(), holds(office, b"Zelda", b"zelda")) == ([ANA, BEN, "Rui Lopes"], [])
    read_feed(office, party, "B2,14,Zelda Marsh,2127-09-10,2127-09-12")
    assert "Zelda Marsh" in office.names()


def test_the_ledger_alone_confirms_no_guess_at_a_guest_s_name(office, saved, restore):
    header, line = "room,name,arrival,departure", "12,Zelda Marsh,2127-08-10,2127-08-12"
    read_feed(office, line, header=header)
    with office.store() as store:
        (guessable,) = store.rows("SELECT reference FROM bookings")[0]
    office.ok("people", "remove", "Zelda Marsh", "--yes")
    # Its key is the installation's ID, which is on every line.
    assert guessable.encode() not in ledger.beside(office.home.database).read_bytes()
    restore()
    read_feed(office, line, header=header)
    assert office.names() == [ANA, BEN]


def test_a_shortened_stay_is_not_lengthened_by_the_desk_s_next_change(office, tmp_path, restore):
    start = datetime(2127, 8, 10, tzinfo=UTC).timestamp()
    stay = change(office, lambda c: stays.add(c, "1", start, start + 9000, ["Rui Lopes", "Zelda Marsh"]))
    office.ok("backup", tmp_path / "door.backup")
    change(office, lambda c: stays.amend(c, stay, "stay_moved", leaves=start + 1000))
    restore()
    change(office, lambda c: stays.amend(c, stays.require(c.store, 1), "checked_in", arrives=start - 60))
    assert person(office, "Rui Lopes").details.valid_until == start + 1000


def test_a_removed_feed_is_not_fetched_again(office, tmp_path, restore):
    feed = feeds.Feed("agency", str(tmp_path / "secret-token.ics"), None, None, 900)
    change(office, lambda c: feeds.put(c, feed))
    office.ok("backup", tmp_path / "door.backup")
    office.ok("feed", "remove", "agency")
    assert restore()["still_removed"] == {"feed": 1}
    assert not holds(office, b"secret-token")
