"""What a restore must not undo at a fleet's door."""

from facelatch.store.database import Change, Store
from facelatch.store.fleet import guard, invitations, membership, outbox, proposals, records, replica


def settle(change: Change, successor: Store | None) -> None:
    """Call it last in a restore's change. `successor` is the later database that is being replaced, if any."""
    if membership.role(change.store) == "door":
        _settle_door(change.store, successor if successor and membership.role(successor) == "door" else None)


def _settle_door(store: Store, successor: Store | None) -> None:
    """The revocations that a restore makes again must not pass for new ones, or be lost if they were unsent."""
    touched = membership.touched_since(store).keys() - membership.TOPICS
    if successor:
        _copy(store, successor, "fleet_outbox")
        _copy(store, successor, "fleet_withdrawn")
    for person in touched:
        replica.doubt(store, person)
        before, after = guard.reviewed(store, person), records.read(store, person)
        if after is None:
            # Unless they were only withdrawn, their tombstone will answer the hub's record.
            outbox.forget(store, person)
        elif before and not successor and proposals.takes_away(before, after):
            narrowed = proposals.merged(before, before, after, may_add=False)
            outbox.put(store, person=person, before=before, after=narrowed)
    invitations.take_vanished(store)
    if successor:
        store.set_state("fleet_own_lockdown", successor.state("fleet_own_lockdown"))
    elif membership.LOCKDOWN in membership.touched_since(store):
        store.set_state("fleet_own_lockdown", store.state("lockdown"))
    store.set_state("fleet_orders", 0)
    guard.accept(store)


def _copy(store: Store, source: Store, table: str) -> None:
    store.rows(f"DELETE FROM {table}")
    for row in source.rows(f"SELECT * FROM {table}"):
        store.rows(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
