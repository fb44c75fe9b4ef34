"""A door's events on their way into the hub's log, where each stands exactly once.

The hub keeps a mark for each door, and moves it in the transaction that stores the rows. It takes only the
batch that follows that mark, so a batch that is repeated, early or late is dropped, and the door sends again.
"""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from facelatch.store import log, people
from facelatch.store.database import Store
from facelatch.store.fleet import access, presence
from facelatch.store.fleet.doors import Door
from facelatch.store.fleet.membership import HUB
from facelatch.text import printable

BATCH_ROWS = 200
MAX_CHARACTERS = 500
# The last second of the year 8999. A later time could not be printed.
LATEST_UNIX = 221_845_391_999.0

_RowId = Annotated[int, Meta(ge=0, le=2**62)]
_Unix = Annotated[float, Meta(ge=0, le=LATEST_UNIX)]


class Mark(Struct, frozen=True, array_like=True):
    """A row of a door's log. Its time tells it from another that got the same ID after a card was cloned back."""

    row: _RowId = 0
    at: _Unix = 0.0


class Row(Struct, frozen=True, array_like=True):
    id: _RowId
    at: _Unix
    event: str
    person: str | None
    reason: str | None
    actor: str | None


class Batch(Struct, frozen=True):
    follows: Mark
    rows: Annotated[tuple[Row, ...], Meta(min_length=1, max_length=BATCH_ROWS)]

    @property
    def mark(self) -> Mark:
        return Mark(self.rows[-1].id, self.rows[-1].at)


# What the hub itself ordered is in its log already.
_TO_SEND = f"FROM events WHERE id > ? AND actor IS NOT '{HUB}'"
_TIME = f"min(max(at, 0.0), {LATEST_UNIX})"


def rows_after(store: Store, row: int) -> tuple[Row, ...]:
    columns = f"id, {_TIME}, event, person, substr(reason, 1, {MAX_CHARACTERS}), actor"
    return tuple(
        Row(*found)
        for found in store.rows(f"SELECT {columns} {_TO_SEND} ORDER BY id LIMIT ?", row, BATCH_ROWS)
    )


def count_after(store: Store, row: int) -> int:
    return store.value(f"SELECT count(*) {_TO_SEND}", row)


def last_row(store: Store) -> int:
    return store.value("SELECT max(id) FROM events") or 0


def resume_after(store: Store, mark: Mark) -> int:
    """On a door. If the hub's mark is not of this log, all of it is sent, and the hub skips what it has."""
    at = store.value(f"SELECT {_TIME} FROM events WHERE id = ?", mark.row)
    trimmed = mark.row < (store.value("SELECT min(id) FROM events") or 0)
    return mark.row if at == mark.at or trimmed else 0


def confirmed(store: Store) -> Mark:
    """On a door: the hub's mark, as last heard."""
    return msgspec.json.decode(store.state("fleet_log_mark") or "[]", type=Mark)


def note_confirmed(store: Store, mark: Mark) -> None:
    store.set_state("fleet_log_mark", msgspec.json.encode(mark).decode())


def mark_of(store: Store, door_id: str) -> Mark | None:
    """On a hub. None for a door that has been removed."""
    rows = store.rows("SELECT log_row, log_at FROM fleet_doors WHERE id = ?", door_id)
    return Mark(*rows[0]) if rows else None


def take(store: Store, door: Door, batch: Batch, clock_ahead_s: float) -> bool:
    """On a hub. The door's name comes from the key that sealed the batch, never from the batch."""
    with store.writing():
        if batch.follows != mark_of(store, door.id):
            return False
        for row in batch.rows:
            texts = (
                text and printable(text)[:MAX_CHARACTERS]
                for text in (row.event, row.person, row.reason, row.actor)
            )
            new = store.rows(
                """INSERT OR IGNORE INTO events (door, door_row, at, event, person, reason, actor)
                VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING 1""",
                *(door.name, row.id, row.at, *texts),
            )
            if new and row.event in log.ENTRIES and (door.enters or door.leaves):
                _note_passage(store, door, row, min(row.at - clock_ahead_s, store.clock.unix()))
        mark = batch.mark
        store.rows("UPDATE fleet_doors SET log_row = ?, log_at = ? WHERE id = ?", mark.row, mark.at, door.id)
    return True


def _note_passage(store: Store, door: Door, row: Row, at: float) -> None:
    if row.event != "granted":
        # A building's panel had the last word. Where in doubt, they are outside.
        door = msgspec.structs.replace(door, enters=None)
    person = people.get(store, row.person) if row.person else None
    if person and access.groups_at(store, door, person.id, person.details.groups) is not None:
        presence.note_passage(store, door, person.id, at)
