"""A person's rights in the form that the door decides on."""

from datetime import UTC, datetime

from facelatch.door.rights import Holder
from facelatch.store import people, rules
from facelatch.store.database import Store
from facelatch.store.fleet import access, leases, membership


def read_holder(store: Store, person_id: str | None) -> Holder | None:
    """Never cached: a revocation must hold at the very next decision."""
    with store.reading():
        person = people.get(store, person_id) if person_id else None
        if person is None:
            return None
        details = person.details
        groups, barred, lease_until = _at_this_door(store, person)
        return Holder(
            person.id,
            groups=tuple(rules.read_group(store, name) for name in groups),
            valid_from=_moment(details.valid_from),
            valid_until=_moment(details.valid_until),
            suspended=details.suspended,
            enroller=details.enroller,
            extra_time=details.extra_time,
            lookalike=person.lookalike,
            has_face=bool(person.faces),
            has_pin=person.has_pin,
            cards=person.cards,
            barred=barred,
            lease_until=_moment(lease_until),
            proofs=_proofs(store, person),
        )


def _at_this_door(store: Store, person: people.Person) -> tuple[tuple[str, ...], str | None, float | None]:
    """The groups that count here, why a fleet bars them if it does, and the date from which it will."""
    groups = person.details.groups
    match membership.role(store):
        case "door":
            return groups, leases.bar(store, person.id), leases.good_until(store)
        case "hub":
            # A hub holds everybody, including those who may open only other doors.
            here = access.groups_at(store, None, person.id, groups)
            return (groups, "not for this door", None) if here is None else (here, None, None)
    return groups, None, None


def _proofs(store: Store, person: people.Person) -> frozenset[str]:
    marks = (
        "SELECT id FROM consents WHERE person = ?1 UNION ALL SELECT hex(digest) FROM pins WHERE person = ?1"
    )
    return frozenset((*person.cards, *(mark for (mark,) in store.rows(marks, person.id))))


def _moment(unix: float | None) -> datetime | None:
    return None if unix is None else datetime.fromtimestamp(unix, UTC)
