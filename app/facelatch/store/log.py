"""The event log."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from msgspec import Struct

from facelatch.door.actions import Record
from facelatch.store.database import Store
from facelatch.store.fleet.doors import OWN_DOOR
from facelatch.times import local_text

# As an OSDP reader, the door leaves the last word to the building's panel.
ENTRIES = ("granted", "handed_over")
PAGE_ROWS = 5000
NO_END = 2**63 - 1
_SELECT = "SELECT events.id, at, event, name, reason, actor, door FROM events LEFT JOIN people ON people.id = person"

# The time, the event, the person's ID, the reason and the door.
Happening = tuple[float, str, str | None, str | None, str | None]


class Entry(Struct, frozen=True):
    """`person` is a name, and None for a stranger or somebody who has been erased.

    `door` is set only on a hub, for a row that one of its doors sent.
    """

    id: int
    at: float
    event: str
    person: str | None
    reason: str | None
    actor: str | None
    door: str | None = None

    def as_row(self, zone: tzinfo) -> dict[str, Any]:
        """As `log --json` prints it."""
        return {
            "t": round(self.at, 3),
            "time": local_text(self.at, zone),
            "event": self.event,
            "person": self.person,
            "reason": self.reason,
            "actor": self.actor,
        } | ({"door": self.door} if self.door else {})


class Filter(Struct, frozen=True):
    """Every part that is given must match. `person` is an ID, `reason` any part of one, and `until` is excluded."""

    person: str | None = None
    events: tuple[str, ...] = ()
    reason: str | None = None
    actor: str | None = None
    since: float | None = None
    until: float | None = None
    door: str | None = None

    def as_sql(self) -> tuple[str, list[Any]]:
        pattern = self.reason and "%{}%".format(re.sub(r"[%_\\]", r"\\\g<0>", self.reason))
        parts = {
            "person = ?": self.person,
            "actor = ?": self.actor,
            f"coalesce(door, '{OWN_DOOR}') = ? COLLATE NOCASE": self.door,
            "at >= ?": self.since,
            "at < ?": self.until,
            r"reason LIKE ? ESCAPE '\'": pattern,
        }
        given = {sql: value for sql, value in parts.items() if value is not None}
        kinds = [f"event IN ({', '.join('?' * len(self.events))})"] if self.events else []
        return " AND ".join([*kinds, *given]) or "TRUE", [*self.events, *given.values()]


def append(store: Store, records: Sequence[tuple[float, Record]]) -> None:
    with store.writing():
        for at, record in records:
            store.insert(
                "events",
                at=at,
                event=record.event,
                person=record.person,
                reason=record.reason,
                actor=record.actor,
            )


def cursor_before_last(store: Store, rows: int) -> int:
    """The cursor after which the last `rows` entries lie."""
    return store.value("SELECT id FROM events ORDER BY id DESC LIMIT 1 OFFSET ?", rows) or 0


def cursor_before_time(store: Store, unix: float) -> int:
    return store.value("SELECT id FROM events WHERE at < ? ORDER BY id DESC LIMIT 1", unix) or 0


def after(store: Store, cursor: int) -> Iterator[Entry]:
    return matching(store, Filter(), cursor)


def matching(store: Store, wanted: Filter, cursor: int = 0, up_to: int = NO_END) -> Iterator[Entry]:
    """Oldest first. Read a page at a time, so that a slow reader holds up no erasure."""
    condition, values = wanted.as_sql()
    query = f"{_SELECT} WHERE {condition} AND events.id > ? AND events.id <= ? ORDER BY events.id LIMIT ?"
    while True:
        rows = store.rows(query, *values, cursor, up_to, PAGE_ROWS)
        yield from (Entry(*row) for row in rows)
        if len(rows) < PAGE_ROWS:
            return
        cursor = rows[-1][0]


def last_matching(
    store: Store, wanted: Filter, rows: int, up_to: int = NO_END
) -> tuple[Iterator[Entry], bool]:
    """Oldest first, and whether there are earlier ones. The log is searched only once, from its end."""
    condition, values = wanted.as_sql()
    query = f"SELECT id FROM events WHERE {condition} AND id <= ? ORDER BY id DESC LIMIT ?"
    ids = [found for (found,) in store.rows(query, *values, up_to, rows + 1)]
    return _with_ids(store, ids[:rows][::-1]), len(ids) > rows


def about(store: Store, person: str) -> Iterator[Entry]:
    return matching(store, Filter(person))


def latest(store: Store, person: str, events: Sequence[str]) -> Entry | None:
    return next(last_matching(store, Filter(person, tuple(events)), 1)[0], None)


def around(store: Store, person: str, start: float, end: float) -> list[Entry]:
    """Their own rows, and what may have been about them: nameless refusals, and faults."""
    concerns = "person = ? OR event = 'fault' OR (event = 'denied' AND person IS NULL)"
    query = f"{_SELECT} WHERE at BETWEEN ? AND ? AND ({concerns}) ORDER BY events.id"
    return [Entry(*row) for row in store.rows(query, start, end, person)]


def happenings(store: Store, wanted: Filter) -> Iterator[Happening]:
    """For counting: much quicker than `matching`, but it holds up erasures until it has been read."""
    condition, values = wanted.as_sql()
    return store.stream(
        f"SELECT at, event, person, reason, door FROM events WHERE {condition} ORDER BY id", *values
    )


def first_time(store: Store) -> float | None:
    return store.value("SELECT at FROM events ORDER BY id LIMIT 1")


def kinds(store: Store) -> set[str]:
    """Of the latest events."""
    latest = "SELECT event FROM events ORDER BY id DESC LIMIT ?"
    return {event for (event,) in store.rows(f"SELECT DISTINCT event FROM ({latest})", 10 * PAGE_ROWS)}


def _with_ids(store: Store, ids: list[int]) -> Iterator[Entry]:
    query = f"{_SELECT} WHERE events.id IN (SELECT value FROM json_each(?)) ORDER BY events.id"
    for start in range(0, len(ids), PAGE_ROWS):
        yield from (Entry(*row) for row in store.rows(query, json.dumps(ids[start : start + PAGE_ROWS])))
