"""Failed tries are remembered for a while, so that trying again and again gains nothing."""

from facelatch.door.actions import SaveFailures
from facelatch.door.events import Failure
from facelatch.door.state import Turn

MEMORY_S = {"stranger": 600.0, "picture": 600.0, "pin": 3600.0, "card": 600.0}
MAX_REMEMBERED = 100  # of each kind

STRANGERS_BEFORE_CAUTION = 10
PICTURES_BEFORE_CAUTION = 5
CARDS_BEFORE_CAUTION = 20
# Often enough to keep the caution up, and seldom enough to spare the disk.
FLOOD_COUNTS_EVERY_S = 20.0
FREE_PIN_TRIES = 4
FIRST_PIN_DELAY_S = 15.0
LONGEST_PIN_DELAY_S = 900.0


def run_timers(turn: Turn) -> None:
    _keep(turn, tuple(failure for failure in turn.door.failures if not turn.due(failure.until)))


def count(turn: Turn, failure: Failure) -> None:
    same = [earlier for earlier in turn.door.failures if earlier.kind == failure.kind]
    others = [earlier for earlier in turn.door.failures if earlier.kind != failure.kind]
    _keep(turn, (*others, *same[1 - MAX_REMEMBERED :], failure))


def count_stranger(turn: Turn) -> None:
    count(turn, Failure("stranger", turn.after(MEMORY_S["stranger"])))


def count_picture(turn: Turn, person: str) -> None:
    count(turn, Failure("picture", turn.after(MEMORY_S["picture"]), person))


def count_wrong_pin(turn: Turn) -> None:
    count(turn, Failure("pin", turn.after(MEMORY_S["pin"])))


def count_unknown_card(turn: Turn, number: str | None) -> None:
    """The same card again and again is somebody puzzled, not somebody guessing."""
    repeated, turn.door.unknown_card = number == turn.door.unknown_card, number
    until = turn.after(MEMORY_S["card"])
    flood = too_many_unknown_cards(turn) and until - _of_kind(turn, "card")[-1].until < FLOOD_COUNTS_EVERY_S
    if not repeated and not flood:
        count(turn, Failure("card", until))


def forgive_pictures(turn: Turn, person: str) -> None:
    """Their card or PIN has shown that it really was them."""
    _keep(turn, tuple(failure for failure in turn.door.failures if failure.person != person))


def allowed_chance(turn: Turn) -> float:
    """Try k + 1 gets the rate over (k + 1)², so any run of tries adds up to under 1.65 times the rate."""
    return turn.rules.stranger_rate / (len(_of_kind(turn, "stranger")) + 1) ** 2


def too_many_strangers(turn: Turn) -> bool:
    return len(_of_kind(turn, "stranger")) >= STRANGERS_BEFORE_CAUTION


def too_many_unknown_cards(turn: Turn) -> bool:
    return len(_of_kind(turn, "card")) >= CARDS_BEFORE_CAUTION


def too_many_pictures(turn: Turn, person: str) -> bool:
    return sum(failure.person == person for failure in turn.door.failures) >= PICTURES_BEFORE_CAUTION


def keypad_wait_s(turn: Turn) -> float:
    """How long until the keypad takes another PIN. The wait doubles with each wrong one."""
    wrong = _of_kind(turn, "pin")
    if len(wrong) <= FREE_PIN_TRIES:
        return 0.0
    delay = min(FIRST_PIN_DELAY_S * 2 ** (len(wrong) - FREE_PIN_TRIES - 1), LONGEST_PIN_DELAY_S)
    typed_at = max(failure.until for failure in wrong) - MEMORY_S["pin"]
    return max(typed_at + delay - turn.now.steady, 0.0)


def _of_kind(turn: Turn, kind: str) -> list[Failure]:
    return [failure for failure in turn.door.failures if failure.kind == kind]


def _keep(turn: Turn, failures: tuple[Failure, ...]) -> None:
    if failures != turn.door.failures:
        turn.door.failures = failures
        turn.do(SaveFailures(failures))
