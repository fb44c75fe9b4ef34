"""Who needs a card or PIN as well as their face, because the door could take somebody else for them.

A row that names one person twice is a mark whose other half is not on this roster.
"""

from collections.abc import Iterable

from facelatch.store.database import Change, Store


def pair(store: Store, person: str, others: Iterable[str]) -> None:
    for other in others:
        store.rows("INSERT OR IGNORE INTO lookalikes VALUES (?1, ?2), (?2, ?1)", person, other)


def mark(change: Change, person: str, other: str) -> None:
    pair(change.store, person, [other])
    for each in dict.fromkeys((person, other)):
        change.audit("lookalike_marked", each)


def unmark(change: Change, person: str) -> None:
    leave(change.store, person)
    change.audit("lookalike_unmarked", person)


def leave(store: Store, person: str) -> None:
    """The others keep their marks: a twin who is struck off looks no different, and would get in as them."""
    store.rows("UPDATE OR REPLACE lookalikes SET other = person WHERE other = ?", person)
    store.rows("DELETE FROM lookalikes WHERE person = ?", person)


def pairs(store: Store) -> set[tuple[str, str | None]]:
    """Each pair once, in order of ID, and with None those whose look-alikes have all gone."""
    alone = "SELECT person, NULL FROM lookalikes GROUP BY person HAVING min(person = other)"
    return set(store.rows(f"SELECT person, other FROM lookalikes WHERE person < other UNION {alone}"))
