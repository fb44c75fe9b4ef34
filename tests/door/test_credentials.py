import pytest
from msgspec.structs import replace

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


def guess_cards(bench, numbers):
    for number in numbers:
        bench.send(events.CardChecked(bench.t, None, str(number)))
        bench.wait(1)


def used_door():
    bench = Bench()
    bench.face(BEN)
    bench.pin(BEN)
    bench.wait(10)
    return bench


def test_after_many_unknown_cards_a_card_needs_its_face_or_pin_for_a_while():
    bench, with_face = used_door(), replace(ANA, has_face=True)
    guess_cards(bench, range(20))
    bench.card(ANA)
    bench.card(with_face)
    assert not bench.door.unlocked
    bench.face(with_face)
    bench.wait(600)
    bench.card(ANA)
    assert [(event, why) for event, who, why in bench.log if who == "ana"] == [
        ("pin_requested", "repeated unknown cards"),
        ("face_requested", "repeated unknown cards"),
        ("granted", "card and face"),
        ("granted", "card"),
    ]


def test_an_hour_of_guessing_keeps_the_caution_up_with_few_writes():
    bench = used_door()
    for minute in range(60):
        guess_cards(bench, range(60 * minute, 60 * minute + 60))
        bench.card(ANA)
        assert not bench.door.unlocked
    assert len(bench.of(actions.SaveFailures)) < 400


def test_one_unknown_card_shown_again_and_again_is_not_guessing():
    bench = used_door()
    guess_cards(bench, [7] * 50)
    bench.card(ANA)
    assert bench.door.unlocked


@pytest.mark.parametrize("lack", ["only a card", "no camera or keypad", "both out of order"])
def test_unknown_cards_lock_out_nobody_who_can_show_nothing_else(lack):
    bench = Bench() if lack == "no camera or keypad" else used_door()
    guess_cards(bench, range(20))
    if lack == "both out of order":
        bench.send(events.Health("camera", "unplugged"))
        while bench.pin(None):
            pass
    has_more = lack != "only a card"
    bench.card(replace(ANA, has_face=has_more, has_pin=has_more))
    assert bench.door.unlocked
