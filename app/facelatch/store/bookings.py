"""What each source last said of each booking. Comparing with it tells the source's changes from the desk's."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from facelatch.store.database import Store
from facelatch.store.digests import Digests
from facelatch.store.entries import CLOSED
from facelatch.text import search_key


class Seen(Struct, frozen=True):
    """`party` maps the digest of each booked name to the person made for it, who may since have been removed."""

    id: int | None
    reference: str
    source: str
    stay: int
    room: str
    arrives: float
    leaves: float
    party: dict[str, str]


class Closed:
    """Bookings and single guests that the desk had closed, and of which a restored backup knew nothing."""

    def __init__(self, store: Store) -> None:
        self._digests = Digests(store)
        self._by_reference: dict[str, list[Seen]] = {}
        for seen in _where(store, "source = ?", CLOSED):
            self._by_reference.setdefault(seen.reference, []).append(seen)

    def under(self, reference: str, *guest: str) -> list[Seen]:
        return self._by_reference.get(self._digests.of(reference, *guest), []) if self._by_reference else []


def digester(store: Store) -> Callable[[str], str]:
    """A digest recognises a removed guest in a later import, without keeping their name."""
    key = store.state("installation").encode()
    return lambda text: hashlib.blake2b(search_key(text).encode(), key=key, digest_size=12).hexdigest()


def with_reference(store: Store, reference: str) -> list[Seen]:
    return _where(store, "reference = ?", reference)


def unfinished(store: Store, source: str, unix: float) -> list[Seen]:
    return _where(store, "source = ? AND leaves > ?", source, unix)


def put(store: Store, seen: Seen) -> int:
    return store.value(
        "INSERT OR REPLACE INTO bookings VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        *(seen.id, seen.reference, seen.source, seen.stay, seen.room, seen.arrives, seen.leaves),
        json.dumps(seen.party),
    )


def _where(store: Store, condition: str, *values: Any) -> list[Seen]:
    rows = store.rows(f"SELECT * FROM bookings WHERE {condition}", *values)
    return [Seen(*columns, json.loads(party)) for *columns, party in rows]  # type: ignore[call-arg]
