"""Stays: a room, dates and a party. Guests are ordinary people, whose dates follow their stay's."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from facelatch.errors import Problem
from facelatch.store import credentials, invitations, log, people, rules
from facelatch.store.database import Change, Store
from facelatch.store.people import Details

GROUP = "guests"
LARGEST_PARTY = 50
LONGEST_STAY_S = 2 * 366 * 86400

# A cancelled booking may come back. A check-out is final.
State = Literal["booked", "checked in", "checked out", "cancelled"]


class Guest(Struct, frozen=True):
    id: str
    name: str
    has_pin: bool
    has_face: bool


class Stay(Struct, frozen=True):
    """`extended`: the desk has put off the end, so a booking cannot bring it forward."""

    number: int
    room: str
    arrives: float
    leaves: float
    state: State
    extended: bool
    guests: tuple[Guest, ...]

    @property
    def label(self) -> str:
        return f"S{self.number}"

    @property
    def names(self) -> str:
        return ", ".join(guest.name for guest in self.guests)

    @property
    def is_open(self) -> bool:
        return self.state in ("booked", "checked in")

    @property
    def has_pin(self) -> bool:
        return any(guest.has_pin for guest in self.guests)

    @property
    def place(self) -> str:
        return f"room {self.room}" if self.room else "no room yet"


_SELECT = """
    SELECT number, room, arrives, leaves, state, extended, (
        SELECT json_group_array(json_array(
            guests.rowid, id, name,
            EXISTS (SELECT 1 FROM pins WHERE pins.person = people.id AND NOT duress),
            EXISTS (SELECT 1 FROM consents WHERE consents.person = people.id)
        )) FROM guests JOIN people ON people.id = guests.person WHERE stay = number
    ) FROM stays
