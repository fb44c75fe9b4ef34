"""Cards, and PINs typed key by key."""

from dataclasses import replace

from facelatch.door import admission, faces, failures
from facelatch.door.actions import CheckPin
from facelatch.door.events import CardChecked, PinChecked
from facelatch.door.rights import Holder
from facelatch.door.state import Awaited, Turn

# An answer later than this would open the door for whoever stands there by then.
ANSWER_WITHIN_S = 3.0
FORGET_KEYS_AFTER_S = 10.0
MAX_DIGITS = 16
# Long enough to outlast a broker's restart, and for somebody to look.
DURESS_STANDS_S = 900.0
MANY_UNKNOWN_CARDS = "repeated unknown cards"


def on_key(turn: Turn, key: str) -> None:
    door = turn.door
    digits = door.digits if turn.now.steady - door.last_key_at <= FORGET_KEYS_AFTER_S else ""
    door.digits, door.last_key_at = "", turn.now.steady
    if key != "#" or not digits:
        door.digits = (digits + key)[:MAX_DIGITS] if key.isdigit() else ""
        turn.show("key")
    # One PIN at a time, or a fast machine would get many guesses in before the first was counted.
    elif failures.keypad_wait_s(turn) or not turn.due(door.pin_pending_until):
        turn.show("refused")
    else:
        door.pin_pending_until = turn.after(ANSWER_WITHIN_S)
        turn.do(CheckPin(digits))


def on_pin_checked(turn: Turn, checked: PinChecked) -> None:
    turn.door.pin_pending_until = turn.now.steady
    if checked.holder is None:
        failures.count_wrong_pin(turn)
        turn.deny(None, "wrong PIN")
        if wait_s := failures.keypad_wait_s(turn):
            turn.record("keypad_slowed", reason=f"no PIN is taken for {wait_s:.0f} s")
        return
    if checked.duress:
        # At the door, everything looks and sounds as usual.
        turn.door.duress_until = turn.after(DURESS_STANDS_S)
        turn.record("duress", checked.holder.id)
    _present(turn, checked.holder, "PIN", checked.typed_at, duress=checked.duress)


def on_card_checked(turn: Turn, checked: CardChecked) -> None:
    if checked.holder is None:
        failures.count_unknown_card(turn, checked.number)
        turn.deny(None, "unknown card")
    else:
        _present(turn, checked.holder, "card", checked.read_at, card=checked.number)


def _present(
    turn: Turn, holder: Holder, shown: str, shown_at: float, *, duress: bool = False, card: str | None = None
) -> None:
    # Numbers can be guessed, by a machine or at a keypad that sends what is typed as a card.
    doubted = shown == "card" and failures.too_many_unknown_cards(turn)
    if turn.now.steady - shown_at > ANSWER_WITHIN_S:
        turn.deny(holder.id, f"{shown} checked too late", "try again")
    elif not admission.has_rights(turn, holder):
        pass
    elif admission.awaited(turn, holder, "card or PIN"):
        failures.forgive_pictures(turn, holder.id)
        admission.grant(turn, holder, f"face and {shown}", by_face=False, duress=duress, card=card)
    elif admission.mode_for(turn, holder) == "face-plus":
        _ask_for_face(turn, holder, shown, card, f"this door needs a face as well as a {shown}")
    elif doubted and holder.has_face and _takes_faces(turn):
        _ask_for_face(turn, holder, shown, card, MANY_UNKNOWN_CARDS)
    elif doubted and holder.has_pin and _takes_pins(turn):
        turn.record("pin_requested", holder.id, MANY_UNKNOWN_CARDS)
        turn.show("use PIN")
    else:
        admission.grant(turn, holder, shown, by_face=False, duress=duress, card=card)


def _takes_faces(turn: Turn) -> bool:
    """Nobody is asked for what they cannot show here."""
    return turn.door.has_seen_a_face and not {"camera", "vision"} & dict(turn.door.faults).keys()


def _takes_pins(turn: Turn) -> bool:
    return turn.door.last_key_at > float("-inf") and not failures.keypad_wait_s(turn)


def _ask_for_face(turn: Turn, holder: Holder, shown: str, card: str | None, reason: str) -> None:
    door = turn.door
    door.awaited = Awaited(holder, "face", shown, turn.after(admission.WAIT_S), card)
    door.served = door.ignore_faces_until = None
    if door.visitor:
        door.visitor = replace(door.visitor, failed_tries=0)
    faces.look_again(turn)
    turn.record("face_requested", holder.id, reason)
    turn.show("show face")
