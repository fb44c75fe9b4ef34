"""Reading a table or a calendar as bookings."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache, lru_cache, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.hotel.house import House, room_name
from facelatch.text import search_key, tidy
from facelatch.times import DateOrder, local_date, parse_when
from facelatch_enroll import calendars, tables
from facelatch_enroll.tables import Row

LAYOUT: tables.Layout = {
    "name": "name names fullname guest guests guestname guestnames",
    **tables.NAME_PARTS,
    "room": "room roomnumber roomno roomname unit",
    "from": "from arrival arrivaldate arrive arrives checkin checkindate start startdate",
    "until": "until to departure departuredate depart departs checkout checkoutdate end enddate",
    "nights": "nights ofnights numberofnights",
    "booking": "booking bookingid bookingnumber bookingno bookingref bookingreference booknumber reference ref "
    "reservation reservationid reservationnumber reservationno confirmation confirmationcode confirmationnumber",
    "status": "status bookingstatus reservationstatus",
}
# A status that is in neither list is refused: guessing wrong would leave a cancelled guest their PIN.
STANDING = re.compile(
    r"|ok|confirmed|booked|reserved|active|new|modified|changed|guaranteed|paid|accepted|definite|tentative"
    r"|provisional|pending|arriving|arrived|duein|dueout|checkedin|inhouse|currentlyhosting"
)
ENDED = re.compile(r"cancel.*|noshow|declined|rejected|void|expired|deleted|checkedout|departed|pastguest")
# What booking sites call dates that the host has closed.
BLOCKED = ("airbnb (not available)", "blocked", "not available", "unavailable")
UNNAMED = "Guest"
BETWEEN_NAMES = r"[;\n]"
# Each is compared with all that are known under that reference, so the work is the square of this.
MAX_UNDER_ONE_REFERENCE = 1000


class Booking(Struct, frozen=True):
    """One room's party. With no `reference`, it is known by its first guest and its dates."""

    where: str
    reference: str | None
    room: str
    arrives: float
    leaves: float
    names: tuple[str, ...]
    cancelled: bool = False

    @property
    def key(self) -> str:
        return _key(self.reference, self.names[0])


class Unread(NamedTuple):
    """Whichever booking it is about stays as it is. With no `key`, that could be any."""

    where: str
    why: Problem
    key: str | None


@dataclass
class Listing:
    is_calendar: bool
    bookings: list[Booking] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    ignored_headings: list[str] = field(default_factory=list)


def read_listing(
    content: bytes, config: Config, unix: float, room: str | None = None, order: DateOrder | None = None
) -> Listing:
    """`room` is for a calendar or table that covers one room."""
    house = House.of(config)
    if not content.strip():
        return Listing(is_calendar=False)
    if calendars.is_calendar(content):
        listing = _from_calendar(calendars.parse_calendar(content, local_date(unix, house.zone)), house, room)
    else:
        listing = _from_table(tables.read_table(content, LAYOUT), house, room, order)
    return _without_crowds(listing)


def _without_crowds(listing: Listing) -> Listing:
    keys = [booking.key for booking in listing.bookings]
    crowds = {key: count for key, count in Counter(keys).items() if count > MAX_UNDER_ONE_REFERENCE}
    for key, count in crowds.items():
        first = listing.bookings[keys.index(key)]
        shared = "reference" if first.reference else "name and have no reference"
        why = f"{count:,} bookings share its {shared}; the limit is {MAX_UNDER_ONE_REFERENCE:,}"
        listing.unread.append(
            Unread(first.where, Problem(f"{why}, so give each a reference of its own"), key)
        )
    listing.bookings = [one for one, key in zip(listing.bookings, keys, strict=True) if key not in crowds]
    return listing


def _from_calendar(events: list[calendars.Event], house: House, room: str | None) -> Listing:
    listing = Listing(is_calendar=True)
    for event in events:
        where, reference = f"event {event.number}", event.uid or None
        try:
            if event.flaw:
                raise Problem(event.flaw)
            if search_key(event.summary) not in BLOCKED:
                dates = house.window(event.start, event.end) if event.start and event.end else (0.0, 0.0)
                names = _names(event.summary or UNNAMED)
                place = room_name(room or event.location)
                listing.bookings.append(Booking(where, reference, place, *dates, names, event.cancelled))
        except Problem as problem:
            listing.unread.append(Unread(where, problem.by_itself(), reference and _key(reference, "")))
    return listing


