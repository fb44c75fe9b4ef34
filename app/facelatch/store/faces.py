"""Portraits, and the consent behind them."""

import json
from collections.abc import Sequence

from msgspec import Struct

from facelatch.door.events import Sample
from facelatch.errors import Problem
from facelatch.store import fits, lookalikes, templates
from facelatch.store.database import Change, Store, new_id
from facelatch.store.people import Person
from facelatch.text import tidy
from facelatch_models.credibility import decayed

MAX_ANCHORS = 50
MAX_UPDATES = 3
BETWEEN_UPDATES_S = 20 * 3600


class Consent(Struct, frozen=True):
    person: str
    name: str
    how: str
    given_at: float
    recorded_by: str
    photos: int


class StoredSample(Struct, frozen=True):
    """`templates` holds a vector for each recipe that has described it."""

    taken_at: float
    anchor: bool
    geometry: tuple[float, ...]
    jpeg: bytes
    templates: dict[str, bytes]


def enrol(
    change: Change, person: str, samples: Sequence[Sample], consent: str, looks_like: Sequence[str] = ()
) -> None:
    store, consent_id = change.store, new_id()
    how = tidy(consent, "record of consent")
    store.insert(
        "consents", id=consent_id, person=person, how=how, given_at=change.at, recorded_by=change.actor
    )
    for sample in samples:
        _add_sample(change, person, consent_id, sample, None)
    if (
        store.value("SELECT count(*) FROM samples WHERE person = ? AND credibility IS NULL", person)
        > MAX_ANCHORS
    ):
        raise Problem(f"a person may have {MAX_ANCHORS} photos; choose fewer, or start again with --replace")
    lookalikes.pair(store, person, looks_like)
    fits.review_again(change, person)
    templates.note_changed(change, person)
    change.audit("enrolled", person, "look-alike: needs a card or PIN as well" if looks_like else None)


def erase(change: Change, person: str, reason: str | None = None) -> bool:
    """Their face and the consent to it go. Cards, PINs and a look-alike's mark stay. False if they had no face."""
    if not change.store.rows("DELETE FROM consents WHERE person = ? RETURNING 1", person):
        return False
    templates.note_changed(change, person)
    change.note_erasure()
    change.audit("face_erased", person, reason)
    return True


def erase_for_good(change: Change, person: Person, reason: str) -> None:
    """Unlike a face that is replaced, it must not stay in a recipe that was fitted on site either."""
    fits.forget(change, person.id, person.name, bool(person.faces))
    lookalikes.leave(change.store, person.id)
    erase(change, person.id, reason)


def undo_enrolment(change: Change, whose: Person) -> None:
    """Their latest enrolment goes, with every update: those may have been learnt from the wrong face."""
    store, person = change.store, whose.id
    if len(consents(store, person)) < 2:
        erase_for_good(change, whose, "enrolment undone")
        return
    store.rows(
        "DELETE FROM consents WHERE rowid = (SELECT max(rowid) FROM consents WHERE person = ?)", person
    )
    store.rows("DELETE FROM samples WHERE person = ? AND credibility IS NOT NULL", person)
    templates.note_changed(change, person)
    change.note_erasure()
    change.audit("enrolment_undone", person)


def consents(store: Store, person: str | None = None) -> list[Consent]:
    """One for each enrolment that still stands, oldest first."""
    photos = "SELECT count(*) FROM samples WHERE consent = consents.id AND credibility IS NULL"
    select = f"SELECT person, name, how, given_at, recorded_by, ({photos}) FROM consents"
    joined = f"{select} JOIN people ON people.id = person"
    rows = store.rows(f"{joined} WHERE person = coalesce(?, person) ORDER BY consents.rowid", person)
    return [Consent(*row) for row in rows]


def consents_to_fits(store: Store) -> list[Consent]:
    """A fit is face data too, of people who need not be members. It keeps no photo."""
    rows = store.rows(
        "SELECT id, recipe, json_array_length(name_digests), consent, given_at, recorded_by FROM fits"
    )
    return [
        Consent(
            fit, f"the {people} people that {recipe.partition('/')[0]} was fitted on", how, given_at, by, 0
        )
        for fit, recipe, people, how, given_at, by in rows
    ]


def samples_of(store: Store, person: str) -> list[StoredSample]:
    own = "SELECT id, taken_at, credibility IS NULL, geometry, jpeg FROM samples WHERE person = ? ORDER BY rowid"
    return [
        StoredSample(
            *(taken_at, bool(anchor), tuple(json.loads(geometry)), jpeg),
            dict(store.rows("SELECT maker, vector FROM templates WHERE sample = ?", sample)),
        )
        for sample, taken_at, anchor, geometry, jpeg in store.rows(own, person)
    ]


def portraits_of(store: Store, person: str) -> set[bytes]:
    return {jpeg for (jpeg,) in store.rows("SELECT jpeg FROM samples WHERE person = ?", person)}


def wants_update(store: Store, person: str) -> bool:
    """At most one a day: more would only repeat the same light and the same clothes."""
    latest = store.value("SELECT max(taken_at) FROM samples WHERE person = ?", person)
    return latest is not None and store.clock.unix() - latest >= BETWEEN_UPDATES_S


def add_update(change: Change, person: str, sample: Sample, credibility: float) -> None:
    """Keep a new look of theirs. Past the cap, the least credible update makes way."""
    store = change.store
    consent = store.value("SELECT id FROM consents WHERE person = ? ORDER BY given_at DESC", person)
    _add_sample(change, person, consent, sample, credibility)
    updates = store.rows(
        "SELECT id, credibility, taken_at FROM samples WHERE person = ? AND credibility IS NOT NULL", person
    )
    updates.sort(key=lambda update: -decayed(update[1], update[2], change.at))
    for surplus, _, _ in updates[MAX_UPDATES:]:
        store.rows("DELETE FROM samples WHERE id = ?", surplus)
    templates.note_revision(change, person)
    change.audit("template_updated", person)


def undo_updates(change: Change, person: str) -> int:
    undone = change.store.rows(
        "DELETE FROM samples WHERE person = ? AND credibility IS NOT NULL RETURNING 1", person
    )
    templates.note_revision(change, person)
    change.note_erasure()
    change.audit("updates_undone", person)
    return len(undone)


def _add_sample(change: Change, person: str, consent: str, sample: Sample, credibility: float | None) -> None:
    sample_id = new_id()
    change.store.insert(
        "samples",
        id=sample_id,
        person=person,
        consent=consent,
        taken_at=change.at,
        credibility=credibility,
        geometry=json.dumps(sample.geometry),
        jpeg=sample.jpeg,
    )
    change.store.insert("templates", sample=sample_id, maker=sample.maker, vector=sample.template)
