"""The event log."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

from msgspec import Struct

from facelatch.door.actions import Record
from facelatch.store.database import Store
from facelatch.times import local_text

PAGE_ROWS = 5000


class Entry(Struct, frozen=True):
    """`person` is a name, and None for a stranger or somebody who has been erased."""

    id: int
    at: float
    event: str
    person: str | None
    reason: str | None
    actor: str | None

    def as_row(self, zone: tzinfo) -> dict[str, Any]:
        """As `log --json` prints it."""
        return {
            "t": round(self.at, 3),
            "time": local_text(self.at, zone),
            "event": self.event,
            "person": self.person,
            "reason": self.reason,
            "actor": self.actor,
        }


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
    """Oldest first. Read a page at a time, so that a slow reader holds up no erasure."""
    while rows := store.rows(
        """SELECT events.id, at, event, name, reason, actor FROM events LEFT JOIN people ON people.id = person
        WHERE events.id > ? ORDER BY events.id LIMIT ?""",
        cursor,
        PAGE_ROWS,
    ):
        yield from (Entry(*row) for row in rows)
        cursor = rows[-1][0]
