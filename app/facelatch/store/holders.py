"""A person's rights in the form that the door decides on."""

from datetime import UTC, datetime

from facelatch.door.rights import Holder
from facelatch.store import people, rules
from facelatch.store.database import Store


def read_holder(store: Store, person_id: str | None) -> Holder | None:
    """Never cached: a revocation must hold at the very next decision."""
    with store.reading():
        person = people.get(store, person_id) if person_id else None
        if person is None:
            return None
        details = person.details
        return Holder(
            person.id,
            groups=tuple(rules.read_group(store, name) for name in details.groups),
            valid_from=_moment(details.valid_from),
            valid_until=_moment(details.valid_until),
            suspended=details.suspended,
            enroller=details.enroller,
            extra_time=details.extra_time,
            lookalike=person.lookalike,
            has_card_or_pin=bool(person.cards) or person.has_pin,
        )


def _moment(unix: float | None) -> datetime | None:
    return None if unix is None else datetime.fromtimestamp(unix, UTC)
