"""A hub's doors, and what it last heard from each."""

import secrets
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from facelatch.errors import Problem
from facelatch.store.database import Change, Store
from facelatch.store.fleet import membership
from facelatch.text import search_key, tidy

MAX_DOORS = 20_000
MAX_NAME_CHARACTERS = 60
TOKEN_DAYS = 7
# Words that stand in a list of doors: the hub's own terminal, each door that is not private, no door at all,
# and whichever doors a person's groups open.
OWN_DOOR, ALL, NONE, AS_GROUPS = RESERVED = ("hub", "all", "none", "groups")

_Count = Annotated[int, Meta(ge=0)]


class Door(Struct, frozen=True):
    """A `private` door holds only those who are given it by name. One that `enrols` speaks for the site."""

    id: str
    name: str
    key: str
    added_at: float
    private: bool
    enrols: bool
    enters: str | None
    leaves: str | None


class Health(Struct, frozen=True):
    """What a door says of itself. `clock_trusted` is None while its terminal is not running."""

    version: Annotated[str, Meta(max_length=60)]
    clock_trusted: bool | None = None
    faults: Annotated[tuple[Annotated[str, Meta(max_length=200)], ...], Meta(max_length=20)] = ()
    people: _Count = 0
    events_waiting: _Count = 0
    changes_waiting: _Count = 0
    faces_waiting: _Count = 0
    erasing: bool = False


class Heard(Struct, frozen=True):
    """By the hub's clock. `behind_since` is when the door first lacked a change that it lacks still."""

    health: Health
    at: float
    online: bool
    clock_ahead_s: float
    behind_since: float | None


class Standing(Struct, frozen=True):
    """`confirmed` is the hub's last revision that the door is known to hold."""

    door: Door
    joined: bool
    confirmed: int
    heard: Heard | None


_COLUMNS = "id, name, name_key, added_at, private, enrols, enters, leaves"


def every(store: Store) -> list[Door]:
    return [_door(row) for row in store.rows(f"SELECT {_COLUMNS} FROM fleet_doors ORDER BY name_key")]


def find(store: Store, name: str) -> Door | None:
    rows = store.rows(f"SELECT {_COLUMNS} FROM fleet_doors WHERE name_key = ?", search_key(name))
    return _door(rows[0]) if rows else None


def require(store: Store, name: str) -> Door:
    if door := find(store, name):
        return door
    raise Problem(f"there is no door {name}; see `facelatch fleet status`")


def add(change: Change, name: str, *, replace: bool = False) -> Door:
    """A door that is added again keeps its settings and gets a new ID, which ends its old credentials."""
    store, name = change.store, tidy(name, "door's name")
    if len(name) > MAX_NAME_CHARACTERS:
        raise Problem(f"the door's name has {len(name)} characters; the limit is {MAX_NAME_CHARACTERS}")
    if search_key(name) in RESERVED:
        raise Problem(f"{name} has a meaning of its own in a list of doors; choose another name")
    settings = {}
    if old := find(store, name):
        if public_key(store, old.id) and not replace:
            raise Problem(f"{old.name} has joined already; for new hardware or credentials, add --replace")
        store.rows("DELETE FROM fleet_doors WHERE id = ?", old.id)
        settings = {column: getattr(old, column) for column in ("private", "enrols", "enters", "leaves")}
    if store.value("SELECT count(*) FROM fleet_doors") >= MAX_DOORS:
        raise Problem(f"a hub may have {MAX_DOORS:,} doors")
    identity = {"id": secrets.token_hex(8), "name": name, "name_key": search_key(name)}
    store.insert("fleet_doors", added_at=membership.latest(store), **identity, **settings)
    change.audit("door_replaced" if old else "door_added", reason=name)
    return require(store, name)


def configure(change: Change, door: Door, **settings: bool | str | None) -> Door:
    """`enters` and `leaves` are zones, or None for no zone."""
    for column, value in settings.items():
        stored = search_key(tidy(value, "zone")) if isinstance(value, str) else value
        change.store.rows(f"UPDATE fleet_doors SET {column} = ? WHERE id = ?", stored, door.id)
    changed = require(change.store, door.name)
    if changed.enters and changed.enters == changed.leaves:
        raise Problem(f"one terminal cannot both enter and leave {changed.enters}; each side needs its own")
    if changed != door:
        change.audit("door_changed", reason=f"{door.name}: {', '.join(settings)}")
    return changed


def remove(change: Change, door_id: str) -> None:
    if name := change.store.value("DELETE FROM fleet_doors WHERE id = ? RETURNING name", door_id):
        change.audit("door_removed", reason=name)


def public_key(store: Store, door_id: str) -> bytes | None:
    return store.value("SELECT public_key FROM fleet_doors WHERE id = ?", door_id)


def claim(store: Store, door: Door, key: bytes) -> None:
    """A token binds the first machine that uses it. That machine may say so again."""
    known = public_key(store, door.id)
    if known == key:
        return
    if known:
        raise Problem("this token has been used; get another from `facelatch fleet add-door --replace`")
    # One from the future was made by a wrong clock, and would last until then.
    if abs(membership.latest(store) - door.added_at) > TOKEN_DAYS * 86400:
        raise Problem(
            f"this token is over {TOKEN_DAYS} days old; get another from `facelatch fleet add-door`"
        )
    with store.change(actor_of(door)) as change:
        store.rows("UPDATE fleet_doors SET public_key = ? WHERE id = ?", key, door.id)
        change.audit("door_joined", reason=door.name)


def actor_of(door: Door) -> str:
    return f"door {door.name}"


def standings(store: Store) -> list[Standing]:
    rows = store.rows(
        f"SELECT {_COLUMNS}, public_key NOT NULL, confirmed, heard FROM fleet_doors ORDER BY name_key"
    )
    return [
        Standing(_door(door), bool(joined), confirmed, heard and msgspec.json.decode(heard, type=Heard))
        for *door, joined, confirmed, heard in rows
    ]


def note_heard(store: Store, door_id: str, heard: Heard) -> None:
    store.rows("UPDATE fleet_doors SET heard = ? WHERE id = ?", msgspec.json.encode(heard).decode(), door_id)


def note_confirmed(store: Store, door_ids: Iterable[str], revision: int) -> None:
    listed = msgspec.json.encode(list(door_ids)).decode()
    store.rows(
        "UPDATE fleet_doors SET confirmed = ? WHERE id IN (SELECT value FROM json_each(?))", revision, listed
    )


def _door(row: list[Any]) -> Door:
    door_id, name, key, added_at, private, enrols, enters, leaves = row
    return Door(door_id, name, key, added_at, bool(private), bool(enrols), enters, leaves)
