"""Putting what a database holds into the ledger's terms."""

import json
from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from facelatch.store import ledger
from facelatch.store.digests import Digests
from facelatch.store.ledger import Booking, Entry, Orders, Reach, Rights, Rules

if TYPE_CHECKING:
    from facelatch.store.database import Store


class Revocable(NamedTuple):
    """Rows that must stay gone. The ledger gets a digest of a `secret` key, and any other as it is."""

    table: str
    key: str
    owner: str = "person"
    secret: bool = False
    # Which of its rows count.
    only: str = "TRUE"


class Touched(NamedTuple):
    """A row of `RULES` or `REACH`. Only a mode needs the second part of a key, which is its schedule."""

    table: str
    key: Any
    second: str | None


REVOCABLE = {
    "person": Revocable("people", "id", owner="NULL"),
    "card": Revocable("cards", "number", secret=True),
    "pin": Revocable("pins", "digest", secret=True),
    "consent": Revocable("consents", "id"),
    # The looks that the door learns replace each other daily. What counts is that a person's last one goes.
    "look": Revocable("samples", "person", only="credibility NOT NULL"),
    "invitation": Revocable("invitations", "id"),
    "door": Revocable("fleet_doors", "id", owner="NULL"),
    # It may have been made from somebody who joined after the backup and has been erased since.
    "fit": Revocable("fits", "id", owner="NULL"),
    "feed": Revocable("feeds", "address", owner="NULL", secret=True),
}
# For each table: the two parts of its key, and the columns that matter.
RULES = {
    "schedules": ("name", "NULL", "hours"),
    "groups": ("name", "NULL", "schedule"),
    "modes": ("group_name", "schedule", "mode"),
    "holidays": ("day", "NULL", "day"),
}
REACH = {
    "fleet_person_doors": ("person", "NULL", "doors"),
    "fleet_group_doors": ("group_name", "NULL", "doors"),
    "fleet_doors": ("id", "NULL", "private, enrols, public_key, enters, leaves"),
}
LIMITING_GROUP = "(groups.schedule NOT NULL OR groups.name IN (SELECT group_name FROM fleet_group_doors))"
# The source of a booking that a restore has put in only to keep it closed. Its reference is the ledger's.
CLOSED = ""
# In `state`: the tables of strangers' scores that were measured on site, and may have raised the threshold.
CALIBRATION_KEYS = "calibration *"
_ALL_RULES = (
    "SELECT * FROM schedules ORDER BY name",
    "SELECT * FROM groups WHERE schedule NOT NULL ORDER BY name",
    "SELECT * FROM modes ORDER BY group_name, schedule",
    "SELECT day FROM holidays ORDER BY day",
)


def entry(store: "Store", **news: Any) -> Entry:
    installation, trusted_until = store.state("installation"), store.state("trusted_until") or 0.0
    return Entry(installation, store.revision, store.clock.unix(), trusted_until, ledger.FORMAT, **news)


def row_name(digests: Digests, kind: str, key: Any, owner: str | None) -> str:
    return digests.of(kind, owner, key) if REVOCABLE[kind].secret else key


def held(store: "Store", kind: str) -> dict[str, tuple[Any, str | None]]:
    """The key and owner of each row of this kind, by its name in the ledger."""
    rows, digests = REVOCABLE[kind], Digests(store)
    found = store.rows(f"SELECT {rows.key}, {rows.owner} FROM {rows.table} WHERE {rows.only}")
    return {row_name(digests, kind, key, owner): (key, owner) for key, owner in found}


def rights_of(store: "Store", digests: Digests, person: str | None = None) -> dict[str, Rights]:
    """Of one person, or of everybody."""
    own_groups = "memberships JOIN groups ON groups.name = group_name WHERE person = people.id"
    select = f"""SELECT id, valid_from, valid_until, suspended, enroller, extra_time,
        (SELECT json_group_array(group_name) FROM {own_groups}),
        (SELECT min({LIMITING_GROUP}) FROM {own_groups}),
        (SELECT json_group_array(other) FROM lookalikes WHERE person = people.id)
        FROM people"""
    rows = store.rows(f"{select} WHERE id = ?", person) if person else store.rows(select)
    return {
        holder: Rights(
            valid_from=start,
            valid_until=end,
            suspended=bool(suspended),
            enroller=bool(enroller),
            groups=tuple(sorted(map(digests.of, json.loads(groups)))),
            limited=bool(limited),
            lookalikes=tuple(sorted(json.loads(lookalikes))),
            extra_time=bool(extra_time),
        )
        for holder, start, end, suspended, enroller, extra_time, groups, limited, lookalikes in rows
    }


