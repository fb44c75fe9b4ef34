"""A door's copy of the people who may open it.

The door holds what the hub last said of each, with its own changes that the hub has yet to take on top. Nobody
goes for being absent from an answer: only for being named in one.
"""

import secrets
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from facelatch.errors import Problem
from facelatch.store import credentials, faces, people, revocations, stays
from facelatch.store.database import Change, Store
from facelatch.store.fleet import (
    clashes,
    guard,
    invitations,
    leases,
    membership,
    orders,
    outbox,
    proposals,
    records,
)
from facelatch.store.fleet.membership import HUB
from facelatch.store.fleet.orders import Orders
from facelatch.store.fleet.proposals import Proposal, Verdict
from facelatch.store.fleet.records import Id, Record
from facelatch.store.problems import StoreProblem

REFUSED = "change_refused"
_DOOR_TABLES = ("held", "reviewed", "withdrawn", "outbox", "invitations", "changes")


class Grant(Struct, frozen=True, omit_defaults=True):
    """A person as one door is to hold them. `own`: they open no other. `inside`: its zone, for anti-passback.

    `undone_at` changes when the looks that doors have learnt of them are to be forgotten.
    """

    record: Record
    digest: int
    own: bool = False
    inside: bool = False
    undone_at: float = 0.0


# Erased for good; not for this door at present; or never heard of, as after a hub is restored from a backup.
Absence = Literal["removed", "elsewhere", "unknown"]


class Parcel(Struct, frozen=True, tag=True):
    """The hub's word on some people. It brings the orders too, if they have changed, since groups are in them."""

    grants: tuple[Grant, ...]
    absent: dict[Id, Absence]
    orders: Orders | None
    orders_digest: int
    unix: float


def join(change: Change, pin_salt: bytes) -> None:
    """Whoever the door has already is offered to the hub, and goes on entering meanwhile."""
    store = change.store
    store.set_state("fleet_role", "door")
    store.set_state("fleet_own_lockdown", store.state("lockdown"))
    membership.adopt_pin_salt(store, pin_salt)
    orders.note_own_modes(store)
    leases.renew_roster(store)
    for (person,) in store.rows("SELECT id FROM people ORDER BY rowid"):
        _offer(store, person)
    store.rows("DELETE FROM fleet_changes")
    store.rows("INSERT INTO fleet_changes (subject) SELECT id FROM people")
    guard.accept(store)
    change.audit("fleet_joined")


def leave(change: Change, *, keep_people: bool) -> int:
    """Returns how many were erased: no revocation would reach them here. Those whom the hub lacks stay."""
    store = change.store
    unsent = "SELECT person FROM fleet_outbox WHERE person NOT NULL"
    hubs = store.rows(
        f"SELECT person FROM fleet_held JOIN people ON id = person WHERE NOT (own AND person IN ({unsent}))"
    )
    invitations.take(change, (), change.at)
    for (person,) in () if keep_people else hubs:
        _erase_for_now(change, person)
    # All at once: one by one, each would search through all the others.
    revocations.overlook(store, "person")
    store.rows("DELETE FROM state WHERE key GLOB 'fleet_*'")
    # Tombstones of the withdrawn stay soft, in case the door joins that hub again.
    for table in set(_DOOR_TABLES) - {"withdrawn"}:
        store.rows(f"DELETE FROM fleet_{table}")
    change.audit("fleet_left")
    return 0 if keep_people else len(hubs)


def digests(store: Store, among: Iterable[str] | None = None) -> dict[str, int]:
    """What the hub last said of each person, or of those named."""
    if among is None:
        return dict(store.rows("SELECT person, digest FROM fleet_held"))
    select = "SELECT person, digest FROM fleet_held WHERE person = ?"
    return dict(row for person in among for row in store.rows(select, person))


def digests_starting(store: Store, prefix: str) -> dict[str, int]:
    select = "SELECT person, digest FROM fleet_held WHERE person >= ?1 AND person < ?1 || '~'"
    return dict(store.rows(select, prefix))


def orders_digest(store: Store) -> int:
    return store.state("fleet_orders") or 0


def take(store: Store, parcel: Parcel, door: str) -> None:
    """`door` is this door's name."""
    with store.change(HUB) as change:
        old_rules = orders.hubs_rules(store)
        if parcel.orders:
            clashes.set_aside(change, parcel.orders.rules, door)
            orders.take_rules(change, parcel.orders.rules)
        for person, absence in parcel.absent.items():
            _take_absence(change, person, absence)
        for grant in parcel.grants:
            _take_grant(change, grant)
        if parcel.orders:
            orders.drop_rules(change, old_rules, parcel.orders.rules)
            complete = invitations.take(change, parcel.orders.invitations, parcel.unix)
            store.set_state("fleet_orders", parcel.orders_digest if complete else 0)
            store.set_state("fleet_offline_s", parcel.orders.offline_s)
            store.set_state("fleet_enrols", parcel.orders.enrols)
        # The hub may widen these again. Put back after a restore here, they would pass for the door's own.
        revocations.overlook(store, "rights")
        revocations.overlook(store, "orders")


