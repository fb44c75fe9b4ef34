"""Making one person of two, as when the same member was enrolled at two doors before they joined."""

from msgspec.structs import replace

from facelatch.errors import Problem
from facelatch.store import faces, people
from facelatch.store.database import Change, new_id
from facelatch.store.fleet import access, doors, records
from facelatch.store.people import Person


def merge(change: Change, kept: Person, other: Person) -> None:
    """`kept` keeps their name, groups, dates and PINs, and gains the other's doors, cards and faces."""
    store = change.store
    if kept.id == other.id:
        raise Problem("those are the same person; name the other by ID")
    if kept.faces + other.faces > faces.MAX_ANCHORS:
        raise Problem(f"a person may have {faces.MAX_ANCHORS} photos; erase the face of one of them first")
    layout = access.Layout.as_listed(store)
    had, gains = (
        set(layout.reach(person.details.groups, access.own_doors(store, person.id)))
        for person in (kept, other)
    )
    if doors.ALL in had:
        gains -= set(access.Layout.of(store, doors.every(store)).ordinary)
    first, second = records.read(store, kept.id), records.read(store, other.id)
    assert first and second
    # Under new IDs: the old ones are about to be erased for good.
    moved = {replace(one, id=new_id()): records.portraits(store, one.id) for one in second.enrolments}
    people.remove(change, other)
    pins = {pin.duress: pin for pin in (*second.pins, *first.pins)}
    both = replace(
        first,
        cards=(*first.cards, *second.cards),
        pins=tuple(pins.values()),
        enrolments=(*first.enrolments, *moved),
        lookalike=first.lookalike or second.lookalike,
    )
    records.write(change, both)
    for enrolment, portraits in moved.items():
        records.add_portraits(change, enrolment.id, portraits)
    if gains - had:
        access.set_own_doors(change, kept.id, tuple(sorted(had | gains)))
    change.audit("people_merged", kept.id, f"with {other.id[: people.SHORT_ID]}")
