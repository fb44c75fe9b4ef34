"""People: their names, groups, dates and roles."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from facelatch.errors import Problem
from facelatch.store import rules
from facelatch.store.database import Change, Store, new_id
from facelatch.text import search_key, tidy

SHORT_ID = 8


class Details(Struct, frozen=True):
    """What an administrator decides about a person. With no group, they may enter at any hour."""

    name: str
    groups: tuple[str, ...] = ()
    valid_from: float | None = None
    valid_until: float | None = None
    suspended: bool = False
    enroller: bool = False
    extra_time: bool = False


class Person(Struct, frozen=True):
    id: str
    details: Details
    cards: tuple[str, ...]
    has_pin: bool
    faces: int
    lookalike: bool

    @property
    def name(self) -> str:
        return self.details.name


_SELECT = """
    SELECT id, name, valid_from, valid_until, suspended, enroller, extra_time,
        (SELECT json_group_array(group_name) FROM memberships WHERE person = people.id),
        (SELECT json_group_array(number) FROM cards WHERE person = people.id),
        EXISTS (SELECT 1 FROM pins WHERE person = people.id AND NOT duress),
        (SELECT count(*) FROM samples WHERE person = people.id AND credibility IS NULL),
        EXISTS (SELECT 1 FROM lookalikes WHERE person = people.id)
    FROM people
"""


def everyone(store: Store) -> list[Person]:
    return [_person(row) for row in store.rows(f"{_SELECT} ORDER BY name_key, rowid")]


def count(store: Store) -> int:
    return store.value("SELECT count(*) FROM people")


def get(store: Store, person: str) -> Person | None:
    return next((_person(row) for row in store.rows(f"{_SELECT} WHERE id = ?", person)), None)


def name_of(store: Store, person: str) -> str | None:
    return store.value("SELECT name FROM people WHERE id = ?", person)


def find(store: Store, name_or_id: str) -> Person | None:
    """By name in any letter case, or by ID or its first eight characters. An ambiguous name is refused."""
    key = search_key(name_or_id)
    rows = store.rows(f"{_SELECT} WHERE name_key = ?", key)
    if not rows and len(key) >= SHORT_ID:
        rows = store.rows(f"{_SELECT} WHERE id >= ? AND id < ?", key, key + "~")
    if len(rows) > 1:
        ids = ", ".join(row[0][:SHORT_ID] for row in rows)
        raise Problem(f"{len(rows)} people are called {name_or_id}; name one by ID: {ids}")
    return _person(rows[0]) if rows else None


def require(store: Store, name_or_id: str) -> Person:
    if person := find(store, name_or_id):
        return person
    raise Problem(f"nobody is called {name_or_id}; see `facelatch people list`")


def checked(change: Change, details: Details) -> Details:
    """The details as they would be stored, or a refusal."""
    if details.valid_from and details.valid_until and details.valid_until <= details.valid_from:
        raise Problem("the end of their access is not after its start; check the two dates")
    groups = tuple(sorted({rules.group_to_join(change, group) for group in details.groups}))
    return msgspec.structs.replace(details, name=tidy(details.name, "name"), groups=groups)


def add(change: Change, details: Details) -> str:
    person, details = new_id(), checked(change, details)
    change.store.insert("people", id=person, **_columns(details))
    _join_groups(change.store, person, details)
    change.audit("person_added", person)
    return person


def update(change: Change, person: Person, details: Details) -> None:
    store, details = change.store, checked(change, details)
    changed = [
        name for name in Details.__struct_fields__ if getattr(details, name) != getattr(person.details, name)
    ]
    if not changed:
        return
    columns = _columns(details)
    assignments = ", ".join(f"{column} = ?" for column in columns)
    store.rows(f"UPDATE people SET {assignments} WHERE id = ?", *columns.values(), person.id)
    store.rows("DELETE FROM memberships WHERE person = ?", person.id)
    _join_groups(store, person.id, details)
    change.audit("person_changed", person.id, ", ".join(changed))


def remove(change: Change, person: Person) -> None:
    """Erase them. Their cards, PINs, faces and invitations go by cascade; their log rows stay, nameless."""
    store = change.store
    store.rows("DELETE FROM people WHERE id = ?", person.id)
    if person.faces:
        store.rows("DELETE FROM classifiers")
    store.insert("tombstones", id=person.id, removed_at=change.at, revision=change.revision)
    change.note_erasure()
    change.audit("person_removed", person.id)


def _columns(details: Details) -> dict[str, Any]:
    columns = msgspec.structs.asdict(details) | {"name_key": search_key(details.name)}
    del columns["groups"]
    return columns


def _join_groups(store: Store, person: str, details: Details) -> None:
    for group in details.groups:
        store.insert("memberships", person=person, group_name=group)


def _person(row: tuple[Any, ...]) -> Person:
    person, name, valid_from, valid_until, *flags, groups, cards, has_pin, faces, lookalike = row
    details = Details(name, tuple(sorted(json.loads(groups))), valid_from, valid_until, *map(bool, flags))
    return Person(person, details, tuple(json.loads(cards)), bool(has_pin), faces, bool(lookalike))
