"""What a restored database takes over from the one that it replaces: the log, the history and the counters."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields

import msgspec

from facelatch.door.schedule import Schedule
from facelatch.errors import Problem
from facelatch.store import door_memory, entries, history, ledger, people, rules
from facelatch.store.database import Change, Store
from facelatch.store.fleet import orders

# More revisions and log rows than a lost database can have had.
LEAP = 10**9
# Damage also shows as text that is not UTF-8, and as values of the wrong type.
UNREADABLE = (Problem, ValueError, TypeError)
_EVENT_COLUMNS = "id, at, event, person, reason, actor, door, door_row"
_Event = tuple[int, float, str, str | None, str | None, str | None, str | None, int | None]


@dataclass(frozen=True)
class Lineage:
    """`restored` is the revision of the latest restore. A database forks from its past at each."""

    installation: str
    restored: int | None
    revision: int

    @classmethod
    def of(cls, store: Store) -> "Lineage":
        return msgspec.convert({field.name: store.state(field.name) for field in fields(cls)}, cls)

    def continues(self, earlier: "Lineage") -> bool:
        same_line = (self.installation, self.restored) == (earlier.installation, earlier.restored)
        return same_line and self.revision >= earlier.revision


def check_readable(store: Store) -> None:
    """SQLite's own check does not look at values. These are the ones that a restore goes by."""
    people.names(store)
    door_memory.failures(store)
    history.rights_after(store, 0)
    list(history.rules_after(store, 0))
    rules.read_site(store)
    orders.hubs_rules(store)
    for hours in rules.schedules(store).values():
        Schedule.parse(hours)
    ledger.line_of(entries.difference(store, store))


def last_event(store: Store) -> int:
    return store.value("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0


def leap(store: Store, highest_revision: int) -> None:
    """Past every number that may have been used since the backup, so that whoever follows by cursor misses nothing.

    The clock tells two restores of one backup apart.
    """
    floor = int(store.clock.unix() * 1000)
    revision = max(max(store.revision, highest_revision) + LEAP, floor)
    store.set_state("revision", revision)
    store.set_state("restored", revision)
    _raise_counter(store, "events", max(last_event(store) + LEAP, floor))


def copy_log(store: Store, replaced: Store, after: int, *, keep_ids: bool) -> int:
    """Every row after that cursor that can still be read. Returns how many were new."""
    rows = (row if keep_ids else (None, *row[1:]) for row in _readable_events(replaced, after))
    insert = f"INSERT OR IGNORE INTO events ({_EVENT_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    return store.db.conn.executemany(insert, rows).rowcount


def drop_log_after(store: Store, cursor: int) -> None:
    store.rows("DELETE FROM events WHERE id > ?", cursor)


def copy_memory(store: Store, replaced: Store) -> None:
    """Failed tries still count, time does not go back, and no stay's number is given out twice."""
    if failures := replaced.state("failures"):
        store.set_state("failures", failures)
    store.set_state("trusted_until", max(map(door_memory.trusted_until, (store, replaced))))
    for table, highest in replaced.rows("SELECT name, seq FROM sqlite_sequence"):
        _raise_counter(store, table, highest)


def copy_history(change: Change, replaced: Store) -> None:
    """The rights of the replaced database held until now, whatever the backup says."""
    store = change.store
    for table in ("former_rights", "former_rules"):
        store.rows(f"DELETE FROM {table}")
        for row in replaced.stream(f"SELECT * FROM {table} ORDER BY rowid"):
            store.rows(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    store.set_state("history_from", history.known_from(replaced))
    restored = history.rights_after(store, history.FOR_EVER)
    for person, versions in history.rights_after(replaced, history.FOR_EVER).items():
        if versions != restored.get(person):
            rights = msgspec.json.encode(versions[-1][1]).decode()
            store.insert("former_rights", person=person, replaced_at=change.at, rights=rights)
    for _, held in history.rules_after(replaced, history.FOR_EVER):
        store.insert("former_rules", replaced_at=change.at, rules=msgspec.json.encode(held).decode())


def credentials(store: Store) -> set[tuple[str, str | bytes]]:
    """Each card, PIN and enrolment, with its owner."""
    each = "SELECT person, number FROM cards UNION ALL SELECT person, digest FROM pins"
    return set(store.rows(f"{each} UNION ALL SELECT person, id FROM consents"))


def tombstones(replaced: Store) -> Iterator[tuple[str, float]]:
    """As many as can still be read."""
    with suppress(*UNREADABLE):
        for row in replaced.stream("SELECT id, removed_at FROM tombstones"):
            yield msgspec.convert(row, tuple[str, float])


def end_passing_orders(store: Store, *, void_invitations: bool) -> int:
    """A hold-open or an armed button was meant for its own moment. Returns how many invitations were voided."""
    store.set_state("hold_open_until", None)
    store.set_state("clock_set_in_boot", None)
    store.rows("UPDATE invitations SET armed_at = NULL")
    store.rows("DELETE FROM invitations WHERE code_digest IS NULL")
    return len(store.rows("DELETE FROM invitations RETURNING 1")) if void_invitations else 0


def _readable_events(replaced: Store, after: int) -> Iterator[_Event]:
    """Forwards as far as any damage, and then from the far end back to it."""
    select = f"SELECT {_EVENT_COLUMNS} FROM events WHERE id > ? ORDER BY id"
    later: list[_Event] = []
    try:
        for row in replaced.stream(select, after):
            event = msgspec.convert(row, _Event)
            after = event[0]
            yield event
    except UNREADABLE:
        with suppress(*UNREADABLE):
            for row in replaced.stream(f"{select} DESC", after):
                later.append(msgspec.convert(row, _Event))
    yield from reversed(later)


def _raise_counter(store: Store, table: str, highest: int) -> None:
    now = store.value("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", table) or 0
    store.insert("sqlite_sequence", name=table, seq=max(now, highest))
