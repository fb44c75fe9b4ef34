"""Taking away again, in a restored database, what was taken away after its backup."""

import fnmatch
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

from msgspec.structs import asdict

from facelatch.store import (
    credentials,
    door_memory,
    entries,
    faces,
    feeds,
    fits,
    people,
    rules,
    stricter_rules,
)
from facelatch.store.database import Change, Store
from facelatch.store.digests import Digests
from facelatch.store.fleet import access, doors
from facelatch.store.ledger import Booking, Entry, Orders, Reach
from facelatch.store.stricter_rights import Narrower
from facelatch.store.stricter_rules import Names

# A stay number that is never given out.
NO_STAY = 0

_Dated = Sequence[tuple[Change, Entry]]


@dataclass
class Reapplied:
    """`removed` counts rows by kind. `set_aside` are people moved to a group whose limits nothing records."""

    removed: Counter[str] = field(default_factory=Counter)
    narrowed: int = 0
    marked: int = 0
    set_aside: list[str] = field(default_factory=list)
    renamed_groups: list[str] = field(default_factory=list)
    opening_ended: bool = False
    rules_differed: bool = False
    rules_kept: bool = False


def reapply(change: Change, later: Iterable[Entry], replaced: Store | None = None) -> Reapplied:
    """Each is applied as of its own time, so that the history of rights comes out true.

    `replaced` is another state of the database, if there is one. It may know the names of newer groups.
    """
    store, done = change.store, Reapplied()
    ordered = [
        (replace(change, at=min(entry.at, change.at)), entry)
        for entry in sorted(later, key=lambda entry: entry.revision)
    ]
    name = Names(store, replaced)
    _follow_rules(ordered, name, done)
    for then, entry in ordered:
        if entry.reach:
            _follow_reach(then, entry.reach, name)
        for key in fnmatch.filter(entry.calibrations, entries.CALIBRATION_KEYS):
            store.set_state(key, entry.calibrations[key])
    _follow_rights(store, ordered, name, done)
    done.renamed_groups = sorted(group for group in name.made_up if rules.has_group(store, group))
    _follow_removals(store, ordered, done)
    _close(store, [booking for _, entry in ordered for booking in entry.bookings])
    if ordered:
        store.set_state("trusted_until", max(door_memory.trusted_until(store), ordered[-1][1].trusted_until))
    return done


def remove_people(change: Change, removed: Iterable[str], done: Reapplied) -> None:
    """One whom the backup never had still gets a tombstone, which a fleet must not lose."""
    for person in removed:
        if held := people.get(change.store, person):
            people.remove(change, held)
            done.removed["person"] += 1
        change.store.rows(
            "INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", person, change.at, change.revision
        )


def _follow_rules(ordered: _Dated, name: Names, done: Reapplied) -> None:
    """A line with rules has orders too, and only the last orders count."""
    for change, left in [(then, entry.orders) for then, entry in ordered if entry.orders][-1:]:
        done.rules_differed = left.rules != _orders(change.store).rules
        done.rules_kept = stricter_rules.keep(
            change, [entry.rules for _, entry in ordered if entry.rules], name
        )
        restored = _orders(change.store)
        if left.lockdown and not restored.lockdown:
            rules.set_lockdown(change, True)
        if left.opening != restored.opening and rules.opening_order(change.store):
            rules.set_opening(change, None)
            done.opening_ended = True


def _orders(store: Store) -> Orders:
    return entries.orders_of(store, Digests(store))


def _follow_reach(change: Change, reach: Reach, name: Names) -> None:
    """On a hub, these are set just as they were left."""
    store = change.store
    for person, listed in reach.people.items():
        if people.name_of(store, person):
            access.set_own_doors(change, person, None if listed is None else tuple(listed))
    for group, listed in reach.groups.items():
        if listed is not None or rules.has_group(store, name(group)):
            rules.ensure_group(change, name(group))
            access.set_group_doors(change, name(group), (doors.ALL,) if listed is None else tuple(listed))
    for door, standing in reach.doors.items():
        store.rows(
            "UPDATE fleet_doors SET private = ?, enrols = ?, public_key = ? WHERE id = ?", *standing, door
        )
    for door, zones in reach.zones.items():
        store.rows("UPDATE fleet_doors SET enters = ?, leaves = ? WHERE id = ?", *zones, door)


