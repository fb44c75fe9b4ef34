"""One person, as a hub and its doors tell each other of them. Portraits travel apart, because they are heavy."""

import json
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from facelatch.store import credentials, fits, lookalikes, people, templates
from facelatch.store.database import Change, Store, new_id
from facelatch.store.people import Details

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")]


class Pin(Struct, frozen=True, order=True, array_like=True):
    digest: bytes
    duress: bool


class Enrolment(Struct, frozen=True, order=True, array_like=True):
    """A consent. Its portraits never change, so its ID stands for them."""

    id: Id
    how: str
    given_at: float
    recorded_by: str


class Record(Struct, frozen=True, omit_defaults=True):
    """Each tuple is sorted, so equal people have equal records."""

    id: Id
    details: Details
    cards: tuple[str, ...] = ()
    pins: tuple[Pin, ...] = ()
    enrolments: tuple[Enrolment, ...] = ()
    lookalike: bool = False


class Portrait(Struct, frozen=True):
    """An enrolment sample. A door whose engine is not among `templates` makes its own from the picture."""

    taken_at: float
    geometry: tuple[float, ...]
    jpeg: bytes
    templates: dict[str, bytes] = {}


def read(store: Store, person_id: str) -> Record | None:
    if (person := people.get(store, person_id)) is None:
        return None
    pins = store.rows("SELECT digest, duress FROM pins WHERE person = ?", person_id)
    consents = store.rows("SELECT id, how, given_at, recorded_by FROM consents WHERE person = ?", person_id)
    return Record(
        person_id,
        person.details,
        tuple(sorted(person.cards)),
        tuple(sorted(Pin(digest, bool(duress)) for digest, duress in pins)),
        tuple(sorted(Enrolment(*consent) for consent in consents)),
        person.lookalike,
    )


def write(change: Change, record: Record) -> None:
    """Make the store say just this of the person. A card or PIN that somebody else has moves to them."""
    before = read(change.store, record.id)
    if before is None:
        people.add(change, record.details, record.id)
        before = Record(record.id, record.details)
    elif before.details != record.details:
        people.update(change, people.require_id(change.store, record.id), record.details)
    _write_cards(change, before, record)
    _write_pins(change, before, record)
    _write_enrolments(change, before, record)
    if record.lookalike != before.lookalike:
        change.store.rows("DELETE FROM lookalikes WHERE person = ?", record.id)
        if record.lookalike:
            # Paired with themselves, since the other may be somebody whom this door must not know of.
            lookalikes.mark(change, record.id, record.id)


def updates_undone_at(store: Store, person: str) -> float:
    """On a hub: when `people undo-updates` was last run for them."""
    return store.value("SELECT at FROM fleet_undone WHERE person = ?", person) or 0.0


def owner_of(store: Store, enrolment: str) -> str | None:
    return store.value("SELECT person FROM consents WHERE id = ?", enrolment)


def portraits(store: Store, enrolment: str) -> list[Portrait]:
    """The looks that a door has learnt since are its own, and are not among them."""
    anchors = "SELECT id, taken_at, geometry, jpeg FROM samples WHERE consent = ? AND credibility IS NULL"
    return [
        Portrait(
            *(taken_at, tuple(json.loads(geometry)), jpeg),
            dict(store.rows("SELECT maker, vector FROM templates WHERE sample = ?", sample)),
        )
        for sample, taken_at, geometry, jpeg in store.rows(f"{anchors} ORDER BY rowid", enrolment)
    ]


def lacking_portraits(store: Store, person: str | None = None) -> list[str]:
    """Everybody's enrolments, or one person's; the latest first."""
    anchors = "SELECT 1 FROM samples WHERE consent = consents.id AND credibility IS NULL"
    whose = "person = ?" if person else "? IS NULL"
    rows = store.rows(
        f"SELECT id FROM consents WHERE {whose} AND NOT EXISTS ({anchors}) ORDER BY given_at DESC", person
    )
    return [enrolment for (enrolment,) in rows]


def add_portraits(change: Change, enrolment: str, arrived: Sequence[Portrait]) -> None:
    """They are dropped if the enrolment was erased while they were on their way."""
    store = change.store
    if (person := owner_of(store, enrolment)) is None or portraits(store, enrolment):
        return
    for portrait in arrived:
        # People arrive in order of ID. With IDs that start alike, a first copy rewrites far fewer pages of index.
        sample, geometry = person[:8] + new_id()[8:], json.dumps(portrait.geometry)
        picture = {"taken_at": portrait.taken_at, "geometry": geometry, "jpeg": portrait.jpeg}
        store.insert("samples", id=sample, person=person, consent=enrolment, **picture)
        for maker, vector in portrait.templates.items():
            store.insert("templates", sample=sample, maker=maker, vector=vector)
    fits.review_again(change, person)
    templates.note_changed(change, person)
    change.audit("face_received", person)


def _write_cards(change: Change, before: Record, record: Record) -> None:
    for number in set(before.cards) - set(record.cards):
        credentials.remove_card(change, number)
    for number in set(record.cards) - set(before.cards):
        if credentials.card_holder(change.store, number):
            credentials.remove_card(change, number)
        credentials.add_card(change, record.id, number)


def _write_pins(change: Change, before: Record, record: Record) -> None:
    gone, new = set(before.pins) - set(record.pins), set(record.pins) - set(before.pins)
    for pin in gone | new:
        change.store.rows("DELETE FROM pins WHERE digest = ?", pin.digest)
    for pin in new:
        change.store.insert("pins", digest=pin.digest, person=record.id, duress=pin.duress)
        change.audit("pin_set", record.id, "duress" if pin.duress else None)
    if gone and not new:
        change.audit("pin_removed", record.id)


def _write_enrolments(change: Change, before: Record, record: Record) -> None:
    store = change.store
    if gone := set(before.enrolments) - set(record.enrolments):
        if not record.enrolments:
            fits.forget(change, record.id, record.details.name, has_face=True)
        for enrolment in gone:
            store.rows("DELETE FROM consents WHERE id = ?", enrolment.id)
        # They may have been learnt from the face that is going.
        store.rows("DELETE FROM samples WHERE person = ? AND credibility IS NOT NULL", record.id)
        templates.note_changed(change, record.id)
        change.note_erasure()
        change.audit("face_erased", record.id)
    for new in sorted(set(record.enrolments) - set(before.enrolments), key=lambda one: one.given_at):
        given = {"how": new.how, "given_at": new.given_at, "recorded_by": new.recorded_by}
        store.insert("consents", id=new.id, person=record.id, **given)
