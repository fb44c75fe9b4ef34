"""A change made at a door, and how much of it may stand. The door and the hub go by the same `merged`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from facelatch.store.fleet.records import Id, Record
from facelatch.store.people import Details

T = TypeVar("T", bound=Any)


class Proposal(Struct, frozen=True, omit_defaults=True):
    """No `before` is somebody new, and no `after` a removal. With no `person`, it only ends an invitation.

    `invitation` is one of the hub's that the change used up. `hours` has those of a new person's groups.
    `own` is somebody new to the hub but not to the door, who must gain no other door even if this one enrols.
    """

    id: Id
    person: Id | None = None
    before: Record | None = None
    after: Record | None = None
    invitation: Id | None = None
    hours: dict[str, str | None] = {}
    own: bool = False


class Verdict(Struct, frozen=True, tag=True):
    """Neither field holds a name. A proposal that is `put_off` holds at its door, and is made again later."""

    refusals: tuple[str, ...] = ()
    put_off: str | None = None


def merged(current: Record, before: Record, after: Record, *, may_add: bool) -> Record:
    """`current` with what was taken away between `before` and `after`.

    `may_add` also lets through a new name, card, PIN or face. Dates, groups and roles never widen.
    """
    cards = _merged_set(current.cards, before.cards, after.cards, may_add)
    enrolments = _merged_set(current.enrolments, before.enrolments, after.enrolments, may_add)
    pins = _merged_set(current.pins, before.pins, after.pins, may_add)
    # One PIN of each kind: a new one takes the place of whichever the hub gave meanwhile.
    pins = tuple(sorted({pin.duress: pin for pin in sorted(pins, key=after.pins.__contains__)}.values()))
    # A look-alike's mark goes only along with their last face.
    lifted = before.lookalike and not after.lookalike and not enrolments
    marked = after.lookalike and (not before.lookalike or enrolments != current.enrolments)
    lookalike = marked or (current.lookalike and not lifted)
    details = _merged_details(current.details, before.details, after.details, may_add)
    return Record(current.id, details, cards, pins, enrolments, lookalike)


def overreach(before: Record, after: Record, *, may_add: bool) -> str | None:
    """What in this change only the hub may do, if anything."""
    allowed = merged(before, before, after, may_add=may_add)
    if replace(allowed.details, name=after.details.name) != after.details:
        return "only the hub may change groups, or widen dates and roles"
    if replace(allowed, lookalike=after.lookalike) != after:
        return "only the hub may give a new name, card, PIN or face to somebody who opens other doors too"
    if allowed.lookalike and not after.lookalike:
        return "only the hub may lift a look-alike's mark"
    return None


def is_first_face(before: Record, after: Record) -> bool:
    """All that is new is a face, for somebody who has no way in at all. That is what a door enrols."""
    same_name = after.details.name == before.details.name
    return same_name and not (before.cards or before.pins or before.enrolments or after.cards or after.pins)


def takes_away(current: Record, wanted: Record) -> bool:
    kept = set(wanted.cards) | set(wanted.pins) | set(wanted.enrolments)
    return (
        not kept.issuperset((*current.cards, *current.pins, *current.enrolments))
        or replace(current.details, name=wanted.details.name) != wanted.details
        or wanted.lookalike > current.lookalike
    )


def _merged_set(
    current: Iterable[T], before: Iterable[T], after: Iterable[T], may_add: bool
) -> tuple[T, ...]:
    had, has = set(before), set(after)
    return tuple(sorted((set(current) - (had - has)) | (has - had if may_add else set())))


def _merged_details(current: Details, before: Details, after: Details, may_add: bool) -> Details:
    def tighter(field: str, tightest: Callable[[list[Any]], Any]) -> Any:
        held, was, wanted = (getattr(details, field) for details in (current, before, after))
        if wanted == was or wanted is None or (was is not None and tightest([was, wanted]) == was):
            return held
        return wanted if held is None else tightest([held, wanted])

    details = replace(
        current,
        name=after.name if may_add and after.name != before.name else current.name,
        valid_from=tighter("valid_from", max),
        valid_until=tighter("valid_until", min),
        suspended=tighter("suspended", max),
        enroller=tighter("enroller", min),
        extra_time=tighter("extra_time", min),
    )
    if details.valid_from and details.valid_until and details.valid_until <= details.valid_from:
        # Between them, the door and the hub have left no time at all, which dates cannot say.
        return replace(
            details, valid_from=current.valid_from, valid_until=current.valid_until, suspended=True
        )
    return details
