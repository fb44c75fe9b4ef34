"""Projections fitted by `facelatch calibrate`. Each is face data of the people that it was fitted on.

A fit is kept through an erasure only if the person is known not to be one of those: their name is not among
the digests, and a review has found their face unlike every likeness.
"""

import hashlib
import json
from collections.abc import Iterable

from msgspec import Struct

from facelatch.errors import Problem
from facelatch.store.database import Change, Store
from facelatch.text import search_key

_HAS_FACE = "EXISTS (SELECT 1 FROM samples WHERE person = people.id)"


class Fit(Struct, frozen=True):
    """`recipe` is a name and version. `likenesses` holds one nameless vector for each person in the fit."""

    recipe: str
    id: str
    calibration: str
    names: tuple[str, ...]
    likenesses: bytes
    arrays: bytes


def publish(change: Change, fit: Fit, read_at: int, consent: str) -> None:
    """It replaces the recipe's earlier fit. `read_at` is the revision before the first photo was read."""
    store = change.store
    removed = "SELECT 1 FROM tombstones WHERE revision > ?1"
    face_erased = f"SELECT 1 FROM people WHERE face_revision > ?1 AND NOT {_HAS_FACE}"
    if store.rows(f"{removed} UNION {face_erased}", read_at):
        raise Problem(
            "somebody or their face was removed meanwhile; take their photos out of the folder, "
            "and calibrate again"
        )
    drop(change, fit.recipe, keep_id=fit.id)
    store.insert(
        "fits",
        recipe=fit.recipe,
        id=fit.id,
        calibration=fit.calibration,
        name_digests=json.dumps(sorted(_digest(fit.id, name) for name in fit.names)),
        likenesses=fit.likenesses,
        arrays=fit.arrays,
        consent=consent,
        given_at=change.at,
        recorded_by=change.actor,
    )


def current(store: Store, recipe: str) -> tuple[str, str] | None:
    """The fit's ID and its calibration."""
    rows = store.rows("SELECT id, calibration FROM fits WHERE recipe = ?", recipe)
    return rows[0] if rows else None


def arrays_of(store: Store, recipe: str) -> bytes:
    return store.value("SELECT arrays FROM fits WHERE recipe = ?", recipe)


def members_among(store: Store, names: Iterable[str]) -> set[str]:
    return {name for name in names if store.rows("SELECT 1 FROM people WHERE name_key = ?", search_key(name))}


def folders_in(store: Store, recipe: str, names: Iterable[str]) -> set[str]:
    """Those of these names that the recipe was fitted on."""
    rows = store.rows("SELECT id, name_digests FROM fits WHERE recipe = ?", recipe)
    return {name for fit_id, digests in rows for name in names if _digest(fit_id, name) in digests}


def unreviewed(store: Store) -> list[tuple[str, str]]:
    """A fit's ID and a person with a face, for each such pair that has not been compared."""
    reviewed = "EXISTS (SELECT 1 FROM fit_reviews WHERE person = people.id AND recipe = fits.recipe)"
    return store.rows(
        f"SELECT fits.id, people.id FROM fits CROSS JOIN people WHERE {_HAS_FACE} AND NOT {reviewed}"
    )


def to_compare(
    store: Store, fit_id: str, person: str
) -> tuple[bytes | None, list[tuple[bytes, list[float]]]]:
    """The fit's likenesses, and the JPEG and geometry of each of the person's portraits."""
    portraits = store.rows("SELECT jpeg, geometry FROM samples WHERE person = ?", person)
    likenesses = store.value("SELECT likenesses FROM fits WHERE id = ?", fit_id)
    return likenesses, [(jpeg, json.loads(geometry)) for jpeg, geometry in portraits]


def record_review(store: Store, fit_id: str, person: str, inside: bool, read_at: int) -> None:
    """Nothing is recorded if the fit or the person has gone, and nobody is cleared whose face has changed."""
    store.rows(
        """INSERT OR IGNORE INTO fit_reviews SELECT recipe, people.id, ?3 FROM fits, people
        WHERE fits.id = ?1 AND people.id = ?2 AND (?3 OR face_revision <= ?4)""",
        *(fit_id, person, inside, read_at),
    )


def review_again(change: Change, person: str) -> None:
    """They have new portraits, which may show a likeness that the earlier ones did not."""
    change.store.rows("DELETE FROM fit_reviews WHERE person = ? AND NOT inside", person)


def note_name(change: Change, person: str, name: str) -> None:
    """Before a person is renamed: the name that they lose may be all that ties them to a fit."""
    for recipe in _fitted_on(change.store, name):
        change.store.rows("INSERT OR REPLACE INTO fit_reviews VALUES (?, ?, 1)", recipe, person)


def forget(change: Change, person: str, name: str, has_face: bool) -> None:
    """Before a person is erased: drop each fit that may have been made from them, with all that it made."""
    store = change.store
    by_name = _fitted_on(store, name)
    inside = dict(store.rows("SELECT recipe, inside FROM fit_reviews WHERE person = ?", person))
    for (recipe,) in store.rows("SELECT recipe FROM fits"):
        if recipe in by_name or inside.get(recipe, has_face):
            drop(change, recipe)
            change.audit("fit_erased", reason=f"{recipe.partition('/')[0]} must be calibrated again")


def erased_since(store: Store, unix: float) -> list[str]:
    """What the administrator must be told after a removal."""
    rows = store.rows("SELECT reason FROM events WHERE event = 'fit_erased' AND at >= ?", unix)
    return [reason for (reason,) in rows]


def drop(change: Change, recipe: str, keep_id: str = "") -> None:
    _drop_products(change, recipe, keep_id)
    if change.store.rows("DELETE FROM fits WHERE recipe = ? RETURNING 1", recipe):
        change.note_erasure()


def drop_unpublished(change: Change, recipe: str) -> None:
    """The templates that were made ready for a fit that is not going to be kept."""
    _drop_products(change, recipe, change.store.value("SELECT id FROM fits WHERE recipe = ?", recipe) or "")
    change.note_erasure()


def _drop_products(change: Change, recipe: str, keep_id: str) -> None:
    for table in ("templates", "classifiers"):
        change.store.rows(
            f"DELETE FROM {table} WHERE instr(maker, ?1) = 1 AND maker != ?1 || ?2", f"{recipe}+", keep_id
        )


def _fitted_on(store: Store, name: str) -> list[str]:
    rows = store.rows("SELECT recipe, id, name_digests FROM fits")
    return [recipe for recipe, fit_id, digests in rows if _digest(fit_id, name) in digests]


def _digest(fit_id: str, name: str) -> str:
    return hashlib.sha256(f"{fit_id} {search_key(name)}".encode()).hexdigest()
