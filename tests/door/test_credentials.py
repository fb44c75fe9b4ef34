import pytest

from facelatch.door import actions, events
from pure_door import ANA, BEN, Bench


def test_wrong_pins_slow_the_keypad_and_leave_faces_and_cards_alone():
    bench = Bench()
    assert [bench.pin(None) for _ in range(6)] == [True] * 5 + [False]
    assert not bench.pin(ANA)
    bench.card(ANA)
    bench.face(BEN)
    bench.wait(15)
    assert bench.pin(ANA)
    assert [how for event, _, how in bench.log if event == "granted"] == ["card", "face", "PIN"]


def test_a_day_of_guessing_gets_few_guesses_and_right_pins_earn_no_more():
    bench, guesses = Bench(), 0
    while bench.t < 86400:
        bench.pin(ANA)
        guesses += bench.pin(None)
        bench.wait(20)
    assert guesses < 250


def test_pins_are_checked_one_at_a_time():
    bench = Bench()
    for key in "1#2#3#":
        bench.send(events.KeyPressed(key))
    assert bench.of(actions.CheckPin) == [actions.CheckPin("1")]


def test_star_and_a_long_pause_both_clear_the_keypad():
    bench = Bench()
    for keys, pause in (("99*12", 11), ("34#", 0)):
        for key in keys:
            bench.send(events.KeyPressed(key))
        bench.wait(pause)
    assert bench.of(actions.CheckPin) == [actions.CheckPin("34")]


def test_a_duress_pin_shows_only_in_the_log():
    usual, duress = Bench(), Bench()
    usual.pin(ANA)
    duress.pin(ANA, duress=True)
    assert (duress.signals, duress.lock_changes, duress.door.alarm) == (usual.signals, [(0, True)], False)
    assert duress.events == ["duress", "granted"]


def test_a_card_that_was_checked_late_opens_nothing():
    bench = Bench()
    bench.wait(4)
    bench.send(events.CardChecked(0, ANA))
    assert bench.log == [("denied", "ana", "card checked too late")]


@pytest.mark.parametrize(
    ("steps", "granted"),
    [
        ([("face", ANA)], []),
        ([("card", ANA), ("pin", ANA)], []),
        ([("face", ANA), ("card", BEN)], []),
        ([("card", BEN), ("face", ANA)], []),
        ([("face", ANA), ("wait", 21), ("card", ANA)], []),
        ([("card", ANA), ("wait", 21), ("face", ANA)], []),
        ([("face", ANA), ("card", ANA)], ["face and card"]),
        ([("pin", ANA), ("face", ANA)], ["PIN and face"]),
    ],
)
def test_face_plus_needs_two_things_of_one_person_in_either_order(steps, granted):
    bench = Bench(mode="face-plus")
    for act, subject in steps:
        getattr(bench, act)(subject)
    assert [how for event, _, how in bench.log if event == "granted"] == granted


def test_a_stolen_card_and_a_photo_do_not_make_two_factors():
    bench = Bench(mode="face-plus")
    bench.card(ANA)
    bench.face(ANA, liveness="spoof")
    assert bench.lock_changes == []
