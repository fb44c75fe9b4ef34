"""People: their names, groups, dates and roles."""

import json
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import Struct

from facelatch.errors import Problem
from facelatch.store import fits, history, lookalikes, rules
from facelatch.store.database import Change, Store, new_id
from facelatch.text import search_key, tidy

SHORT_ID = 8
MAX_SUGGESTED = 500
CURLY_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"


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
    guest: bool

    @property
    def name(self) -> str:
        return self.details.name


_SELECT = """
    SELECT id, name, valid_from, valid_until, suspended, enroller, extra_time,
        (SELECT json_group_array(group_name) FROM memberships WHERE person = people.id),
        (SELECT json_group_array(number) FROM cards WHERE person = people.id),
        EXISTS (SELECT 1 FROM pins WHERE person = people.id AND NOT duress),
        (SELECT count(*) FROM samples WHERE person = people.id AND credibility IS NULL),
        EXISTS (SELECT 1 FROM lookalikes WHERE person = people.id),
        EXISTS (SELECT 1 FROM guests WHERE person = people.id)
    FROM people
"""


def everyone(store: Store) -> list[Person]:
    return [_person(row) for row in store.rows(f"{_SELECT} ORDER BY name_key, rowid")]


def count(store: Store) -> int:
    return store.value("SELECT count(*) FROM people")


def count_called(store: Store, name: str) -> int:
    return store.value("SELECT count(*) FROM people WHERE name_key = ?", stored_key(store, name))


def stored_key(store: Store, name: str) -> str:
    """Word processors curl the apostrophe that a keyboard types straight. Either finds the other."""
    key = search_key(name)
    if "'" not in key and CURLY_APOSTROPHE not in key:
        return key
    spellings = (key, key.replace("'", CURLY_APOSTROPHE), key.replace(CURLY_APOSTROPHE, "'"))
    return next((one for one in spellings if store.rows("SELECT 1 FROM people WHERE name_key = ?", one)), key)


def get(store: Store, person: str) -> Person | None:
    return next((_person(row) for row in store.rows(f"{_SELECT} WHERE id = ?", person)), None)


def require_id(store: Store, person: str) -> Person:
    if found := get(store, person):
        return found
    raise Problem("that person has been removed")


def was_removed(store: Store, person: str) -> bool:
    return bool(store.rows("SELECT 1 FROM tombstones WHERE id = ?", person))


def names(store: Store) -> dict[str, str]:
    return dict(store.rows("SELECT id, name FROM people"))


def names_starting(store: Store, start: str) -> list[str]:
    query = (
        "SELECT DISTINCT name FROM people WHERE name_key >= ?1 AND name_key < ?1 || char(1114111) LIMIT ?2"
    )
    return [name for (name,) in store.rows(query, search_key(start), MAX_SUGGESTED)]


def name_of(store: Store, person: str) -> str | None:
    return store.value("SELECT name FROM people WHERE id = ?", person)


def find(store: Store, name_or_id: str, *, guests: bool = True) -> Person | None:
    """By name in any letter case, or by ID or its first eight characters. An ambiguous name is refused."""
    key = stored_key(store, name_or_id)
    rows = store.rows(f"{_SELECT} WHERE name_key = ?", key)
    if not rows and len(key) >= SHORT_ID:
        rows = store.rows(f"{_SELECT} WHERE id >= ? AND id < ?", key, key + "~")
    found = [person for person in map(_person, rows) if guests or not person.guest]
    if len(found) > 1:
        ids = ", ".join(person.id[:SHORT_ID] + " (guest)" * person.guest for person in found[:10])
        raise Problem(f"{len(found)} people are called {name_or_id}; name one by ID: {ids}")
    return next(iter(found), None)


def require(store: Store, name_or_id: str) -> Person:
    if person := find(store, name_or_id):
        return person
    close = _nearest_names(store, search_key(name_or_id))
    hint = f"did you mean {' or '.join(close)}?" if close else "see `facelatch people list`"
    raise Problem(f"nobody is called {name_or_id}; {hint}")


