"""Cards, PINs, schedules, clocks and alarms, from the command line to the lock. None needs a camera."""

import pytest

from support import card, command, press


@pytest.fixture
def office(site):
    site.ok("schedule", "set", "office", "mon-fri 09:00-17:00")
    site.ok("group", "set", "staff", "--schedule", "office")
    site.ok("people", "add", "Owner", "--card", 1)
    site.ok("people", "add", "Staff", "--card", 2, "--group", "staff")
    site.ok("people", "add", "Guest", "--card", 3, "--until", "2027-03-01 10:00")
    return site


def clock(t, local):
    return {"t": t, "clock": f"2027-{local}"}


def reasons(story):
    return [reason for _, _, reason in story.verdicts]


def test_the_log_and_the_lock_agree_on_a_schedule(office):
    story = office.replay(
        card(0, 2), card(60, 2), clock(70, "03-01 17:00"), card(70, 2), start="2027-03-01 08:59"
    )
    assert (reasons(story), story.spans()) == (["outside schedule", "card", "outside schedule"], [(60, 65)])


def test_a_holiday_and_a_suspension(office):
    story = office.replay(
        command(0, "holiday", "add", "2027-03-01"),
        card(1, 2),
        command(2, "people", "suspend", "Owner"),
        card(2, 1),
        command(3, "people", "resume", "Owner"),
        card(3, 1),
        command(4, "card", "remove", "1"),
        card(4, 1),
    )
    assert reasons(story) == ["outside schedule", "suspended", "card", "unknown card"]


@pytest.mark.parametrize("restart", [[], [{"t": 3, "restart": True}]], ids=["running", "restarted"])
def test_an_expired_guest_stays_out_when_the_clock_goes_back(office, restart):
    story = office.replay(
        clock(0, "03-01 11:00"), clock(2, "03-01 09:30"), restart, card(4, 3), card(5, 2), card(6, 1)
    )
    assert reasons(story) == ["expired", "clock not trusted", "card"]
    assert story.events("fault")[0][2].startswith("clock: went back")


def test_an_administrator_can_vouch_for_the_clock_after_a_jump(office):
    story = office.replay(
        clock(0, "12-01 12:00"),
        card(1, 1),
        clock(2, "03-01 09:00"),
        card(3, 3),
        command(4, "clock", "trust"),
        card(5, 3),
    )
    assert reasons(story) == ["card", "expired", "card"]


def test_a_guest_does_not_return_in_the_repeated_hour_of_autumn(site):
    site.ok("people", "add", "Guest", "--card", 3, "--until", "2027-10-31T02:30+02:00")
    story = site.replay(card(0, 3), card(3600, 3), start="2027-10-31T02:15:00+02:00")
    assert reasons(story) == ["card", "expired"]


def test_a_clock_step_does_not_stretch_an_unlock_and_a_restart_ends_it(office):
    story = office.replay(card(0, 1), clock(1, "03-01 06:00"), card(10, 1), {"t": 12, "restart": True})
    assert story.spans() == [(0, 5), (10, 12)]


def test_fire_keeps_the_door_open_through_a_restart(office):
    story = office.replay(command(0, "lockdown", "on"), press(1, "fire", 20), {"t": 10, "restart": True})
    assert story.spans() == [(1, 21)]


def test_lockdown_survives_a_restart_and_ends_a_hold_open_for_good(office):
    story = office.replay(
        command(0, "hold-open", "1h"),
        command(10, "lockdown", "on"),
        {"t": 11, "restart": True},
        card(11, 1),
        command(12, "unlock"),
        press(20, "exit_button"),
        command(30, "lockdown", "off"),
    )
    assert (reasons(story), story.spans()) == (["lockdown", "lockdown"], [(0, 10), (20, 25)])


def test_a_hold_open_expires(office):
    assert office.replay(command(0, "hold-open", "90s"), {"t": 200, "end": True}).spans() == [(0, 90)]


def test_scheduled_opening(office):
    office.ok("opening", "set", "office", "--group", "staff")
    story = office.replay(card(0, 1), card(10, 2), {"t": 100, "end": True}, start="2027-03-01 16:59")
    assert story.spans() == [(0, 5), (10, 60)]


def test_a_year_with_nothing_to_do_passes_in_a_few_steps(office):
    assert office.replay(card(0, 1), card(365 * 86400, 1)).granted == ["Owner", "Owner"]


def test_a_person_marked_for_extra_time_gets_it(office):
    office.ok("people", "change", "Owner", "--extra-time")
    assert office.replay(card(0, 1), card(30, 2)).spans() == [(0, 20), (30, 35)]


def test_forced_and_held(office):
    story = office.replay(press(0, "door_contact", 2), card(100, 1), press(101, "door_contact", 40))
    assert [event for event, _, _ in story.events("door_forced", "door_held")] == ["door_forced", "door_held"]
    assert story.spans("alarm") == [(0, 30), (131, 141)]


def test_pins_duress_and_a_guess_limit_that_survives_a_restart(office):
    usual, duress = (office.rows("pin", "new", "Owner", *kind)[0]["pin"] + "#" for kind in ([], ["--duress"]))
    story = office.replay(
        {"t": 0, "keys": usual},
        {"t": 10, "keys": duress},
        {"t": 20, "keys": "000000#" * 9},
        {"t": 21, "restart": True},
        {"t": 22, "keys": usual},
        {"t": 40, "keys": usual},
    )
    assert story.spans() == [(0, 5), (10, 15), (40, 45)]
    assert (story.events("duress"), len(story.events("denied"))) == ([("duress", "Owner", None)], 5)


def test_modes_by_group_and_schedule(office):
    office.ok("mode", "set", "face-plus", "--schedule", "office")
    office.ok("mode", "set", "any", "--group", "staff")
    story = office.replay(card(0, 1), card(1, 2), clock(10, "03-01 18:00"), card(10, 1))
    assert ([person for _, person, _ in story.events("face_requested")], story.granted) == (
        ["Owner"],
        ["Staff", "Owner"],
    )


def test_a_scenarios_command_cannot_reach_the_real_home(office):
    before = office.names()
    story = office.replay(
        command(0, "--home", office.folder, "people", "remove", "Owner", "--yes"),
        command(1, "run"),
        card(2, 1),
    )
    assert (story.granted, office.names()) == (["Owner"], before)


def test_signals_are_printed_on_request(office):
    story = office.replay(card(0, 1), card(1, 9), press(2), options=["--signals"])
    assert [row["signal"] for row in story.rows if "signal" in row] == ["granted", "refused", "doorbell"]


def test_putting_a_fast_clock_right_does_not_bring_back_a_hold_open(office):
    story = office.replay(
        command(0, "hold-open", "90s"),
        card(200, 999),
        card(205, 999),
        {"t": 300, "clock": "2027-02-01T09:00:00+01:00"},
        command(310, "clock", "trust"),
        {"t": 400, "end": True},
    )
    assert story.spans() == [(0, 90)]