def _follow_rights(store: Store, ordered: _Dated, name: Names, done: Reapplied) -> None:
    """Only the last word counts: a suspension may have been lifted since."""
    recorded = (part.groups for _, entry in ordered for part in (entry.rules, entry.reach) if part)
    narrower = Narrower(store, name, chain.from_iterable(recorded))
    last_rights = {person: (then, left) for then, entry in ordered for person, left in entry.rights.items()}
    for person, (then, left) in last_rights.items():
        if held := people.get(store, person):
            narrower.narrow(then, held, left)
    done.narrowed, done.marked, done.set_aside = narrower.narrowed, narrower.marked, narrower.set_aside


def _follow_removals(store: Store, ordered: _Dated, done: Reapplied) -> None:
    for then, entry in ordered:
        remove_people(then, entry.removed.get("person", ()), done)
    # After the people, so that what went with them is not counted.
    rows_of = cache(lambda kind: entries.held(store, kind))
    for kind, remove in _REMOVERS.items():
        for then, entry in ordered:
            for name in entry.removed.get(kind, ()):
                if row := rows_of(kind).pop(name, None):
                    remove(then, *row)
                    done.removed[kind] += 1


def _close(store: Store, closed: Sequence[Booking]) -> None:
    """One that the backup has is closed already, by what became of its guests."""
    digests, known = Digests(store), defaultdict(list)
    select = "SELECT reference, room, arrives, leaves FROM bookings"
    for reference, room, *dates in store.rows(select) if closed else ():
        # Lines of the first format have the reference itself.
        for named in (reference, digests.of(reference)):
            known[named, room].append(dates)
    for booking in closed:
        same = known[booking.reference, booking.room]
        if not any(arrives < booking.leaves and booking.arrives < leaves for arrives, leaves in same):
            same.append([booking.arrives, booking.leaves])
            store.insert("bookings", stay=NO_STAY, party="{}", **asdict(booking))


def _remove_card(change: Change, number: str, _: Any) -> None:
    credentials.remove_card(change, number)


def _remove_pin(change: Change, digest: bytes, person: str) -> None:
    change.store.rows("DELETE FROM pins WHERE digest = ?", digest)
    change.audit("pin_removed", person)


def _remove_enrolment(change: Change, consent: str, person: str) -> None:
    """The looks that were learnt from it go too, and every classifier."""
    store = change.store
    if store.value("SELECT count(*) FROM consents WHERE person = ?", person) == 1:
        faces.erase(change, person)
        return
    store.rows("DELETE FROM consents WHERE id = ?", consent)
    store.rows("DELETE FROM classifiers")
    faces.undo_updates(change, person)


def _remove_looks(change: Change, person: str, _: Any) -> None:
    faces.undo_updates(change, person)


def _remove_invitation(change: Change, invitation: str, _: Any) -> None:
    change.store.rows("DELETE FROM invitations WHERE id = ?", invitation)


def _remove_door(change: Change, door: str, _: Any) -> None:
    doors.remove(change, door)


def _remove_fit(change: Change, fit: str, _: Any) -> None:
    if recipe := change.store.value("SELECT recipe FROM fits WHERE id = ?", fit):
        fits.drop(change, recipe)


def _remove_feed(change: Change, address: str, _: Any) -> None:
    feeds.remove(change, change.store.value("SELECT name FROM feeds WHERE address = ?", address))


_REMOVERS: dict[str, Callable[[Change, Any, Any], None]] = {
    "card": _remove_card,
    "pin": _remove_pin,
    "consent": _remove_enrolment,
    "look": _remove_looks,
    "invitation": _remove_invitation,
    "door": _remove_door,
    "fit": _remove_fit,
    "feed": _remove_feed,
}
