import pytest
from msgspec.structs import replace

from facelatch.door import actions, events
from pure_door import ANA, Bench

CAPTURED = events.Captured("invitation", ())


@pytest.fixture
def bench():
    return Bench()


def push(bench, invitation=None):
    bench.set("enroll_button", True)
    bench.send(events.InvitationChecked(bench.of(actions.CheckInvitation)[-1].pressed_at, invitation))


def test_an_uninvited_hold_is_a_doorbell(bench):
    push(bench)
    bench.wait(3)
    bench.send(CAPTURED)
    assert (bench.events, bench.of(actions.StartCapture | actions.Enrol)) == (["doorbell"], [])


def test_a_bouncing_tap_is_one_ring_and_no_consent(bench):
    for level in (True, False):
        for bounce in range(11):
            bench.send(events.Edge("enroll_button", level == (bounce % 2 == 0)))
            bench.wait(0.002)
        bench.wait(0.078)
        if level:
            bench.send(events.InvitationChecked(bench.door.press.at, "invitation"))
    bench.wait(3)
    bench.send(CAPTURED)
    assert (bench.events, bench.of(actions.Enrol)) == (["doorbell"], [])
    assert len(bench.of(actions.CancelCapture)) == 1


def test_samples_that_come_before_the_hold_is_complete_are_not_stored(bench):
    push(bench, "invitation")
    bench.send(CAPTURED)
    assert (bench.events, bench.of(actions.Enrol)) == (["enrolment_failed"], [])


def test_enrolling_does_not_unlock(bench):
    bench.arrive()
    push(bench, "invitation")
    bench.wait(1)
    bench.set("enroll_button", False)
    bench.send(CAPTURED)
    assert bench.of(actions.Enrol) == [actions.Enrol(CAPTURED)]
    bench.send(events.Enrolled("ana"))
    bench.see(ANA)
    bench.face(ANA)
    assert bench.lock_changes == []
    bench.face(ANA)
    assert bench.door.unlocked


def test_a_capture_ends_even_if_the_worker_has_died(bench):
    push(bench, "invitation")
    bench.wait(16)
    assert bench.log == [("enrolment_failed", None, "the camera gave no pictures")]


@pytest.mark.parametrize(
    ("enroller", "stays", "held_s", "invites"),
    [(True, True, 1, True), (False, True, 1, False), (True, False, 1, False), (True, True, 0.2, False)],
)
def test_only_an_enroller_who_is_still_there_invites_by_holding(bench, enroller, stays, held_s, invites):
    bench.arrive()
    bench.see(replace(ANA, enroller=enroller))
    push(bench)
    if not stays:
        bench.arrive()
    bench.wait(held_s)
    bench.set("enroll_button", False)
    assert bench.of(actions.InviteNext) == [actions.InviteNext("ana")] * invites
    assert ("doorbell" in bench.events) != invites


def test_press_then_face_opens_only_after_a_press_and_on_fresh_evidence():
    bench = Bench(mode="press-then-face")
    bench.arrive()
    bench.see(ANA)
    push(bench)
    assert (bench.signals, bench.events, bench.lock_changes) == (["press button"], [], [])
    bench.see(ANA)
    assert bench.events == ["granted"]
