"""Invitations: the only thing that lets the button enrol anybody."""

import msgspec

from facelatch import system_clock
from facelatch.door.events import Captured
from facelatch.errors import Problem
from facelatch.store import credentials, faces, people
from facelatch.store.database import Change, Store, new_id
from facelatch.store.people import Details

ARMED_S = 120.0
LONGEST_CODE_S = 90 * 86400
KEPT_AFTER_EXPIRY_S = 86400
BUTTON_CONSENT = "held the enrol button beside the notice"


class Invitation(msgspec.Struct, frozen=True):
    """`person` is set when somebody already on the roster is to get a face, or a new one."""

    id: str
    person: str | None
    details: Details
    lookalike: bool
    invited_by: str


def invite(
    change: Change, person: str | None, details: Details, *, lookalike: bool = False, code_for_s: float = 0
) -> str | None:
    """Arm the button now or, with `code_for_s`, return a code that arms it when typed at the keypad."""
    store = change.store
    details = people.checked(change, details)
    code, hashed = credentials.unused_digits(store) if code_for_s else (None, None)
    _withdraw(change, person, details.name)
    invitation = new_id()
    store.insert(
        "invitations",
        id=invitation,
        person=person,
        details=msgspec.json.encode(details).decode(),
        lookalike=lookalike,
        invited_by=change.actor,
        code_digest=hashed,
        expires_at=change.at + (code_for_s or ARMED_S),
    )
    if not code:
        arm_button(store, invitation)
    change.audit("invited", person, "by code" if code else None)
    return code


def invite_next(change: Change, enroller: str, group: str) -> None:
    """An enroller's invitation, under a placeholder name for the administrator to change."""
    inviter = people.get(change.store, enroller)
    if not inviter or not inviter.details.enroller or inviter.details.suspended:
        raise Problem("that person is no longer an enroller")
    number = (change.store.state("placeholders") or 0) + 1
    change.store.set_state("placeholders", number)
    # An enroller hands out no later end than their own and, unless a group is set for this, no other hours.
    groups = (group,) if group else inviter.details.groups
    invite(change, None, Details(f"New person {number}", groups, valid_until=inviter.details.valid_until))
    change.audit("enroller_invited", enroller)


def cancel(change: Change, person: str | None, name: str) -> None:
    if not _withdraw(change, person, name):
        raise Problem(f"there is no invitation for {name}")
    change.note_erasure()
    change.audit("invitation_withdrawn")


def withdraw_from(change: Change, person: str) -> bool:
    return bool(change.store.rows("DELETE FROM invitations WHERE person = ? RETURNING 1", person))


def _withdraw(change: Change, person: str | None, name: str) -> bool:
    """A namesake's invitation stays."""
    unlinked = people.drop_invitations_by_name(change, name)
    return (person is not None and withdraw_from(change, person)) or unlinked


def any_expired(store: Store, unix: float) -> bool:
    return bool(store.rows("SELECT 1 FROM invitations WHERE expires_at < ?", unix - KEPT_AFTER_EXPIRY_S))


def any_ran_out(store: Store, since: float, until: float) -> bool:
    return bool(
        store.rows("SELECT 1 FROM invitations WHERE ? < expires_at AND expires_at <= ?", since, until)
    )


def drop_expired(change: Change, unix: float) -> None:
    """They hold names."""
    change.store.rows("DELETE FROM invitations WHERE expires_at < ?", unix - KEPT_AFTER_EXPIRY_S)
    change.note_erasure()


def armed(store: Store) -> str | None:
    """By both clocks, since one that is set back, or stale after a power cut, would arm the button again."""
    if store.state("armed_in_boot") != system_clock.boot_id():
        return None
    if store.clock.steady() >= store.state("armed_steady") + ARMED_S:
        return None
    now = store.clock.unix()
    return store.value("SELECT id FROM invitations WHERE armed_at <= ?1 AND ?1 < armed_at + ?2", now, ARMED_S)


def open_until(store: Store, person: str) -> float | None:
    query = "SELECT max(expires_at) FROM invitations WHERE person = ? AND expires_at > ?"
    return store.value(query, person, store.clock.unix())


def with_code(store: Store, hashed: bytes, unix: float) -> str | None:
    return store.value("SELECT id FROM invitations WHERE code_digest = ? AND ? < expires_at", hashed, unix)


def arm(change: Change, invitation: str) -> None:
    arm_button(change.store, invitation)
    change.audit("code_accepted", require(change.store, invitation).person)


def require(store: Store, invitation: str) -> Invitation:
    query = "SELECT person, details, lookalike, invited_by FROM invitations WHERE id = ?"
    for person, details, lookalike, invited_by in store.rows(query, invitation):
        return Invitation(
            invitation, person, msgspec.json.decode(details, type=Details), bool(lookalike), invited_by
        )
    raise Problem("the invitation was withdrawn")


def redeem(store: Store, captured: Captured) -> str:
    """Store the captured face and use the invitation up, as one change. Returns the person."""
    with store.writing():
        invitation = require(store, captured.invitation)
        with store.change(invitation.invited_by) as change:
            store.rows("DELETE FROM invitations WHERE id = ?", invitation.id)
            person = invitation.person or people.add(change, invitation.details)
            faces.erase(change, person)
            faces.enrol(change, person, captured.samples, BUTTON_CONSENT, captured.looks_like)
    return person


def arm_button(store: Store, invitation: str, ago_s: float = 0.0) -> None:
    """There is one button, so it is armed for one person."""
    clock = store.clock
    store.rows(
        "UPDATE invitations SET armed_at = CASE id WHEN ? THEN ? END", invitation, clock.unix() - ago_s
    )
    store.set_state("armed_in_boot", system_clock.boot_id())
    store.set_state("armed_steady", clock.steady() - ago_s)
