"""Backing up and restoring, through the command line."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from facelatch.door.actions import Record
from facelatch.store import (
    bookings,
    credentials,
    door_memory,
    faces,
    history,
    ledger,
    log,
    people,
    rules,
    stays,
)
from facelatch.store.bookings import Seen
from facelatch.store.fleet import access, doors, membership
from facelatch.terminal.live import sole_use
from recovery.offices import (
    ANA,
    BEN,
    DAY,
    change,
    every_file,
    holds,
    person,
    restore_after,
    sample,
    spoil_table,
    wreck,
)
from support import Site, card, json_lines


@pytest.fixture(params=["sound", "ledger lost", "deleted", "overwritten"])
def restore(request, office, tmp_path):
    return partial(restore_after, request.param, office, tmp_path / "door.backup")


@pytest.mark.parametrize("new_card", ["missing", "empty", "initialised"])
def test_one_restore_brings_everything_to_a_new_card(office, tmp_path, new_card):
    keys = {"keys/mqtt.pem", "fleet/door.creds", "osdp.key", "models/detector.onnx"}
    left_out = {"holiday.jpg", "fleet/jetstream/block", "models/prepared-yunet.1.onnx"}
    for name in keys | left_out:
        (office.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (office.folder / name).write_text(f"secret {name}")
    office.ok("config", "set", "door.unlock_s", 8)
    logged = office.rows("log")
    office.ok("backup", tmp_path / "file")
    assert not any(plain in (tmp_path / "file").read_bytes() for plain in (b"Quist", b"secret", b"SQLite"))
    new = Site(tmp_path / "new/home")
    if new_card == "empty":
        new.folder.mkdir(parents=True)
    elif new_card == "initialised":
        new.ok("init", "--engine", "classic")

    result = new.run("restore", tmp_path / "file", "--yes")
    assert (result.exit_code, "cannot know about every removal" in result.stderr) == (0, True)
    assert new.home.config.read_text() == office.home.config.read_text()
    assert new.rows("people", "list") == office.rows("people", "list")
    assert new.rows("log")[: len(logged)] == logged
    assert {name for name in keys | left_out if (new.folder / name).exists()} == keys
    assert [path for path in (new.folder, *new.folder.rglob("*")) if path.stat().st_mode & 0o077] == []
    assert new.replay(card(1, 7301945)).granted == [ANA]


def test_a_removed_person_stays_removed_and_leaves_no_byte(office, saved, restore):
    office.ok("people", "remove", ANA, "--yes")
    assert restore()["still_removed"] == {"person": 1}
    assert office.names() == [BEN]
    assert not holds(office, b"nastasia", b"portrait aaa", b"template aaa", b"7301945")
    # Nor does a database that was set aside keep the next one.
    office.ok("people", "remove", BEN, "--yes")
    assert not holds(office, b"enedikt", b"portrait bbb", b"template bbb")


def test_cards_pins_faces_and_codes_stay_revoked(office, tmp_path, restore):
    for name in ("Used Code", "Open Code"):
        office.ok("invite", name, "--code")
    ana, ben = person(office, ANA).id, person(office, BEN).id
    change(office, lambda c: faces.add_update(c, ben, sample(b"u"), 1.0))
    office.ok("backup", tmp_path / "door.backup")
    office.ok("card", "remove", "7301945")
    office.ok("card", "add", BEN, "7301945")
    change(
        office, lambda c: (credentials.remove_pins(c, ana), faces.erase(c, ana), faces.undo_updates(c, ben))
    )
    change(office, lambda c: people.drop_invitations_by_name(c, "Used Code"))
    restore()
    assert [(p.cards, p.has_pin, p.faces) for p in (person(office, ANA), person(office, BEN))] == [
        ((), False, 0),
        (("8412056",), True, 1),
    ]
    assert holds(office, b"portrait aaa", b"portrait uuu", b"Used Code", b"Open Code") == [b"Open Code"]


def test_rights_and_orders_are_never_wider_than_they_were_left(office, tmp_path, restore):
    office.ok("opening", "set", "days")
    change(office, lambda c: rules.set_hold_open(c, c.at + 3600))
    office.ok("backup", tmp_path / "door.backup")
    later = time.time() + 9 * DAY
    change(office, lambda c: c.store.set_state("trusted_until", later))
    left = people.Details(ANA, ("staff",), 1.5e9, 1.6e9, suspended=True)
    change(office, lambda c: people.update(c, people.require(c.store, ANA), left))
    change(office, lambda c: (rules.set_opening(c, None), rules.set_lockdown(c, True)))
    restore()
    assert (person(office, ANA).details, person(office, BEN).details.enroller) == (left, True)
    with office.store() as store:
        site = rules.read_site(store)
        assert (site.lockdown, site.opening, site.hold_open_until) == (True, None, None)
        assert door_memory.trusted_until(store) == later


def test_what_was_lifted_again_is_not_imposed(office, saved, restore):
    before = person(office, ANA).details
    for details in (people.Details(ANA, suspended=True), before):
        change(office, lambda c, details=details: people.update(c, people.require(c.store, ANA), details))
    for state in ("on", "off"):
        office.ok("lockdown", state)
    restore()
    assert office.replay(card(1, 7301945)).granted == [ANA]


def test_stays_and_bookings_that_the_desk_closed_stay_closed(office, tmp_path, restore):
    now = time.time()
    change(office, lambda c: stays.add(c, "1", now - DAY, now + DAY, ["Early Guest"]))
    office.ok("backup", tmp_path / "door.backup")
    late = change(office, lambda c: stays.add(c, "2", now, now + DAY, ["Late Guest"]))
    change(
        office,
        lambda c: bookings.put(c.store, Seen(None, "ref", "feed", late.number, "2", now, now + DAY, {})),
    )
    change(office, lambda c: stays.check_out(c, stays.require(c.store, 1)))
    office.ok("people", "remove", "Late Guest", "--yes")
    restore()
    with office.store() as store:
        assert stays.require(store, 1).state == "checked out"
        assert [stays.get(store, seen.stay) for seen in bookings.Closed(store).under("ref")] == [None]


def test_a_hub_keeps_removed_doors_out_and_lists_of_doors_as_they_were_left(office, tmp_path, restore):
    change(office, lambda c: membership.become_hub(c.store))
    front, yard = (change(office, lambda c, name=name: doors.add(c, name)) for name in ("front", "yard"))
    office.ok("backup", tmp_path / "door.backup")
    ana = person(office, ANA).id
    with office.store() as store:
        doors.claim(store, front, b"public key")
        with store.change("test") as later:
            doors.remove(later, yard.id)
            access.set_own_doors(later, ana, ())
            access.set_group_doors(later, "staff", ("front",))
    restore()
    with office.store() as store:
        assert (doors.every(store), doors.public_key(store, front.id)) == ([front], b"public key")
        assert (access.own_doors(store, ana), access.group_doors(store)) == ((), {"staff": ("front",)})


def test_the_log_and_the_history_go_on_unbroken(office, saved):
    office.ok("people", "add", "Carla Late")
    office.ok("card", "remove", "8412056")
    office.ok("card", "add", ANA, "555001")
    carla = person(office, "Carla Late").id
    with office.store() as store:
        log.append(store, [(time.time(), Record("doorbell"))])
        before, revision, then = store.rows("SELECT * FROM events"), store.revision, time.time()
    (outcome,) = office.rows("restore", saved, "--yes")
    assert (outcome["not_in_backup"], outcome["credentials_not_in_backup"]) == (["Carla Late"], [ANA])
    with office.store() as store:
        *kept, added = store.rows("SELECT * FROM events ORDER BY id")
        assert (kept, added[2]) == (before, "restored")
        assert revision < store.revision < 2**53
        assert carla in history.rights_after(store, then)
        assert carla not in history.rights_after(store, time.time())


def test_restoring_too_old_a_backup_can_be_put_right(office, saved, tmp_path):
    office.ok("card", "remove", "7301945")
    office.ok("card", "add", ANA, "555001")
    office.ok("people", "add", "Carla Late")
    office.ok("backup", tmp_path / "newer")
    wanted = office.rows("people", "list")
    office.ok("restore", saved, "--yes")
    office.ok("restore", tmp_path / "newer", "--yes")
    assert office.rows("people", "list") == wanted
    assert [row["event"] for row in office.rows("log")].count("restored") == 2


def test_a_new_card_knows_what_the_old_ledger_or_a_newer_backup_tells_it(office, saved, tmp_path):
    office.ok("card", "remove", "7301945")
    office.ok("backup", tmp_path / "newer")
    office.ok("people", "remove", BEN, "--yes")
    new = Site(tmp_path / "new")
    new.ok("restore", tmp_path / "newer", "--yes")
    assert new.rows("restore", saved, "--yes")[0]["removals_unknown_after"]
    assert (new.names(), person(new, ANA).cards) == ([ANA, BEN], ())
    (outcome,) = new.rows("restore", saved, "--yes", "--ledger", ledger.beside(office.home.database))
    assert (new.names(), outcome["removals_unknown_after"]) == ([ANA], None)


def test_without_a_ledger_codes_are_voided_and_numbers_are_not_used_again(office, tmp_path):
    office.ok("invite", "Perhaps Used", "--code")
    office.ok("backup", tmp_path / "file")
    new = Site(tmp_path / "new")
    assert "1 invitation code" in new.run("restore", tmp_path / "file", "--yes").stderr
    assert not holds(new, b"Perhaps Used")
    with office.store() as old, new.store() as store:
        assert log.cursor_before_last(store, 0) > log.cursor_before_last(old, 0) + 10**6


def test_a_damaged_ledger_is_used_as_far_as_it_goes_and_owned_up_to(office, saved):
    office.ok("card", "remove", "8412056")
    path = ledger.beside(office.home.database)
    path.write_bytes(path.read_bytes()[:-20])
    office.ok("people", "remove", ANA, "--yes")
    office.home.database.write_bytes(b"")
    assert office.rows("restore", saved, "--yes")[0]["removals_unknown_after"]
    assert office.names() == [BEN]


def test_a_damaged_database_is_kept_and_what_can_be_read_is_used(office, saved, tmp_path):
    office.ok("people", "remove", ANA, "--yes")
    office.ok("hold-open", "off")
    wreck(office, "ledger lost")
    spoil_table(office, "cards")
    damaged = office.home.database.read_bytes()
    assert "damaged" in office.refusal("backup", saved)
    (outcome,) = office.rows("restore", saved, "--yes")
    assert office.names() == [BEN]
    assert "hold_open_set" in [row["event"] for row in office.rows("log")]
    office.ok("backups", "unpack", outcome["kept"], tmp_path / "repair")
    assert (tmp_path / "repair/state/facelatch.db").read_bytes() == damaged


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAMAGE_SEEDS", 8))))
def test_no_damage_stands_in_the_way_or_revives_anybody(office, saved, seed):
    office.ok("people", "remove", ANA, "--yes")
    chance, content = random.Random(seed), bytearray(office.home.database.read_bytes())
    in_use = [at for at, byte in enumerate(content) if byte]
    for at in chance.sample(in_use, chance.choice([1, 3, 30])):
        content[at] = chance.randrange(256)
    office.home.database.write_bytes(content)
    office.ok("restore", saved, "--yes", "--replace")
    assert office.names() == [BEN]


def test_a_broken_config_is_replaced_and_newer_keys_are_not(office, tmp_path):
    key = office.folder / "osdp.key"
    key.write_text("old")
    office.ok("backup", tmp_path / "file")
    key.write_text("paired again")
    office.home.config.write_text("[[[")
    office.ok("restore", tmp_path / "file", "--yes")
    assert (office.names(), key.read_text()) == ([ANA, BEN], "paired again")


def test_another_installation_with_people_is_replaced_only_when_asked(saved, tmp_path):
    other = Site(tmp_path / "other")
    other.ok("init", "--engine", "classic")
    other.ok("people", "add", "Somebody Else")
    assert "--replace" in other.refusal("restore", saved, "--yes")
    (outcome,) = other.rows("restore", saved, "--yes", "--replace")
    assert (other.names(), holds(other, b"Somebody Else")) == ([ANA, BEN], [])
    other.ok("restore", outcome["kept"], "--yes", "--replace")
    assert other.names() == ["Somebody Else"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("lock.active_high", "false"), ("exit_button.contact", "normally-closed"), ("fire.fitted", "true")],
)
def test_the_wiring_of_another_real_door_is_not_changed_unasked(office, tmp_path, key, value):
    other = Site(tmp_path / "other")
    other.ok("init", "--engine", "classic", "--timezone", office.config().clock.timezone)
    for site in (office, other):
        site.ok("config", "set", "pins.driver", "lgpio")
    other.ok("config", "set", key, value)
    office.ok("backup", file := tmp_path / "file")
    assert "polarity" in other.refusal("restore", file, "--yes")
    assert other.rows("restore", file, "--yes", "--config", "current")[0]["changed_settings"] == []
    assert other.rows("restore", file, "--yes", "--config", "backup")[0]["changed_settings"] == [key]


def test_the_ledger_of_another_installation_is_refused(saved, tmp_path):
    foreign = tmp_path / "facelatch.ledger"
    ledger.append(foreign, [ledger.line_of(ledger.Entry("another", 1, 0.0, 0.0))])
    assert "another installation" in Site(tmp_path / "new").refusal(
        "restore", saved, "--yes", "--ledger", foreign
    )


def test_a_refused_restore_changes_nothing(office, saved, tmp_path, monkeypatch):
    monkeypatch.setattr("facelatch.recovery.swap.WAIT_FOR_OTHERS_S", 0)
    office.ok("people", "add", "Carla Late")
    whole, bad, before = saved.read_bytes(), tmp_path / "bad", every_file(office)
    new = Site(tmp_path / "new")
    for content, cause in (
        (whole[:-1], "cut short"),
        (b"", "empty"),
        (b"PK\3\4" * 99, "not a facelatch backup"),
    ):
        bad.write_bytes(content)
        assert cause in office.refusal("restore", bad, "--yes")
        assert cause in new.refusal("restore", bad, "--yes")
    assert "there is no" in office.refusal("restore", tmp_path / "absent", "--yes")
    assert "--yes" in office.refusal("restore", saved)
    assert "not a ledger" in office.refusal("restore", saved, "--yes", "--ledger", saved)
    with sole_use(office.home):
        assert "stop it first" in office.refusal("restore", saved, "--yes")
    with office.store():
        assert "has the database open" in office.refusal("restore", saved, "--yes")
    assert "Carla Late" in office.run("restore", saved, "--dry-run").stderr
    monkeypatch.setenv("FACELATCH_PASSPHRASE", "another")
    assert "wrong passphrase" in office.refusal("restore", saved, "--yes")
    assert every_file(office) == before


def test_a_backup_from_a_newer_release_is_refused(office, tmp_path, monkeypatch):
    office.ok("backup", tmp_path / "file")
    monkeypatch.setattr("facelatch.store.database.FORMAT", ("first_format",))
    assert "newer facelatch" in Site(tmp_path / "new").refusal("restore", tmp_path / "file", "--yes")


def test_a_backup_replaces_only_a_backup_and_needs_a_passphrase(office, saved, tmp_path, monkeypatch):
    office.ok("backup", saved)
    assert "not a backup" in office.refusal("backup", office.home.database)
    assert "no folder" in office.refusal("backup", tmp_path / "usb/file")
    monkeypatch.delenv("FACELATCH_PASSPHRASE")
    assert "needs a passphrase" in office.refusal("backup", saved)
    assert "short" in office.run("backup", saved, typed=b"pip\xe9d\n").stderr
    assert json_lines(office.run("backups", "check", saved, "--json", typed=b"pip\xe9d\r\n").stdout)[0][
        "made"
    ]


def test_a_backup_does_not_wait_for_a_writer(office, tmp_path, monkeypatch):
    monkeypatch.setattr("facelatch.store.database.Store.open.__func__.__defaults__", (0.05,))
    with closing(sqlite3.connect(office.home.database)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("DELETE FROM cards")
        assert "could not note it" in office.run("backup", tmp_path / "file").stderr
    new = Site(tmp_path / "new")
    new.ok("restore", tmp_path / "file", "--yes")
    assert person(new, ANA).cards == ("7301945",)


def restore_until_killed(home, file):
    """Restores in one copy of the home after another, each time dying one step on the disk later."""
    from facelatch.cli import root
    from facelatch.recovery import restoring  # noqa: F401

    for fatal in range(1000):
        copy = shutil.copytree(home, f"{home}-{fatal}")
        if (child := os.fork()) == 0:
            steps = iter(range(fatal))

            def die_in_turn(event, _, steps=steps):
                if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(steps, None) is None:
                    os.kill(os.getpid(), signal.SIGKILL)

            sys.addaudithook(die_in_turn)
            try:
                root(["--home", copy, "restore", file, "--yes"])
            finally:
                os._exit(0)
        if os.waitpid(child, 0)[1] != signal.SIGKILL:
            return


def test_a_kill_at_any_step_leaves_the_old_home_or_the_new_one(office, saved):
    office.ok("people", "remove", ANA, "--yes")
    office.ok("people", "add", "Carla Late")
    office.ok("config", "set", "door.unlock_s", 9)
    # From a process of its own, which has no threads and so can fork.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__, office.folder, saved], check=True, env=environment)
    found = set()
    for site in map(Site, office.folder.parent.glob("home-*")):
        found.add((*site.names(), "unlock_s = 9" in site.home.config.read_text()))
        assert not holds(site, b"nastasia", b"portrait aaa")
    assert found == {(BEN, "Carla Late", True), (BEN, False)}


if __name__ == "__main__":
    restore_until_killed(*sys.argv[1:])
