"""Whether this home is a hub, one of a hub's doors, or neither, and what has been touched in it."""

from typing import Literal

from facelatch.errors import Problem
from facelatch.store import door_memory
from facelatch.store.database import Store

Role = Literal["hub", "door"]
# The actor of a hub's changes in a door's log. No Unix user's name has a space.
HUB = "the hub"
# What triggers note in `fleet_changes`, besides people's IDs.
DOORS, RULES, LOCKDOWN, INVITATIONS = TOPICS = ("doors", "rules", "lockdown", "invitations")
SALT_BYTES = 16


def role(store: Store) -> Role | None:
    return store.state("fleet_role")


def refuse_door(store: Store) -> None:
    if role(store) == "door":
        raise Problem("this home is one of a hub's doors; run that on the hub")


def become_hub(store: Store) -> None:
    refuse_door(store)
    if role(store) is None:
        store.set_state("fleet_role", "hub")


def require_hub(store: Store) -> None:
    if role(store) != "hub":
        raise Problem("this home is not a hub; run that where `facelatch fleet serve` runs")


def latest(store: Store) -> float:
    """The time by which things expire. A clock that is stale, or set back, does not take it along."""
    return max(store.clock.unix(), door_memory.trusted_until(store))


def touched_since(store: Store, serial: int = 0) -> dict[str, int]:
    """People's IDs and topics, each with the serial number of its latest change."""
    return dict(store.rows("SELECT subject, serial FROM fleet_changes WHERE serial > ?", serial))


def data_version(store: Store) -> int:
    """Differs after any other connection has written."""
    return store.value("PRAGMA data_version")


def pin_salts(store: Store) -> list[bytes]:
    """New PINs get the first. The others are for PINs that a door had before it joined."""
    salts = store.state("pin_salts") or store.state("pin_salt")
    return [salts[start : start + SALT_BYTES] for start in range(0, len(salts), SALT_BYTES)]


def adopt_pin_salt(store: Store, salt: bytes) -> None:
    in_use = store.rows("SELECT 1 FROM pins UNION SELECT 1 FROM invitations WHERE code_digest NOT NULL")
    store.set_state("pin_salts", b"".join(dict.fromkeys([salt, *(pin_salts(store) if in_use else ())])))


def rows_written(store: Store) -> int:
    """By this connection."""
    return store.value("SELECT total_changes()")
