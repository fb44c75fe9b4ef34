"""What recipes make of the portraits: templates, and classifiers fitted on them."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby

from msgspec import Struct

from facelatch.store.database import Change, Store

_DESCRIBED = "SELECT 1 FROM templates WHERE sample = samples.id AND maker = ?"


class StoredTemplate(Struct, frozen=True):
    """`credibility` is None for an anchor: a sample from enrolment, which no update ever replaces."""

    vector: bytes
    taken_at: float
    credibility: float | None


def templates_since(store: Store, maker: str, revision: int) -> Iterator[tuple[str, list[StoredTemplate]]]:
    """Each person whose face changed after `revision`, with all their templates: none, if it was erased."""
    for (removed,) in (
        store.rows("SELECT id FROM tombstones WHERE revision > ?", revision) if revision else ()
    ):
        yield removed, []
    rows = store.stream(
        """SELECT people.id, vector, taken_at, credibility FROM people
        LEFT JOIN samples ON samples.person = people.id
        LEFT JOIN templates ON templates.sample = samples.id AND maker = ?
        WHERE face_revision > ? ORDER BY face_revision, people.rowid, samples.rowid""",
        maker,
        revision,
    )
    for person, own in groupby(rows, key=lambda row: row[0]):
        yield person, [StoredTemplate(*row[1:]) for row in own if row[1] is not None]


def templates_of(store: Store, maker: str, person: str) -> list[StoredTemplate]:
    joined = "samples JOIN templates ON templates.sample = samples.id"
    rows = store.rows(
        f"SELECT vector, taken_at, credibility FROM {joined} WHERE person = ? AND maker = ?", person, maker
    )
    return [StoredTemplate(*row) for row in rows]


def without_template(
    store: Store, maker: str, limit: int, after: str = ""
) -> list[tuple[str, bytes, tuple[float, ...]]]:
    """ID, JPEG and geometry of samples that this maker has not described yet, by ID from `after` on."""
    missing = f"SELECT id, jpeg, geometry FROM samples WHERE id > ? AND NOT EXISTS ({_DESCRIBED})"
    rows = store.rows(f"{missing} ORDER BY id LIMIT ?", after, maker, limit)
    return [(sample, jpeg, tuple(json.loads(geometry))) for sample, jpeg, geometry in rows]


def count_faces(store: Store) -> int:
    """The people who have one."""
    return store.value("SELECT count(DISTINCT person) FROM samples")


def any_without_template(store: Store, maker: str, revision: int) -> bool:
    """Among the people whose face changed after `revision`."""
    changed = "people CROSS JOIN samples ON person = people.id WHERE face_revision > ?"
    return bool(store.rows(f"SELECT 1 FROM {changed} AND NOT EXISTS ({_DESCRIBED}) LIMIT 1", revision, maker))


def count_without_template(store: Store, maker: str) -> int:
    described = "SELECT count(*) FROM templates WHERE maker = ?"
    return store.value(f"SELECT (SELECT count(*) FROM samples) - ({described})", maker)


def add_templates(change: Change, maker: str, vectors: Mapping[str, bytes]) -> None:
    """A sample that was erased while its template was being made is passed over."""
    for sample, vector in vectors.items():
        if person := change.store.value("SELECT person FROM samples WHERE id = ?", sample):
            change.store.rows("INSERT OR REPLACE INTO templates VALUES (?, ?, ?)", sample, maker, vector)
            note_changed(change, person)


def classifier(store: Store, maker: str, kind: str) -> tuple[list[str], bytes] | None:
    """The people behind its labels, and its arrays."""
    rows = store.rows("SELECT people, arrays FROM classifiers WHERE maker = ? AND kind = ?", maker, kind)
    return (json.loads(rows[0][0]), rows[0][1]) if rows else None


def publish_classifier(
    change: Change, maker: str, kind: str, people: list[str], arrays: bytes, read_at: int
) -> bool:
    """False if a face changed after revision `read_at`: the fit might hold somebody who has been erased."""
    store = change.store
    changed = (
        "SELECT 1 FROM people WHERE face_revision > ?1 UNION SELECT 1 FROM tombstones WHERE revision > ?1"
    )
    if store.rows(changed, read_at):
        return False
    store.rows(
        "INSERT OR REPLACE INTO classifiers VALUES (?, ?, ?, ?)", maker, kind, json.dumps(people), arrays
    )
    return True


def note_changed(change: Change, person: str) -> None:
    # A classifier is made from everybody's anchors, so it is face data, and stale, once any of them changes.
    change.store.rows("DELETE FROM classifiers")
    note_revision(change, person)


def note_revision(change: Change, person: str) -> None:
    change.store.rows("UPDATE people SET face_revision = ? WHERE id = ?", change.revision, person)
