"""What is erased for its age, and what a wrong clock must not erase."""

import pytest

from facelatch import system_clock
from facelatch.clocks import VirtualClock
from support import card, command

DAY = 86400


@pytest.fixture
def guest(site, data):
    """Ana stays until 11:00 on 3 August. Ben is staff, and left a day earlier."""
    site.at("2027-08-01 16:00").ok("clock", "trust")
    site.ok("stay", "add", 12, "Ana Silva", "--nights", 2)
    site.enrol("Ana Silva", sorted((data / "orl/s1").iterdir())[:3])
    site.enrol("Ben", sorted((data / "orl/s5").iterdir())[:3], "--until", "2027-08-01")
    return site


def held(site):
    site.ok("upkeep")
    return {row["name"]: (bool(row["faces"]), row["pin"]) for row in site.rows("people", "list")}


def test_a_guests_face_goes_a_day_after_the_stay_and_the_name_after_ninety(guest):
    assert held(guest.at("2027-08-04 10:59"))["Ana Silva"] == (True, True)
    assert held(guest.at("2027-08-04 11:00"))["Ana Silva"] == (False, False)
    assert "Ana Silva" in held(guest.at("2027-11-01 09:00"))
    assert held(guest.at("2027-11-01 11:00")) == {"Ben": (True, False)}
    assert not guest.holds(b"Silva")
    assert guest.rows("stay", "list", "--all") == []


def test_the_door_itself_erases_a_day_after_an_early_check_out(guest):
    story = guest.replay(
        [command(1, "stay", "check-out", "12"), card(DAY - 700, 1), card(DAY + 601, 1), card(DAY + 605, 1)],
        start="2027-08-02 08:00",
    )
    (erased,) = (row for row in story.rows if row.get("event") == "face_erased")
    assert (erased["person"], erased["t"] > DAY) == ("Ana Silva", True)


def test_a_guest_who_was_given_more_time_by_hand_is_not_erased(guest):
    guest.ok("people", "change", "Ana Silva", "--until", "none")
    assert held(guest.at("2028-01-01 12:00"))["Ana Silva"] == (True, True)


@pytest.mark.parametrize("wrong", ["2027-12-01T09:00", "2037-08-02T09:00"])
def test_a_clock_that_jumps_ahead_at_the_door_erases_nothing(guest, wrong):
    story = guest.replay(
        [{"t": 1, "clock": wrong}, card(700, 1), {"t": 800, "restart": True}, card(3600, 1), card(7200, 1)],
        start="2027-08-02 08:00",
    )
    assert story.events("face_erased", "person_removed", "log_trimmed") == []


def test_nor_does_a_clock_that_nobody_has_set_since_the_boot(guest, monkeypatch):
    guest.ok("config", "set", "clock.trust", "network")
    monkeypatch.setattr(system_clock, "is_synchronised", lambda: False)
    monkeypatch.setattr(system_clock, "boot_id", lambda: "the next")
    assert held(guest.at("2028-03-01 09:00"))["Ana Silva"] == (True, True)
    monkeypatch.setattr(system_clock, "is_synchronised", lambda: True)
    assert "Ana Silva" not in held(guest)


def test_nor_does_it_in_upkeep_until_somebody_vouches_for_the_date(guest, monkeypatch):
    guest.clock.origin += 3650 * DAY
    log = guest.rows("log")
    assert held(guest)["Ana Silva"] == (True, True)
    monkeypatch.setattr(system_clock, "boot_id", lambda: "the next boot")
    assert held(guest)["Ana Silva"] == (True, True)
    assert guest.rows("log")[: len(log)] == log
    guest.ok("clock", "trust")
    assert "Ana Silva" not in held(guest)


def test_an_expired_invitation_loses_its_name_but_not_to_a_clock_that_jumps(site):
    site.at("2027-08-01 16:00").ok("clock", "trust")
    site.ok("invite", "Quirinius", "--code", "--expires", "1d")
    site.clock.origin += 1000 * DAY
    site.ok("upkeep")
    assert site.holds(b"Quirinius")
    site.clock.elapsed += 3 * DAY
    site.ok("upkeep")
    assert not site.holds(b"Quirinius")


def test_time_without_power_counts(guest, monkeypatch):
    monkeypatch.setattr(system_clock, "boot_id", lambda: "the next boot")
    guest.clock = VirtualClock(guest.clock.unix() + 30 * DAY)
    assert held(guest)["Ana Silva"] == (False, False)


def test_the_log_and_the_history_of_rights_are_kept_for_their_period(site):
    site.at("2099-01-01 12:00").ok("clock", "trust")
    site.ok("config", "set", "privacy.log_days", 30)
    site.ok("people", "add", "Ana")
    site.ok("people", "suspend", "Ana")
    site.at("2099-01-20 12:00").ok("people", "resume", "Ana")
    site.at("2099-02-10 12:00").ok("upkeep")
    rows = site.rows("log")
    assert (rows[0]["time"][:10], rows[1]["event"]) == ("2099-01-20", "log_trimmed")
    assert "not on record" in site.run("access", "2098-12-31").stderr
    assert site.run("access", "2099-01-25").stderr == ""