def orders_of(store: "Store", digests: Digests) -> Orders:
    opening = store.rows("SELECT group_name, hours FROM opening JOIN schedules ON name = schedule")
    rules = [store.rows(select) for select in _ALL_RULES]
    return Orders(
        bool(store.state("lockdown")), digests.of(json.dumps(opening)), digests.of(json.dumps(rules))
    )


def rules_of(store: "Store", digests: Digests, touched: Iterable[Touched]) -> Rules | None:
    def hidden(name: str | None) -> str | None:
        return name and digests.of(name)

    rules = Rules()
    for row in (row for row in touched if row.table in RULES):
        (value,) = _present(store, row) or (None,)
        if row.table == "schedules":
            rules.schedules[digests.of(row.key)] = value
        elif row.table == "groups":
            rules.groups[digests.of(row.key)] = hidden(value)
        elif row.table == "modes":
            rules.modes.append((hidden(row.key), hidden(row.second), value))
        else:
            rules.holidays[date.fromisoformat(row.key)] = bool(value)
    return None if rules == Rules() else rules


def reach_of(store: "Store", digests: Digests, touched: Iterable[Touched]) -> Reach | None:
    reach = Reach()
    for row in (row for row in touched if row.table in REACH):
        values = _present(store, row)
        if row.table == "fleet_person_doors":
            reach.people[row.key] = values and json.loads(values[0])
        elif row.table == "fleet_group_doors":
            reach.groups[digests.of(row.key)] = values and json.loads(values[0])
        elif values:
            reach.doors[row.key], reach.zones[row.key] = values[:3], values[3:]
    return None if reach == Reach() else reach


def calibrations(store: "Store") -> dict[str, str]:
    return dict(store.rows("SELECT key, value FROM state WHERE key GLOB ?", CALIBRATION_KEYS))


def closed_bookings(store: "Store", digests: Digests, stays: list[int] | None = None) -> tuple[Booking, ...]:
    """What a feed may still list, of these stays or of any: closed bookings, and the removed guests of the others."""
    rows = store.rows(
        """SELECT reference, source, room, arrives, leaves,
            EXISTS (SELECT 1 FROM stays WHERE number = stay AND state != 'checked out'),
            (SELECT json_group_array(key) FROM json_each(party) WHERE value NOT IN (SELECT id FROM people))
        FROM bookings WHERE leaves > ?1 AND (?2 = 'null' OR stay IN (SELECT value FROM json_each(?2)))""",
        store.clock.unix(),
        json.dumps(stays),
    )
    closed = []
    for reference, source, room, arrives, leaves, is_open, removed_names in rows:
        if is_open:
            references = [digests.of(reference, name) for name in json.loads(removed_names)]
        else:
            references = [reference if source == CLOSED else digests.of(reference)]
        closed += [Booking(each, CLOSED, room, arrives, leaves) for each in references]
    return tuple(closed)


def difference(restored: "Store", live: "Store", *, overlooking: Iterable[Touched] = ()) -> Entry:
    """What `live`, a later state of the same database, has taken away or changed."""
    digests = Digests(live)
    before, now = rights_of(restored, digests), rights_of(live, digests)
    removed = {}
    for kind in REVOCABLE:
        still_held = held(live, kind)
        if gone := [name for name in held(restored, kind) if name not in still_held]:
            removed[kind] = gone
    touched = set()
    for table, columns in (RULES | REACH).items():
        select = f"SELECT {', '.join(columns)} FROM {table}"
        touched |= {Touched(table, *row[:2]) for row in {*restored.rows(select)} ^ {*live.rows(select)}}
    touched.difference_update(overlooking)
    return entry(
        live,
        removed=removed,
        rights={person: rights for person, rights in now.items() if rights != before.get(person, rights)},
        orders=orders_of(live, digests),
        rules=rules_of(live, digests, touched),
        reach=reach_of(live, digests, touched),
        bookings=closed_bookings(live, digests),
        calibrations=dict(calibrations(live).items() - calibrations(restored).items()),
    )


def _present(store: "Store", row: Touched) -> Any:
    """Its columns that matter, or None if it has gone."""
    key, second, columns = (RULES | REACH)[row.table]
    select = f"SELECT {columns} FROM {row.table} WHERE {key} IS ? AND {second} IS ?"
    return next(iter(store.rows(select, row.key, row.second)), None)