def checked(change: Change, details: Details) -> Details:
    """The details as they would be stored, or a refusal."""
    if details.valid_from and details.valid_until and details.valid_until <= details.valid_from:
        raise Problem("the end of their access is not after its start; check the two dates")
    groups = tuple(sorted({rules.group_to_join(change, group) for group in details.groups}))
    return msgspec.structs.replace(details, name=tidy(details.name, "name"), groups=groups)


def add(change: Change, details: Details, person: str | None = None) -> str:
    person, details = person or new_id(), checked(change, details)
    change.store.insert("people", id=person, added_at=change.at, **_columns(details))
    _join_groups(change.store, person, details)
    change.audit("person_added", person)
    return person


def update(change: Change, person: Person, details: Details) -> bool:
    """False if that changes nothing."""
    store, details = change.store, checked(change, details)
    changed = [
        name for name in Details.__struct_fields__ if getattr(details, name) != getattr(person.details, name)
    ]
    if not changed:
        return False
    history.keep_rights(change, person.id)
    if "name" in changed:
        fits.note_name(change, person.id, person.name)
    columns = _columns(details)
    assignments = ", ".join(f"{column} = ?" for column in columns)
    store.rows(f"UPDATE people SET {assignments} WHERE id = ?", *columns.values(), person.id)
    store.rows("DELETE FROM memberships WHERE person = ?", person.id)
    _join_groups(store, person.id, details)
    change.audit("person_changed", person.id, ", ".join(changed))
    return True


def remove(change: Change, person: Person) -> None:
    """Erase them. Their cards, PINs, faces and invitations go by cascade; their log rows stay, nameless."""
    store = change.store
    history.keep_rights(change, person.id)
    fits.forget(change, person.id, person.name, bool(person.faces))
    lookalikes.leave(store, person.id)
    store.rows("DELETE FROM people WHERE id = ?", person.id)
    drop_invitations_by_name(change, person.name)
    if person.faces:
        store.rows("DELETE FROM classifiers")
    store.insert("tombstones", id=person.id, removed_at=change.at, revision=change.revision)
    change.note_erasure()
    change.audit("person_removed", person.id)


def drop_invitations_by_name(change: Change, name: str) -> bool:
    """Those for somebody new. Left behind, one would keep a removed name, and let its owner enrol again."""
    unlinked = change.store.rows("SELECT id, details ->> 'name' FROM invitations WHERE person IS NULL")
    named = [invitation for invitation, invited in unlinked if search_key(invited) == search_key(name)]
    for invitation in named:
        change.store.rows("DELETE FROM invitations WHERE id = ?", invitation)
    return bool(named)


def _nearest_names(store: Store, key: str) -> list[str]:
    """Those that hold `key`, as a first name does, or else those that are spelt nearly so."""
    holding = "SELECT name_key, name FROM people WHERE instr(name_key, ?) OR instr(name_key, ?) LIMIT ?"
    if whole := dict(store.rows(holding, key, key, 3)):
        return list(whole.values())
    similar = dict(store.rows(holding, key[:2], key[-3:], MAX_SUGGESTED))
    return [similar[close] for close in get_close_matches(key, similar, n=3, cutoff=0.7)]


def _columns(details: Details) -> dict[str, Any]:
    columns = msgspec.structs.asdict(details) | {"name_key": search_key(details.name)}
    del columns["groups"]
    return columns


def _join_groups(store: Store, person: str, details: Details) -> None:
    for group in details.groups:
        store.insert("memberships", person=person, group_name=group)


def _person(row: tuple[Any, ...]) -> Person:
    person, name, valid_from, valid_until, *flags, groups, cards, has_pin, faces, lookalike, guest = row
    details = Details(name, tuple(sorted(json.loads(groups))), valid_from, valid_until, *map(bool, flags))
    return Person(
        person, details, tuple(json.loads(cards)), bool(has_pin), faces, bool(lookalike), bool(guest)
    )
