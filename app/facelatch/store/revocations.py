"""Noticing what a transaction takes away, for the ledger.

Triggers do the noticing, so no code that deletes a row can forget to say so, and adding people costs nothing.
They are temporary: they belong to one connection, and what they note stays in memory.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from facelatch.config_strictness import STRICTER
from facelatch.store import entries
from facelatch.store.digests import Digests
from facelatch.store.entries import CALIBRATION_KEYS, REACH, REVOCABLE, RULES, Revocable, Touched
from facelatch.store.ledger import Entry, Rights

if TYPE_CHECKING:
    from facelatch.store.database import Store


def watch(store: "Store") -> None:
    """Call inside a transaction. If that is undone, the triggers go with it."""
    if _is_watched(store):
        return
    store.rows("CREATE TEMP TABLE noticed (kind, key, owner)")
    for number, (when, values) in enumerate(_triggers()):
        store.rows(f"CREATE TEMP TRIGGER notice_{number} {when} BEGIN INSERT INTO noticed {values}; END")


def overlook(store: "Store", kind: str, key: str | None = None) -> None:
    """Keep out of the ledger what the open change has taken away, where its hub may give that back."""
    for each in (kind, *RULES) if kind == "orders" else (kind,):
        store.rows("DELETE FROM noticed WHERE kind = ? AND key IS coalesce(?, key)", each, key)


def take_noticed(store: "Store") -> Entry | None:
    """What the open transaction has taken away, if anything."""
    noticed = store.rows("DELETE FROM noticed RETURNING *") if _is_watched(store) else ()
    if not noticed:
        return None
    digests, new_orders = Digests(store), False
    removed: dict[str, list[str]] = {}
    rights: dict[str, Rights] = {}
    stays, touched, settings, calibrations = [], [], {}, {}
    for kind, key, owner in dict.fromkeys(noticed):
        new_orders |= kind == "orders" or kind in RULES
        if kind in RULES or kind in REACH:
            touched.append(Touched(kind, key, owner))
        elif kind == "stay":
            stays.append(key)
        elif kind == "setting":
            name, _, settings[name] = key.partition(" = ")
        elif kind == "calibration":
            calibrations[key] = store.state(key)
        elif kind == "rights":
            rights |= entries.rights_of(store, digests, key)
        elif kind in REVOCABLE and _is_news(store, REVOCABLE[kind], key, owner):
            removed.setdefault(kind, []).append(entries.row_name(digests, kind, key, owner))
    news = {
        "removed": removed,
        "rights": rights,
        "orders": entries.orders_of(store, digests) if new_orders else None,
        "rules": entries.rules_of(store, digests, touched),
        "reach": entries.reach_of(store, digests, touched),
        "bookings": entries.closed_bookings(store, digests, stays) if stays else (),
        "calibrations": calibrations,
        # The others may name a host or a person.
        "settings": {name: value for name, value in settings.items() if name in STRICTER},
    }
    return entries.entry(store, **news) if any(news.values()) else None


def _is_watched(store: "Store") -> bool:
    return bool(store.rows("SELECT 1 FROM sqlite_temp_master WHERE name = 'noticed'"))


def _is_news(store: "Store", rows: Revocable, key: Any, owner: str | None) -> bool:
    """Not if the row was put back, or went with its owner."""
    if owner and not store.rows("SELECT 1 FROM people WHERE id = ?", owner):
        return False
    return not store.rows(
        f"SELECT 1 FROM {rows.table} WHERE {rows.key} = ? AND {rows.owner} IS ? AND {rows.only}", key, owner
    )


def _triggers() -> Iterator[tuple[str, str]]:
    """When each fires, and what it notes."""

    def noting(kind: str, key: str = "NULL", owner: str = "NULL") -> str:
        return f"VALUES ('{kind}', {key}, {owner})"

    for kind, rows in REVOCABLE.items():
        row = f"SELECT '{kind}', {rows.key}, {rows.owner} FROM {rows.table} WHERE rowid = old.rowid AND {rows.only}"
        yield f"BEFORE DELETE ON main.{rows.table}", row
        if rows.secret:
            yield f"BEFORE UPDATE ON main.{rows.table}", row
    rights = "valid_from, valid_until, suspended, enroller, extra_time"
    yield f"AFTER UPDATE OF {rights} ON main.people", noting("rights", "old.id")
    yield "AFTER DELETE ON main.memberships", noting("rights", "old.person")
    yield "AFTER INSERT ON main.state WHEN new.key IN ('lockdown', 'clock_ruling')", noting("orders")
    yield (
        f"AFTER INSERT ON main.state WHEN new.key GLOB '{CALIBRATION_KEYS}'",
        noting("calibration", "new.key"),
    )
    yield "AFTER DELETE ON main.guests", noting("stay", "old.stay")
    yield "AFTER UPDATE OF state ON main.stays WHEN new.state = 'checked out'", noting("stay", "old.number")
    own_setting = "new.event = 'config_changed' AND new.door IS NULL"
    yield f"AFTER INSERT ON main.events WHEN {own_setting}", noting("setting", "new.reason")
    # A group with no hours and a new door are additions, and a door's standing changes beside its log's cursor.
    yield "AFTER INSERT ON main.groups WHEN new.schedule NOT NULL", noting("groups", "new.name")
    yield "AFTER UPDATE ON main.groups", noting("groups", "new.name")
    yield f"AFTER UPDATE OF {REACH['fleet_doors'][2]} ON main.fleet_doors", noting("fleet_doors", "old.id")
    for action, side in (("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")):
        yield f"AFTER {action} ON main.lookalikes", noting("rights", f"{side}.person")
        yield f"AFTER {action} ON main.opening", noting("orders")
        yield f"AFTER {action} ON main.modes", noting("modes", f"{side}.group_name", f"{side}.schedule")
        for table in ("schedules", "holidays", "fleet_person_doors", "fleet_group_doors"):
            yield f"AFTER {action} ON main.{table}", noting(table, f"{side}.{(RULES | REACH)[table][0]}")
