"""The changes made at a door that its hub has yet to take. They hold at the door meanwhile."""

from typing import Any

import msgspec

from facelatch.store.database import Store, new_id
from facelatch.store.fleet import orders
from facelatch.store.fleet.proposals import Proposal
from facelatch.store.fleet.records import Record

_decode = msgspec.msgpack.Decoder(Proposal).decode


def put(store: Store, **fields: Any) -> None:
    proposal = Proposal(new_id(), **fields)
    body = msgspec.msgpack.encode(proposal)
    store.insert("fleet_outbox", person=proposal.person, invitation=proposal.invitation, proposal=body)


def put_newcomer(store: Store, record: Record, invitation: str | None = None, *, own: bool = False) -> None:
    """With their groups' hours, which the hub may not know."""
    by_group = {group: orders.hours_of(store, group) for group in record.details.groups}
    put(store, person=record.id, after=record, invitation=invitation, hours=by_group, own=own)


def put_removal(store: Store, person: str) -> None:
    """Their earlier changes go, because those hold the name. An invitation that one used up stays used."""
    for (invitation,) in store.rows("DELETE FROM fleet_outbox WHERE person = ? RETURNING invitation", person):
        if invitation:
            put(store, invitation=invitation)
    put(store, person=person)


def forget(store: Store, person: str) -> bool:
    """False if nothing of theirs was waiting."""
    return bool(store.rows("DELETE FROM fleet_outbox WHERE person = ? RETURNING 1", person))


def for_person(store: Store, person: str) -> list[Proposal]:
    rows = store.rows("SELECT proposal FROM fleet_outbox WHERE person = ? ORDER BY number", person)
    return [_decode(body) for (body,) in rows]


def next_due(store: Store) -> tuple[int, Proposal] | None:
    """The oldest, with its number. One that was put off holds up only the same person's later changes."""
    rows = store.rows(
        """SELECT number, proposal FROM fleet_outbox AS due WHERE put_off IS NULL AND NOT EXISTS
        (SELECT 1 FROM fleet_outbox WHERE person = due.person AND number < due.number) ORDER BY number LIMIT 1"""
    )
    return (rows[0][0], _decode(rows[0][1])) if rows else None


def strike_off(store: Store, number: int) -> None:
    store.rows("DELETE FROM fleet_outbox WHERE number = ?", number)


def put_off(store: Store, number: int, why: str) -> None:
    store.rows("UPDATE fleet_outbox SET put_off = ? WHERE number = ?", why, number)


def why_put_off(store: Store) -> str | None:
    return store.value("SELECT put_off FROM fleet_outbox WHERE put_off NOT NULL LIMIT 1")


def try_again(store: Store) -> None:
    if why_put_off(store):
        store.rows("UPDATE fleet_outbox SET put_off = NULL")


def count(store: Store) -> int:
    return store.value("SELECT count(*) FROM fleet_outbox")
