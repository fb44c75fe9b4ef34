"""An invitation gives no more than it should, and once it has run out stays so, whatever the clock says."""

import pytest

from facelatch import system_clock
from facelatch.clocks import VirtualClock
from facelatch.store import invitations, people
from support import command, keys


def armed(site):
    with site.store() as store:
        return invitations.armed(store) is not None


def test_a_clock_set_back_does_not_arm_the_button_again(site):
    site.clock = clock = VirtualClock(1_800_000_000)
    site.ok("invite", "Ana")
    clock.elapsed = 119
    assert armed(site)
    clock.elapsed, clock.origin = 3600, clock.origin - 3590
    assert not armed(site)


def test_a_stale_clock_after_a_power_cut_does_not_arm_it_again(site, monkeypatch):
    site.at("2027-03-01T09:00").ok("invite", "Ana")
    assert armed(site)
    monkeypatch.setattr(system_clock, "boot_id", lambda: "the next")
    assert not armed(site)


@pytest.mark.parametrize(("default", "groups"), [("", ("cleaners",)), ("visitors", ("visitors",))])
def test_an_enroller_hands_out_no_more_hours_than_their_own(site, default, groups):
    site.ok("people", "add", "Cy", "--group", "cleaners", "--enroller")
    with site.store() as store, store.change("door") as change:
        invitations.invite_next(change, people.require(store, "Cy").id, default)
        assert invitations.require(store, invitations.armed(store)).details.groups == groups


def test_a_code_waits_for_a_trusted_clock_and_is_no_wrong_pin(site):
    (invitation,) = site.at("2027-03-01T05:00").rows("invite", "Ana", "--code")
    code = invitation["code"]
    story = site.replay(
        {"t": 5, "clock": "2027-03-01T06:00:00+01:00"},
        keys(10, code),
        command(20, "clock", "trust"),
        keys(30, code),
    )
    assert story.events("enrolment_failed", "denied", "code_accepted") == [
        ("enrolment_failed", None, "the clock is not trusted, so the code may have expired"),
        ("code_accepted", None, None),
    ]
