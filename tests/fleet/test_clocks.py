"""What expires in a fleet, under clocks that are stale, set back or far ahead. None of it needs a server."""

from datetime import UTC

import pytest
from msgspec.structs import replace

from facelatch import system_clock
from facelatch.door import rights
from facelatch.door.clock_trust import ClockTrust
from facelatch.door.rights import OUT_OF_DATE
from facelatch.errors import Problem
from facelatch.fleet.chores import Chores
from facelatch.store import door_memory, people
from facelatch.store import invitations as own_invitations
from facelatch.store.fleet import doors, invitations, leases, membership, replica
from facelatch.store.fleet.invitations import Invitation
from facelatch.store.fleet.membership import HUB
from facelatch.store.holders import read_holder
from facelatch.store.invitations import ARMED_S
from support import card

DAY_S = 86400


@pytest.fixture
def store(site):
    site.at("2027-03-01 09:00").ok("people", "add", "Ana", "--card", "1")
    with site.store() as store:
        yield store


@pytest.fixture
def door(store):
    """It has just heard from its hub for the last time, and has 14 days."""
    with store.change("test") as change:
        replica.join(change, b"the hub's salt!!")
    return store


@pytest.fixture
def restart(store, monkeypatch):
    """As a Pi does: its clock goes on from where it stopped, or from `days` later."""

    def restarting(days=0):
        boot = f"after {system_clock.boot_id()}"
        monkeypatch.setattr(system_clock, "boot_id", lambda: boot)
        store.clock.origin, store.clock.elapsed = store.clock.unix() + days * DAY_S, 0.0

    return restarting


def show_card(store, *, clock_is_set):
    """As the terminal decides, and then notes the time along with its log row."""
    trust = ClockTrust(clock_is_set, door_memory.trusted_until(store))
    trust, now = trust.read(store.clock.steady(), store.clock.unix())
    refusal = rights.refusal(read_holder(store, people.require(store, "Ana").id), rights.Site(), now, UTC)
    door_memory.advance_trusted_time(store, trust.latest, door_memory.clock_ruling(store))
    return refusal or "granted"


def test_a_roster_that_has_run_out_stays_so_when_the_clock_goes_back(site, door):
    story = site.replay(
        card(1, 1),
        {"t": 10, "clock": "2027-03-16T09:00:00+01:00"},
        card(11, 1),
        {"t": 20, "clock": "2027-03-02T09:00:00+01:00"},
        card(21, 1),
        {"t": 30, "restart": True},
        card(31, 1),
    )
    assert [reason for _, _, reason in story.verdicts] == ["card", *[OUT_OF_DATE] * 3]


def test_time_without_power_counts_once_the_clock_is_set_and_for_good(door, restart):
    restart(days=15)
    assert show_card(door, clock_is_set=True) == OUT_OF_DATE
    restart(days=-15)
    assert show_card(door, clock_is_set=False) == OUT_OF_DATE
    leases.renew_roster(door, door.clock.unix() + 15 * DAY_S)
    assert show_card(door, clock_is_set=False) == "granted"


def test_a_clock_that_is_far_ahead_and_not_trusted_shuts_no_member_out(door, restart):
    restart(days=4000)
    assert show_card(door, clock_is_set=False) == "granted"
    door.clock.origin -= 3999 * DAY_S
    assert show_card(door, clock_is_set=True) == "granted"


def test_a_door_whose_clock_was_trusted_too_far_ahead_admits_people_while_it_has_its_hub(door):
    door.clock.origin += 400 * DAY_S
    assert show_card(door, clock_is_set=True) == OUT_OF_DATE
    door.clock.origin -= 400 * DAY_S
    leases.renew_roster(door, door.clock.unix())
    assert show_card(door, clock_is_set=True) == "granted"


@pytest.mark.parametrize("restarts", [False, True])
def test_running_time_counts_with_no_link_to_count_it(door, restart, restarts):
    if restarts:
        restart()
    door.clock.origin -= 100 * DAY_S
    door.clock.elapsed = 13.9 * DAY_S
    assert show_card(door, clock_is_set=False) == "granted"
    door.clock.elapsed = 14.1 * DAY_S
    assert show_card(door, clock_is_set=False) == OUT_OF_DATE


