from datetime import timedelta

import pytest
from msgspec.structs import replace

from facelatch.door import events
from facelatch.door.rights import Group, Opening, Site
from facelatch.door.schedule import Schedule
from pure_door import ANA, BEN, MONDAY_NINE, Bench


@pytest.fixture
def bench():
    return Bench()


def test_an_unlock_ends_on_time_whatever_the_wall_clock_does(bench):
    bench.card(ANA)
    bench.wall_offset = timedelta(hours=-3)
    bench.wait(60)
    assert bench.lock_changes == [(0, True), (5, False)]


def test_any_event_ends_an_overdue_unlock(bench):
    bench.card(ANA)
    bench.t = 6
    bench.send(events.KeyPressed("1"))
    assert not bench.door.unlocked


def test_a_stuck_exit_button_unlocks_once(bench):
    bench.set("exit_button", True)
    for _ in range(20):
        bench.set("exit_button", True)
        bench.wait(1)
    assert bench.lock_changes == [(0, True), (5, False)]


@pytest.mark.parametrize("name", events.INPUTS)
def test_a_spike_on_any_input_does_nothing(bench, name):
    bench.send(events.Edge(name, True))
    bench.wait(0.02)
    bench.send(events.Edge(name, False))
    bench.wait(60)
    assert (bench.actions, bench.lock_changes) == ([], [])


def test_fire_holds_the_door_open_through_lockdown_and_closing(bench):
    bench.set("fire", True)
    bench.send(events.SiteChanged(Site(lockdown=True)))
    bench.set("door_contact", True)
    bench.wait(100)
    bench.set("door_contact", False)
    bench.set("fire", False)
    assert bench.lock_changes == [(0, True), (100.2, False)]
    assert bench.events == ["fire", "fire_cleared"]


def test_inputs_are_read_at_start_but_a_held_button_opens_nothing(bench):
    bench.send(events.Started(frozenset({"exit_button", "door_contact"})))
    bench.wait(31)
    assert (bench.lock_changes, bench.events) == ([], ["door_held"])
    burning = Bench()
    burning.send(events.Started(frozenset({"fire"})))
    assert burning.door.unlocked


def test_lockdown_ends_an_entry_refuses_everyone_and_leaves_the_exit(bench):
    bench.card(ANA)
    bench.wait(1)
    bench.send(events.SiteChanged(Site(lockdown=True)))
    bench.face(BEN)
    bench.card(ANA)
    bench.send(events.RemoteUnlock("admin"))
    assert [reason for event, _, reason in bench.log if event == "denied"] == ["lockdown"] * 3
    bench.tap("exit_button")
    assert bench.lock_changes == [(0, True), (1, False), (3, True)]


@pytest.mark.parametrize(("relock_on_close", "locked_at"), [(True, 2.1), (False, 5)])
def test_the_door_relocks_when_it_shuts(relock_on_close, locked_at):
    bench = Bench(relock_on_close=relock_on_close)
    bench.card(ANA)
    bench.set("door_contact", True)
    bench.wait(2)
    bench.set("door_contact", False)
    bench.wait(10)
    assert bench.lock_changes == [(0, True), (locked_at, False)]
    assert bench.events == ["granted"]


def test_a_forced_door_sounds_the_alarm_even_if_it_is_shut_at_once(bench):
    bench.tap("door_contact")
    bench.wait(29)
    assert bench.door.alarm
    bench.wait(2)
    assert not bench.door.alarm
    assert bench.events == ["door_forced", "door_closed"]


@pytest.mark.parametrize(("extra_time", "unlock_s", "held_s"), [(False, 5, 30), (True, 20, 45)])
def test_a_door_left_open_is_held(bench, extra_time, unlock_s, held_s):
    bench.card(replace(ANA, extra_time=extra_time))
    bench.set("door_contact", True)
    bench.wait(held_s - 1)
    assert not bench.door.alarm
    bench.wait(2)
    assert bench.door.alarm
    bench.set("door_contact", False)
    assert not bench.door.alarm
    assert bench.lock_changes == [(0, True), (unlock_s, False)]
    assert bench.events == ["granted", "door_held", "door_closed"]


def test_tampering_sounds_the_alarm_and_opens_nothing(bench):
    bench.set("tamper", True)
    assert (bench.door.alarm, bench.door.unlocked) == (True, False)


def test_a_hold_open_expires_and_silences_the_held_alarm_meanwhile(bench):
    bench.send(events.SiteChanged(Site(hold_open_until=MONDAY_NINE + timedelta(minutes=2))))
    bench.set("door_contact", True)
    bench.wait(140)
    assert bench.events == ["kept_open", "kept_open_ended"]
    bench.wait(15)
    assert bench.events[-1] == "door_held"
    assert bench.lock_changes == [(0, True), (120, False)]


def test_scheduled_opening_waits_for_the_first_of_its_group_and_ends_with_the_hours(bench):
    bench.send(events.SiteChanged(Site(opening=Opening(Schedule.parse("daily 09:00-09:10"), "staff"))))
    bench.card(BEN)
    bench.wait(60)
    bench.card(replace(ANA, groups=(Group("staff"),)))
    bench.wait(86400)
    assert bench.lock_changes == [(0, True), (5, False), (60, True), (600, False)]


def test_an_untrusted_clock_ends_scheduled_opening(bench):
    bench.send(events.SiteChanged(Site(opening=Opening(Schedule.parse("daily 08:00-18:00")))))
    bench.card(ANA)
    bench.wait(10)
    bench.trusted = False
    bench.card(ANA)
    bench.wait(60)
    assert bench.lock_changes == [(0, True), (15, False)]