"""


def get(store: Store, number: int) -> Stay | None:
    return next(iter(_where(store, "number = ?", number)), None)


def require(store: Store, number: int) -> Stay:
    if stay := get(store, number):
        return stay
    raise Problem(f"there is no stay S{number}")


def of_guest(store: Store, person: str) -> Stay | None:
    return next(iter(_where(store, "number = (SELECT stay FROM guests WHERE person = ?)", person)), None)


def between(store: Store, start: float, end: float) -> list[Stay]:
    return _where(store, "leaves > ? AND arrives < ?", start, end)


def in_room(store: Store, room: str) -> list[Stay]:
    return _where(store, "room = ? COLLATE NOCASE", room)


def with_guest_called(store: Store, name: str) -> list[Stay]:
    named = "SELECT stay FROM people JOIN guests ON person = id WHERE name_key = ?"
    return _where(store, f"number IN ({named})", people.stored_key(store, name))


def sharing_room(store: Store, stay: Stay) -> list[Stay]:
    overlap = "leaves > ? AND arrives < ? AND room = ? COLLATE NOCASE AND room != '' AND number != ?"
    found = _where(store, overlap, stay.arrives, stay.leaves, stay.room, stay.number)
    return [other for other in found if other.is_open]


def anybody_came(store: Store, stay: Stay) -> bool:
    return stay.state == "checked in" or any(
        log.latest(store, guest.id, log.ENTRIES) for guest in stay.guests
    )


def add(change: Change, room: str, arrives: float, leaves: float, names: Sequence[str]) -> Stay:
    _check_dates(arrives, leaves)
    if not names:
        raise Problem("a stay needs a guest's name")
    number = change.store.value(
        "INSERT INTO stays VALUES (NULL, ?, ?, ?, 'booked', 0) RETURNING number", room, arrives, leaves
    )
    stay = Stay(number, room, arrives, leaves, "booked", False, ())
    for name in names:
        stay = add_guest(change, stay, name)
    _audit(change, "stay_added", stay)
    return stay


def add_guest(change: Change, stay: Stay, name: str) -> Stay:
    if len(stay.guests) >= LARGEST_PARTY:
        raise Problem(f"a party may have {LARGEST_PARTY} guests at most")
    rules.ensure_group(change, GROUP)
    person = people.add(change, Details(name, (GROUP,), stay.arrives, stay.leaves))
    change.store.insert("guests", person=person, stay=stay.number)
    return replace(stay, guests=(*stay.guests, Guest(person, name, False, False)))


def amend(change: Change, stay: Stay, event: str, **changed: Any) -> Stay:
    """Set the room, dates or state, and give the whole party the dates that follow from them."""
    store, new = change.store, replace(stay, **changed)
    if new == stay:
        return stay
    _check_dates(new.arrives, new.leaves)
    store.rows(
        "UPDATE stays SET room = ?, arrives = ?, leaves = ?, state = ?, extended = ? WHERE number = ?",
        *(new.room, new.arrives, new.leaves, new.state, new.extended, new.number),
    )
    if (new.arrives, new.leaves, new.is_open) != (stay.arrives, stay.leaves, stay.is_open):
        for guest in stay.guests:
            person = people.require_id(store, guest.id)
            people.update(change, person, _with_dates_of(new, person.details, change.at))
    _audit(change, event, new)
    return new


def check_out(change: Change, stay: Stay) -> Stay:
    """Access ends now. Cards are free for the next guest, and faces wait for `retention`."""
    stay = amend(change, stay, "checked_out", state="checked out")
    for guest in stay.guests:
        take_cards_and_pins(change, guest.id)
        invitations.withdraw_from(change, guest.id)
    return stay


def take_cards_and_pins(change: Change, guest: str) -> None:
    for card in people.require_id(change.store, guest).cards:
        credentials.remove_card(change, card)
    if change.store.rows("SELECT 1 FROM pins WHERE person = ?", guest):
        credentials.remove_pins(change, guest)


def new_pin(change: Change, stay: Stay) -> str:
    """One PIN for the party, held by its first guest. Every earlier PIN of theirs stops working."""
    for guest in stay.guests[1:]:
        if guest.has_pin:
            credentials.remove_pins(change, guest.id)
    return credentials.new_pin(change, stay.guests[0].id)


def hand_pin_over(change: Change, guest: str, heir: str) -> None:
    """Unless the heir has one."""
    handed = "UPDATE OR IGNORE pins SET person = ? WHERE person = ? AND NOT duress RETURNING 1"
    if change.store.rows(handed, heir, guest):
        change.audit("pin_set", heir, "taken over within the party")


def _with_dates_of(stay: Stay, details: Details, now: float) -> Details:
    if stay.is_open:
        return replace(details, valid_from=stay.arrives, valid_until=stay.leaves)
    # Suspended as well, so that a check-out holds even if it was made while the clock ran ahead.
    suspended = details.suspended or stay.state == "checked out"
    start = stay.arrives if stay.arrives < now else None
    return replace(details, valid_from=start, valid_until=min(stay.leaves, now), suspended=suspended)


def _check_dates(arrives: float, leaves: float) -> None:
    if leaves <= arrives:
        raise Problem("the departure is not after the arrival; check the two dates")
    if leaves - arrives > LONGEST_STAY_S:
        raise Problem("a stay may last two years at most; check the year")


def _audit(change: Change, event: str, stay: Stay) -> None:
    change.audit(event, stay.guests[0].id, f"{stay.label}, {stay.place}")


def _where(store: Store, condition: str, *values: Any) -> list[Stay]:
    rows = store.rows(f"{_SELECT} WHERE {condition} ORDER BY arrives, number", *values)
    return [
        Stay(
            *(number, room, arrives, leaves, state, bool(extended)),
            tuple(
                Guest(who, name, bool(pin), bool(face))
                for _, who, name, pin, face in sorted(json.loads(party))
            ),
        )
        for number, room, arrives, leaves, state, extended, party in rows
    ]
