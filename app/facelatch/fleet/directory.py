"""What each door should hold, kept in the hub's memory as digests. It is rebuilt from the database at each start."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from facelatch.fleet import shelves
from facelatch.fleet.shelves import Shelves, digest_of, shelf_of
from facelatch.store import people
from facelatch.store.database import Store
from facelatch.store.fleet import access, doors, invitations, membership, orders, presence, records
from facelatch.store.fleet.access import Layout, Names
from facelatch.store.fleet.doors import Door
from facelatch.store.fleet.membership import DOORS, INVITATIONS, TOPICS
from facelatch.store.fleet.orders import Orders
from facelatch.store.fleet.replica import Absence, Grant, Parcel

# About 100 kB, which a slow line carries within the server's `write_deadline`. A door that differs by more asks again.
MAX_LISTED = 2_000


class _Audience(NamedTuple):
    """All that decides which doors hold a person, and how. Most people share theirs with many others."""

    groups: Names
    own_doors: Names | None
    zones: Names


class _View(NamedTuple):
    """What one door is told of a person that another might not be."""

    groups: Names
    own: bool
    inside: bool


class _Reach(NamedTuple):
    """By door ID, both ways round."""

    view_at: dict[str, _View]
    doors_with: dict[_View, list[str]]


class _Entry(NamedTuple):
    digest: int
    audience: _Audience
    enrolments: tuple[str, ...]


class Directory:
    """`stirred` gathers the doors that a refresh has left behind, and `erased` the enrolments that have gone."""

    def __init__(self, store: Store, offline_s: float) -> None:
        self._store, self.offline_s = store, offline_s
        self.doors: dict[str, Door] = {}
        self.exits: dict[str, list[str]] = {}
        self.revision = 0
        self.stirred: set[str] = set()
        self.erased: set[str] = set()
        self._serial: int | None = None
        self._entries: list[dict[str, _Entry]] = [{} for _ in range(shelves.COUNT)]
        self._shelves: dict[str, Shelves] = {}
        self._reaches: dict[_Audience, _Reach] = {}
        self._orders: dict[str, tuple[Orders, int]] = {}
        self._layout = Layout((), {})
        self._by_key: dict[str, Door] = {}

    def refresh(self) -> None:
        store = self._store
        with store.reading():
            touched = membership.touched_since(store, self._serial or 0)
            subjects = {*TOPICS, *people.names(store)} if self._serial is None else set(touched)
            if DOORS in subjects:
                self._read_doors()
            for person in subjects.difference(TOPICS):
                if self._read_person(person):
                    subjects.add(INVITATIONS)
            if subjects.intersection(TOPICS):
                self._read_orders()
            self._serial, self.revision = max(touched.values(), default=self._serial or 0), store.revision

    def set_offline_age(self, offline_s: float) -> None:
        if offline_s != self.offline_s:
            self.offline_s = offline_s
            with self._store.reading():
                self.refresh()
                self._read_orders()

    def orders_digest(self, door: str) -> int:
        return self._orders[door][1]

    def listings(self, door: str, packed: bytes) -> dict[int, dict[str, int]]:
        listings, listed = {}, 0
        for shelf in self._shelves[door].differing(packed):
            listings[shelf] = dict(self._listed(door, shelf))
            if (listed := listed + len(listings[shelf])) >= MAX_LISTED:
                break
        return listings

    def holds(self, door: str, person: str) -> bool:
        entry = self._entries[shelf_of(person)].get(person)
        return entry is not None and door in self._reach(entry.audience).view_at

    def parcel(self, door: str, asked: Iterable[str], orders_digest: int) -> Parcel:
        """Call it in the same transaction as `refresh`, so that each record is the one that was digested."""
        grants, absent = [], {}
        for person in asked:
            if self.holds(door, person):
                grants.append(self._grant(door, person))
            else:
                absent[person] = self._absence(person)
        own_orders, digest = self._orders[door]
        changed = own_orders if digest != orders_digest else None
        return Parcel(tuple(grants), absent, changed, digest, membership.latest(self._store))

    def _grant(self, door: str, person: str) -> Grant:
        entry, record = self._entries[shelf_of(person)][person], records.read(self._store, person)
        assert record is not None
        view = self._reach(entry.audience).view_at[door]
        seen = replace(record, details=replace(record.details, groups=view.groups))
        undone_at = records.updates_undone_at(self._store, person)
        return Grant(seen, digest_of((entry.digest, view)), view.own, view.inside, undone_at)

    def _absence(self, person: str) -> Absence:
        if person in self._entries[shelf_of(person)]:
            return "elsewhere"
        return "removed" if people.was_removed(self._store, person) else "unknown"

    def _listed(self, door: str, shelf: int) -> Iterator[tuple[str, int]]:
        for person, entry in self._entries[shelf].items():
            if view := self._reach(entry.audience).view_at.get(door):
                yield person, digest_of((entry.digest, view))

    def _read_doors(self) -> None:
        every = doors.every(self._store)
        self._layout = Layout.of(self._store, every)
        self.doors, self._by_key = {door.id: door for door in every}, {door.key: door for door in every}
        self.exits = {}
        for door in every:
            if door.leaves:
                self.exits.setdefault(door.leaves, []).append(door.id)
        before, self._shelves, self._reaches = self._shelves, {door.id: Shelves() for door in every}, {}
        for shelf, entries in enumerate(self._entries):
            for entry in entries.values():
                self._toggle(shelf, entry)
        self.stirred |= {
            door
            for door, now in self._shelves.items()
            if door not in before or before[door].digests != now.digests
        }

    def _read_person(self, person: str) -> bool:
        """True if they have an invitation, and it may now be for other doors."""
        store, shelf, new = self._store, shelf_of(person), None
        if record := records.read(store, person):
            audience = _Audience(
                record.details.groups, access.own_doors(store, person), presence.zones_of(store, person)
            )
            digest = digest_of((record, records.updates_undone_at(store, person)))
            new = _Entry(digest, audience, tuple(enrolment.id for enrolment in record.enrolments))
        old = self._entries[shelf].pop(person, None)
        if new:
            self._entries[shelf][person] = new
        if new != old:
            had, have = (self._toggle(shelf, entry) if entry else {} for entry in (old, new))
            # A passage through one zone is no news to the doors of another.
            only_moved = old and new and old.digest == new.digest
            self.stirred.update(
                door for door in had.keys() | have.keys() if not only_moved or had.get(door) != have.get(door)
            )
            self.erased.update(set(old.enrolments if old else ()).difference(new.enrolments if new else ()))
        return bool(old and new and old.audience != new.audience and invitations.any_for(store, person))

    def _read_orders(self) -> None:
        rules = orders.read_rules(self._store)
        invited, rules_digest = invitations.by_door(self._store, self._layout), digest_of(rules)
        before, self._orders = self._orders, {}
        for door in self.doors.values():
            own = (tuple(invited.get(door.key, ())), self.offline_s, door.enrols)
            self._orders[door.id] = Orders(rules, *own), digest_of((rules_digest, own))
            if door.id not in before or before[door.id][1] != self.orders_digest(door.id):
                self.stirred.add(door.id)

    def _toggle(self, shelf: int, entry: _Entry) -> dict[str, _View]:
        reach = self._reach(entry.audience)
        for view, holders in reach.doors_with.items():
            digest = digest_of((entry.digest, view))
            for door in holders:
                self._shelves[door].digests[shelf] ^= digest
        return reach.view_at

    def _reach(self, audience: _Audience) -> _Reach:
        if audience not in self._reaches:
            reach = self._reaches[audience] = _Reach({}, {})
            for key, groups in self._layout.reach(audience.groups, audience.own_doors).items():
                if door := self._by_key.get(key):
                    view = _View(groups, audience.own_doors == (key,), door.enters in audience.zones)
                    reach.view_at[door.id] = view
                    reach.doors_with.setdefault(view, []).append(door.id)
        return self._reaches[audience]