def test_restarts_buy_no_running_time(door, restart):
    door.set_state("fleet_offline_s", DAY_S)
    leases.renew_roster(door)
    verdicts = []
    for _ in range(48):
        for door.clock.elapsed in (0, 1800):
            leases.count_down(door)
        verdicts.append(show_card(door, clock_is_set=False))
        restart(days=-1800 / DAY_S)
    assert (verdicts[0], verdicts[-1]) == ("granted", OUT_OF_DATE)
    assert verdicts == sorted(verdicts, key=OUT_OF_DATE.__eq__)


def test_a_lease_from_before_running_time_was_marked_holds_and_runs_out(door):
    door.rows("DELETE FROM state WHERE key = 'fleet_counted_at'")
    door.clock.origin, door.clock.elapsed = door.clock.origin - 60 * DAY_S, 60 * DAY_S
    assert show_card(door, clock_is_set=False) == "granted"
    leases.count_down(door)
    door.clock.elapsed += 15 * DAY_S
    assert show_card(door, clock_is_set=False) == OUT_OF_DATE


@pytest.mark.parametrize(("hub_later_s", "arms"), [(5, True), (ARMED_S + 1, False), (-3600, False)])
def test_a_button_is_armed_only_within_its_two_minutes_at_the_hub(door, hub_later_s, arms):
    made = 2e9
    sent = Invitation("one", None, people.Details("Ben"), False, "root", None, made, made + ARMED_S)
    with door.change(HUB) as change:
        invitations.take(change, [sent], made + hub_later_s)
    assert bool(own_invitations.armed(door)) == arms
    door.clock.origin -= ARMED_S
    assert not own_invitations.armed(door)


def test_a_door_with_a_slow_clock_is_not_given_a_code_that_has_expired(door):
    unix = door.clock.unix()
    old = Invitation("old", None, people.Details("Ben"), False, "root", b"old", None, unix + 3600)
    new = replace(old, id="new", code_digest=b"new", expires_at=unix + DAY_S)
    with door.change(HUB) as change:
        invitations.take(change, [old, new], unix + 7200)
    assert [own_invitations.with_code(door, code, unix) for code in (b"old", b"new")] == [None, "new"]


@pytest.fixture
def do_chores(site, store):
    """Of a hub with no terminal. Returns what it complains of."""
    membership.become_hub(store)

    def doing():
        complaints = {}
        Chores(site.home, store, complaints.__setitem__).do(site.config())
        return complaints["clock"]

    return doing


def test_a_token_that_has_run_out_stays_so_when_the_hubs_clock_goes_back(store, do_chores, restart):
    with store.change("test") as change:
        old = doors.add(change, "front")
    store.clock.elapsed = 8 * DAY_S
    assert do_chores() is None
    restart(days=-8)
    assert "went back" in do_chores()
    with pytest.raises(Problem, match="over 7 days old"):
        doors.claim(store, old, b"key")
    with store.change("test") as change:
        new = doors.add(change, "front")
    doors.claim(store, new, b"key")


def test_a_hub_notes_the_time_hourly_and_when_an_invitation_has_run_out(site, store, do_chores):
    noted = []
    for minute in range(150):
        store.clock.elapsed = 60 * minute
        if minute == 70:
            site.ok("invite", "Ben")
        do_chores()
        noted.append(door_memory.trusted_until(store))
    assert [(unix - noted[0]) / 60 for unix in dict.fromkeys(noted)] == [0, 60, 72, 132]


def test_a_token_from_a_clock_that_was_far_ahead_does_not_last_until_then(site, store):
    store.clock.origin += 400 * DAY_S
    with store.change("test") as change:
        door = doors.add(change, "front")
    store.clock.origin -= 400 * DAY_S
    with pytest.raises(Problem, match="get another"):
        doors.claim(store, door, b"key")


def test_a_hub_erases_nothing_by_a_clock_that_is_not_set(site, store, do_chores, restart, monkeypatch):
    site.ok("config", "set", "clock.trust", "network")
    site.ok("stay", "add", "12", "Guest", "--nights", "1")
    monkeypatch.setattr(system_clock, "is_synchronised", lambda: True)
    assert do_chores() is None
    restart(days=300)
    monkeypatch.setattr(system_clock, "is_synchronised", lambda: False)
    assert "not set since boot" in do_chores()
    assert site.names() == ["Ana", "Guest"]
    site.ok("clock", "trust")
    assert do_chores() is None
    assert site.names() == ["Ana"]
