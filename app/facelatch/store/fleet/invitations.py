"""A hub's invitations, and the doors that they go to.

A code works at each door that its person may open. An armed button is one door's only: at any other, whoever
rang the bell would be enrolled in that person's place.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from facelatch.errors import Problem
from facelatch.store import people
from facelatch.store.database import Change, Store
from facelatch.store.fleet import access, doors, membership
from facelatch.store.fleet.doors import OWN_DOOR, Door
from facelatch.store.invitations import ARMED_S, arm_button
from facelatch.store.people import Details
from facelatch.text import search_key

# An ordinary correction of the hub's clock.
CLOCK_SLIP_S = 5.0


class Invitation(Struct, frozen=True):
    """Its times are by the hub's clock."""

    id: str
    person: str | None
    details: Details
    lookalike: bool
    invited_by: str
    code_digest: bytes | None
    armed_at: float | None
    expires_at: float


def address_latest(change: Change, name: str | None) -> str | None:
    """Send the invitation just made to one door. Returns a note if the choice of button is not plain."""
    store = change.store
    if name is None and membership.role(store) != "hub":
        return None
    membership.require_hub(store)
    ((invitation, _),) = _read(store, "ORDER BY invitations.rowid DESC LIMIT 1")
    if name is not None:
        _address(store, invitation, None if search_key(name) == OWN_DOOR else doors.require(store, name))
        return None
    every = doors.every(store)
    if invitation.code_digest or not every:
        return None
    if len(every) > 1 or not _may_open(store, every[0], invitation):
        return "that arms only this machine's button; for a door's, add --door DOOR, or use --code"
    _address(store, invitation, every[0])
    return f"that is the button at {every[0].name}; for this machine's, add --door {OWN_DOOR}"


def by_door(store: Store, layout: access.Layout) -> dict[str, list[Invitation]]:
    """On a hub. Each door is told of those groups only whose hours count there."""
    found: dict[str, list[Invitation]] = {}
    for invitation, address in _read(store, "ORDER BY expires_at, id"):
        if address or invitation.code_digest:
            for door, groups in _reach(store, layout, invitation).items():
                if address in (None, door):
                    details = msgspec.structs.replace(invitation.details, groups=groups)
                    found.setdefault(door, []).append(msgspec.structs.replace(invitation, details=details))
    return found


def any_for(store: Store, person: str) -> bool:
    return bool(store.rows("SELECT 1 FROM invitations WHERE person = ?", person))


def sent_to(store: Store, door: Door, invitation_id: str) -> Invitation | None:
    """On a hub: the whole invitation, if it stands and went to that door."""
    for invitation, address in _read(store, "WHERE id = ?", invitation_id):
        addressed = address == door.key or (address is None and invitation.code_digest)
        if addressed and _may_open(store, door, invitation):
            return invitation
    return None


def use_up(change: Change, invitation_id: str) -> None:
    change.store.rows("DELETE FROM invitations WHERE id = ?", invitation_id)
    change.note_erasure()


def take(change: Change, sent: Sequence[Invitation], hub_unix: float) -> bool:
    """On a door: hold just these of the hub's. False if one must wait for its person to arrive."""
    store, complete = change.store, True
    held = {invitation for (invitation,) in store.rows("SELECT invitation FROM fleet_invitations")}
    used = {invitation for (invitation,) in store.rows("SELECT invitation FROM fleet_outbox")}
    for gone in held - {invitation.id for invitation in sent}:
        store.rows("DELETE FROM fleet_invitations WHERE invitation = ?", gone)
        use_up(change, gone)
    for new in sent:
        if new.id in held or new.id in used or not _is_open(new, hub_unix):
            continue
        if new.person and not people.name_of(store, new.person):
            complete &= bool(store.rows("SELECT 1 FROM fleet_held WHERE person = ?", new.person))
            continue
        store.rows(
            """INSERT OR REPLACE INTO invitations
            (id, person, details, lookalike, invited_by, code_digest, expires_at)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            *(new.id, new.person, msgspec.json.encode(new.details).decode(), new.lookalike, new.invited_by),
            *(new.code_digest, new.expires_at),
        )
        store.insert("fleet_invitations", invitation=new.id)
        if new.armed_at:
            # The two minutes go by the time that has passed at the hub, whatever this door's clock says.
            arm_button(store, new.id, ago_s=max(hub_unix - new.armed_at, 0))
    return complete


def take_vanished(store: Store) -> list[str]:
    """On a door: those of the hub's that have just been used or withdrawn here."""
    gone = "DELETE FROM fleet_invitations WHERE invitation NOT IN (SELECT id FROM invitations) RETURNING invitation"
    return [invitation for (invitation,) in store.rows(gone)]


def just_invited(change: Change) -> list[str]:
    """On a door: the people on the roster whom this change has invited."""
    latest = "SELECT event, person, at FROM events ORDER BY id DESC LIMIT 1"
    invited = f"SELECT person FROM ({latest}) WHERE event = 'invited' AND person NOT NULL AND at = ?"
    return [person for (person,) in change.store.rows(invited, change.at)]


def _address(store: Store, invitation: Invitation, door: Door | None) -> None:
    """No `door` means the hub's own."""
    if door and not _may_open(store, door, invitation):
        raise Problem(f"{invitation.details.name} may not open {door.name}; see `facelatch fleet access`")
    store.rows("DELETE FROM fleet_invitations WHERE invitation NOT IN (SELECT id FROM invitations)")
    store.insert("fleet_invitations", invitation=invitation.id, door=door.key if door else OWN_DOOR)
    if door:
        # A hub's own button is not armed along with a door's.
        store.rows("UPDATE invitations SET armed_at = NULL WHERE id = ?", invitation.id)


def _is_open(invitation: Invitation, hub_unix: float) -> bool:
    """One from the future means that the hub's clock has gone back, and nobody knows by how much."""
    return (invitation.armed_at or 0) - CLOCK_SLIP_S <= hub_unix < invitation.expires_at


def _read(store: Store, clause: str, *values: str) -> list[tuple[Invitation, str | None]]:
    """Each with the door that it is addressed to, if any."""
    rows = store.rows(
        f"""SELECT id, person, details, lookalike, invited_by, code_digest, expires_at, door
        FROM invitations LEFT JOIN fleet_invitations ON invitation = id {clause}""",
        *values,
    )
    return [(_invitation(row), door) for *row, door in rows]


def _invitation(row: list[Any]) -> Invitation:
    held, person, stored, lookalike, invited_by, code, expires_at = row
    details, armed_at = msgspec.json.decode(stored, type=Details), None if code else expires_at - ARMED_S
    return Invitation(held, person, details, bool(lookalike), invited_by, code, armed_at, expires_at)


def _reach(store: Store, layout: access.Layout, invitation: Invitation) -> dict[str, access.Names]:
    if invitation.person is None:
        return layout.reach(invitation.details.groups, None)
    person = people.require_id(store, invitation.person)
    return layout.reach(person.details.groups, access.own_doors(store, person.id))


def _may_open(store: Store, door: Door, invitation: Invitation) -> bool:
    return door.key in _reach(store, access.Layout.of(store, [door]), invitation)