def take_verdict(store: Store, number: int, proposal: Proposal, verdict: Verdict) -> None:
    if verdict.put_off:
        outbox.put_off(store, number, verdict.put_off)
        return
    with store.change(HUB) as change:
        outbox.strike_off(store, number)
        for refusal in verdict.refusals:
            change.audit(REFUSED, proposal.person, refusal)
        if proposal.invitation:
            store.set_state("fleet_orders", 0)
        if person := proposal.person:
            if verdict.refusals and proposal.after is None:
                store.rows("INSERT OR IGNORE INTO fleet_withdrawn VALUES (?)", person)
            if proposal.after and not people.name_of(store, person):
                # The proposal held the last copy of their name.
                change.note_erasure()
            doubt(store, person)


def doubt(store: Store, person: str) -> None:
    """A digest that matches nothing makes the door ask the hub about them."""
    store.rows(
        "INSERT INTO fleet_held (person, digest) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = ?2",
        person,
        secrets.randbits(63),
    )


def just_added(store: Store, unix: float) -> bool:
    """Whether a command that began then has brought somebody who will open this door only."""
    latest = "SELECT * FROM events ORDER BY id DESC LIMIT 100"
    added = f"SELECT 1 FROM ({latest}) WHERE event = 'person_added' AND at >= ? AND actor IS NOT ?"
    return not store.state("fleet_enrols") and bool(store.rows(added, unix, HUB))


def refusals_since(store: Store, unix: float) -> list[tuple[str | None, str]]:
    """The name and the reason, among the latest rows of the log."""
    latest = "SELECT * FROM events ORDER BY id DESC LIMIT 100000"
    return store.rows(
        f"""SELECT name, reason FROM ({latest}) AS latest LEFT JOIN people ON people.id = person
        WHERE event = ? AND at >= ? ORDER BY latest.id""",
        REFUSED,
        unix,
    )


def _take_absence(change: Change, person: str, absence: Absence) -> None:
    store = change.store
    own = store.value("DELETE FROM fleet_held WHERE person = ? RETURNING own", person)
    if absence == "removed":
        if outbox.forget(store, person):
            change.note_erasure()
        store.rows("DELETE FROM fleet_withdrawn WHERE person = ?", person)
        if held := people.get(store, person):
            people.remove(change, held)
    elif absence == "elsewhere" or (not own and _is_hubs_guest(store, person)):
        _withdraw(change, person)
    elif not outbox.for_person(store, person):
        _offer(store, person)


def _is_hubs_guest(store: Store, person: str) -> bool:
    """Offered back without their stay, they would be out of reach of a check-out, and of erasure by age."""
    held = people.get(store, person)
    return bool(held and not held.guest and stays.GROUP in held.details.groups and held.details.valid_until)


def _offer(store: Store, person: str) -> None:
    if record := records.read(store, person):
        outbox.put_newcomer(store, record, own=True)


def _take_grant(change: Change, grant: Grant) -> None:
    store, record = change.store, grant.record
    undone_at = store.value("SELECT undone_at FROM fleet_held WHERE person = ?", record.id)
    held = (record.id, grant.digest, grant.own, grant.inside, grant.undone_at)
    store.rows("INSERT OR REPLACE INTO fleet_held VALUES (?, ?, ?, ?, ?)", *held)
    unsent = outbox.for_person(store, record.id)
    if store.rows("DELETE FROM fleet_withdrawn WHERE person = ? RETURNING 1", record.id):
        store.rows("DELETE FROM tombstones WHERE id = ?", record.id)
    if people.was_removed(store, record.id):
        # Tombstones beat updates. This hub has not heard yet, or was restored from before the removal.
        if not unsent:
            outbox.put_removal(store, record.id)
        return
    for own in unsent:
        if own.after:
            record = proposals.merged(record, own.before or record, own.after, may_add=True)
    # The hub will refuse a card of this door's giving that is somebody else's by now, and never send theirs again.
    given_here = set(record.cards) - set(grant.record.cards)
    if lost := {card for card in given_here if credentials.card_holder(store, card) != record.id}:
        record = replace(record, cards=tuple(card for card in record.cards if card not in lost))
    try:
        with store.writing():
            records.write(change, record)
    except StoreProblem:
        raise
    except Problem:
        # From a later version, perhaps. The old record must not stand in for one that may allow less.
        _withdraw(change, record.id)
        change.audit(REFUSED, record.id, "this door cannot take the hub's record; upgrade it")
        return
    if undone_at is not None and grant.undone_at and grant.undone_at != undone_at:
        faces.undo_updates(change, record.id)


def _withdraw(change: Change, person: str) -> None:
    """Erase them here, in a way that lets the hub send them again, even after a restore."""
    _erase_for_now(change, person)
    revocations.overlook(change.store, "person", person)


def _erase_for_now(change: Change, person: str) -> None:
    if held := people.get(change.store, person):
        people.remove(change, held)
        change.store.rows("INSERT OR IGNORE INTO fleet_withdrawn VALUES (?)", person)
