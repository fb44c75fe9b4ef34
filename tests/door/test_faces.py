import math

import pytest
from msgspec.structs import replace

from facelatch.door import actions, events
from facelatch.door.rights import Holder
from pure_door import ANA, BEN, Bench


@pytest.fixture
def bench():
    return Bench()


@pytest.mark.parametrize(
    "evidence",
    [
        {"chance": math.nan},
        {"chance": -math.inf},
        {"chance": 0.0011},
        {"seen_at": -0.6},
        {"seen_at": 1.0},
        {"seen_at": math.nan},
        {"visit": 99},
        {"person": "ben"},
        {"clear": False},
        {"liveness": "doubt"},
        {"liveness": "spoof"},
        {"caveat": "the roster is too large"},
    ],
    ids=str,
)
@pytest.mark.parametrize("last", [False, True])
def test_only_fresh_finite_clear_and_live_evidence_grants(bench, evidence, last):
    bench.face(ANA, last=last, **evidence)
    assert bench.lock_changes == []
    bench.face(BEN)
    assert bench.door.unlocked


def test_lingering_gives_one_unlock_even_when_the_track_breaks(bench):
    for _ in range(10):
        bench.arrive()
        bench.see(ANA)
        bench.wait(3)
        bench.leave()
        bench.wait(0.6)
    assert bench.events == ["granted"]
    bench.wait(2)
    bench.face(ANA)
    assert bench.events == ["granted", "granted"]


def test_the_next_member_in_a_queue_gets_in_at_once(bench):
    for member in (ANA, BEN):
        bench.arrive()
        bench.see(member)
    assert bench.log == [("granted", "ana", "face"), ("granted", "ben", "face")]


def test_whoever_has_just_come_out_opens_nothing_unless_they_ring(bench):
    bench.tap("exit_button")
    bench.wait(5.5)
    bench.arrive()
    bench.see(ANA)
    assert bench.events == ["exit"]
    bench.set("enroll_button", True)
    bench.send(events.InvitationChecked(bench.door.press.at, None))
    assert bench.of(actions.LookAgain)
    bench.see(ANA)
    assert bench.events == ["exit", "doorbell", "granted"]


def test_a_stranger_gets_three_tries_and_one_line_in_the_log(bench):
    bench.arrive()
    for _ in range(5):
        bench.see(None, last=True)
        bench.wait(2)
    assert bench.log == [("denied", None, "unknown face")]
    assert bench.signals == ["try again", "try again", "refused"]


def test_tries_do_not_add_up(bench):
    """Each try has a chance just too high for it. Together they stay under 1.65 times the one rate."""
    chances = [bench.rules.stranger_rate / tries**2 * 1.01 for tries in range(1, 61)]
    for chance in chances:
        bench.face(Holder("ana"), chance=chance)
    assert sum(chances) < 1.67 * bench.rules.stranger_rate
    assert bench.lock_changes == []


def test_repeated_failures_ask_for_more_but_lock_nobody_out(bench):
    for _ in range(10):
        bench.face(None)
    bench.face(ANA)
    assert bench.log[-1] == ("pin_requested", "ana", "repeated failures")
    bench.pin(ANA)
    bench.face(Holder("no card or PIN"))
    bench.wait(600)
    bench.face(BEN)
    assert [(person, how) for event, person, how in bench.log if event == "granted"] == [
        ("ana", "face and PIN"),
        ("no card or PIN", "face"),
        ("ben", "face"),
    ]


def test_trying_pictures_until_one_passes_fails_and_troubles_only_that_person(bench):
    for liveness in ("spoof", "doubt", "spoof", "doubt", "spoof", "live"):
        bench.face(ANA, liveness=liveness)
    assert bench.log[-1] == ("pin_requested", "ana", "repeated suspected photos")
    bench.face(BEN)
    bench.card(ANA)
    assert [person for event, person, _ in bench.log if event == "granted"] == ["ben", "ana"]


def test_doubt_asks_and_waits(bench):
    bench.face(ANA, liveness="doubt")
    assert (bench.log, bench.door.standing_signal) == (
        [("pin_requested", "ana", "liveness in doubt")],
        "waiting",
    )
    bench.wait(20)
    assert (bench.door.standing_signal, bench.lock_changes) == (None, [])


@pytest.mark.parametrize("clear", [True, False])
def test_a_lookalike_needs_a_card_or_pin(bench, clear):
    bench.face(replace(ANA, lookalike=True), clear=clear)
    assert (bench.log, bench.lock_changes) == ([("pin_requested", "ana", "has a look-alike")], [])


def test_a_face_between_two_members_is_denied_as_ambiguous(bench):
    bench.face(ANA, clear=False)
    assert bench.log == [("denied", None, "ambiguous match")]