def _from_table(table: tables.Table, house: House, room: str | None, order: DateOrder | None) -> Listing:
    if "from" not in table.columns or not table.columns & {"until", "nights"}:
        raise Problem("a table of bookings needs the columns name, arrival, and departure or nights")
    listing = Listing(is_calendar=False, ignored_headings=table.ignored_headings)
    read = []
    # Far fewer pairs of dates occur than rows.
    window = cache(partial(_window, house, order))
    for row in table.rows:
        try:
            read.append(_from_row(row, window, room))
        except Problem as problem:
            listing.unread.append(Unread(f"line {row.line}", problem.by_itself(), _key_of_unread(row)))
    # The rest of such a booking would look like a smaller party.
    spoilt = {unread.key for unread in listing.unread}
    listing.bookings += _as_parties([one for one in read if not one.reference or one.key not in spoilt])
    return listing


def _from_row(row: Row, window: Callable[..., tuple[float, float]], room: str | None) -> Booking:
    cells = row.cells
    if row.flaw:
        raise Problem(row.flaw)
    if "from" not in cells or not cells.keys() & {"until", "nights"}:
        raise Problem(f"it has no {'departure' if 'from' in cells else 'arrival'}")
    dates = window(cells["from"], cells.get("until"), cells.get("nights", ""))
    place, names = room_name(room or cells.get("room", "")), _names(cells["name"])
    cancelled = _is_ended(cells.get("status", ""))
    return Booking(f"line {row.line}", cells.get("booking"), place, *dates, names, cancelled)


def _window(
    house: House, order: DateOrder | None, arrival: str, departure: str | None, nights: str
) -> tuple[float, float]:
    first = parse_when(arrival, order)
    return house.window(first, parse_when(departure, order) if departure else _after_nights(first, nights))


def _key(reference: str | None, name: str) -> str:
    return search_key(f"booking {reference}" if reference else f"guest {name}")


def _key_of_unread(row: Row) -> str | None:
    """A line with no dates is a footer or a remark, and must not hold up every cancellation."""
    if row.flaw and row.cells.keys() & {"from", "until"}:
        return None
    return _key(row.cells.get("booking"), re.split(BETWEEN_NAMES, row.cells.get("name", ""))[0])


@lru_cache
def _is_ended(status: str) -> bool:
    letters = re.sub(r"[\W_]", "", status.casefold())
    if not STANDING.fullmatch(letters) and not ENDED.fullmatch(letters):
        raise Problem(f"the status {status[:40]!r} is unknown; write confirmed or cancelled")
    return bool(ENDED.fullmatch(letters))


def _after_nights(first: date, nights: str) -> date:
    if not re.fullmatch(r"[0-9]{1,3}(\.0)?", nights):
        raise Problem(f"{nights[:40]!r} is not a number of nights")
    return date(first.year, first.month, first.day) + timedelta(days=float(nights))


def _names(text: str) -> tuple[str, ...]:
    """Not at commas or "and": `Silva, Ana` is one guest, and `Ana and Ben Silva` would lose a surname."""
    names = tuple(tidy(name, "name") for name in re.split(BETWEEN_NAMES, text) if name.strip())
    if not names or names[0].isdigit():
        raise Problem("it has no guest's name")
    return names


def _as_parties(rows: list[Booking]) -> Iterator[Booking]:
    """Rows with the same reference, room and dates are one party."""
    parties: dict[tuple[object, ...], list[Booking]] = {}
    for row in rows:
        together = search_key(row.reference or "") or (not row.room and row.key)
        parties.setdefault((together, row.room.casefold(), row.arrives, row.leaves), []).append(row)
    for party in parties.values():
        coming = [row for row in party if not row.cancelled] or party
        names = {search_key(name): name for row in coming for name in row.names}
        yield replace(coming[0], names=tuple(names.values()))
