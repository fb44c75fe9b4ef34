"""Deciding on the face in front of the door."""

from dataclasses import replace

from facelatch.door import admission, failures
from facelatch.door.actions import LookAgain, StopLooking
from facelatch.door.events import Left, Seen, Sighting
from facelatch.door.rights import Holder
from facelatch.door.state import Awaited, Served, Turn, Visitor

FRESH_S = 0.5
# A face that is back within this time only blinked out of the tracker; it did not leave and return.
SAME_STAY_S = 1.5
TRIES_PER_VISIT = 3
BETWEEN_TRIES_S = 1.5
PRESS_COUNTS_S = 10.0
SPOOF = "suspected spoof: a photo or screen"


def run_timers(turn: Turn) -> None:
    door = turn.door
    if turn.due(door.ignore_faces_until):
        door.ignore_faces_until = None
        if door.visitor and not door.visitor.decided:
            look_again(turn)
    if turn.due(door.look_again_at):
        look_again(turn)


def look_again(turn: Turn) -> None:
    door = turn.door
    door.look_again_at = None
    if door.visitor:
        door.visitor = replace(door.visitor, undecided=None, decided=False)
        turn.do(LookAgain())


def stop_judging(turn: Turn) -> None:
    """Whoever is in front has had their answer, and no evidence on them is left open."""
    if visitor := turn.door.visitor:
        turn.door.visitor = replace(visitor, undecided=None, decided=True)


def on_arrived(turn: Turn, visit: int) -> None:
    door = turn.door
    if door.visitor and door.visitor.visit != visit:
        on_left(turn, Left(door.visitor.visit, turn.now.steady))
    door.visitor, door.has_seen_a_face = door.visitor or Visitor(visit), True


def on_left(turn: Turn, left: Left) -> None:
    door = turn.door
    if not door.visitor or door.visitor.visit != left.visit:
        return
    if door.visitor.undecided:
        _turn_away(turn, door.visitor, door.visitor.undecided)
    door.visitor = door.look_again_at = None
    if door.served and door.served.left_at is None:
        door.served = replace(door.served, left_at=left.last_seen)
    if door.awaited and door.awaited.missing == "press":
        door.awaited = None


def on_seen(turn: Turn, seen: Seen) -> None:
    door, sighting, holder = turn.door, seen.sighting, seen.holder
    visitor = door.visitor
    if not visitor or visitor.visit != sighting.visit or visitor.decided:
        return
    if door.capture or door.ignore_faces_until is not None:
        return
    if not 0 <= turn.now.steady - sighting.seen_at <= FRESH_S:
        if sighting.last:
            look_again(turn)
        return
    if holder and _resembles(turn, seen) and sighting.liveness != "spoof" and _answer(turn, sighting, holder):
        _decided(turn)
    elif sighting.last:
        _turn_away(turn, visitor, seen)
    else:
        door.visitor = replace(visitor, undecided=seen)


def _resembles(turn: Turn, seen: Seen) -> bool:
    """Written so that NaN fails."""
    named = seen.holder is not None and seen.holder.id == seen.sighting.person
    return named and 0 <= seen.sighting.chance <= turn.rules.stranger_rate


def _answer(turn: Turn, sighting: Sighting, holder: Holder) -> bool:
    """Deal with a face that resembles a member. False while more evidence could change the answer."""
    door = turn.door
    served = door.served
    stayed = served and (served.left_at is None or sighting.since - served.left_at < SAME_STAY_S)
    if served and stayed and served.person == holder.id:
        door.served = Served(holder.id)
        return True
    if not sighting.clear and not holder.lookalike:
        return False
    if half := admission.awaited(turn, holder, "face"):
        if admission.has_rights(turn, holder):
            admission.grant(turn, holder, f"{half.shown} and face", by_face=True, card=half.card)
        return True
    if sighting.liveness != "live" or not sighting.chance <= failures.allowed_chance(turn):
        return False
    if not admission.has_rights(turn, holder):
        return True
    mode = admission.mode_for(turn, holder)
    if reason := _why_a_face_is_not_enough(turn, sighting, holder):
        admission.ask_for_card_or_pin(turn, holder, reason)
    elif mode == "face-plus":
        admission.ask_for_card_or_pin(turn, holder, "this door needs a card or PIN as well")
    elif mode == "press-then-face" and turn.now.steady - door.rang_at > PRESS_COUNTS_S:
        door.awaited = Awaited(holder, "press", "face", turn.after(admission.WAIT_S))
        turn.show("press button")
    else:
        admission.grant(turn, holder, "face", by_face=True)
    return True


def _why_a_face_is_not_enough(turn: Turn, sighting: Sighting, holder: Holder) -> str | None:
    if holder.lookalike:
        return "has a look-alike"
    if failures.too_many_pictures(turn, holder.id):
        return "repeated suspected photos"
    # Members with nothing else to show still get in, on the far stricter limit that the failures have set.
    if failures.too_many_strangers(turn) and holder.has_card_or_pin:
        return "repeated failures"
    return sighting.caveat


def _turn_away(turn: Turn, visitor: Visitor, seen: Seen) -> None:
    """The evidence is all in, and it was not enough. Nothing here can unlock."""
    door, sighting = turn.door, seen.sighting
    member = seen.holder if _resembles(turn, seen) else None
    if member and sighting.liveness != "live":
        failures.count_picture(turn, member.id)
    else:
        failures.count_stranger(turn)
    door.visitor = replace(visitor, failed_tries=visitor.failed_tries + 1)
    _decided(turn)
    if sighting.liveness == "spoof":
        turn.deny(member.id if member else None, SPOOF)
    elif member and (sighting.clear or member.lookalike):
        if admission.has_rights(turn, member):
            doubted = sighting.liveness == "doubt"
            admission.ask_for_card_or_pin(
                turn, member, "liveness in doubt" if doubted else "repeated failures"
            )
    elif visitor.failed_tries + 1 < TRIES_PER_VISIT:
        door.look_again_at = turn.after(BETWEEN_TRIES_S)
        if not visitor.failed_tries:
            turn.record("denied", None, "ambiguous match" if member else "unknown face")
        turn.show("try again")
    else:
        turn.show("refused")


def _decided(turn: Turn) -> None:
    stop_judging(turn)
    if visitor := turn.door.visitor:
        turn.do(StopLooking(visitor.visit, visitor.admitted))
