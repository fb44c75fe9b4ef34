"""stay: hotel guests."""

from typing import TYPE_CHECKING, Any

import click

from facelatch.cli import imports
from facelatch.cli.command import Group, json_option
from facelatch.cli.output import progress, say, say_json, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted, search_key

if TYPE_CHECKING:
    from facelatch.hotel.reception import Reception
    from facelatch.store.stays import Stay
    from facelatch.times import DateOrder

stay_argument = click.argument("which", metavar="STAY")
until_option = click.option(
    "--until", metavar="DATE", help="The departure. A bare date means check-out time."
)
nights_option = click.option(
    "--nights", type=click.IntRange(1, 730), metavar="N", help="In place of --until."
)


@click.group(cls=Group)
def stay() -> None:
    """Book, check in, extend, move and check out hotel guests.

    STAY is a room, a guest's name, or a stay's number such as S12. Each command acts on the whole party.
    """


@stay.command("list")
@click.option("--on", "day", metavar="DATE", help="Only the stays that touch that day.")
@click.option("--all", "everything", is_flag=True, help="Past and cancelled ones too.")
@json_option
@pass_session
def list_(session: Session, day: str | None, everything: bool, as_json: bool) -> None:
    """List the present and coming stays.

    Example: facelatch stay list --on today
    """
    from facelatch.exporting import stay_record
    from facelatch.store import stays

    start = 0 if everything else session.clock.unix()
    span = (session.moment(day), session.moment(day, end_of_day=True)) if day else (start, float("inf"))
    zone = session.config().zone
    found = [one for one in stays.between(session.store(), *span) if one.is_open or everything]
    columns = ("stay", "room", "guests", "from", "until", "state", "has_pin", "faces")
    say_records((stay_record(one, zone) for one in found), columns, as_json, none="No stays.")


@stay.command()
@click.argument("room")
@click.argument("guests", nargs=-1, required=True)
@click.option("--from", "first", default="today", show_default=True, metavar="DATE", help="The arrival.")
@until_option
@nights_option
@json_option
@pass_session
def add(
    session: Session,
    room: str,
    guests: tuple[str, ...],
    first: str,
    until: str | None,
    nights: int | None,
    as_json: bool,
) -> None:
    """Book a room for a party, and print the PIN to send ahead.

    The PIN works from check-in time on the first day, whether or not anybody is at the desk.

    Example: facelatch stay add 12 "Ana Silva" "Rui Silva" --from 2027-08-10 --nights 2
    """
    with session.reception() as reception:
        booked = reception.book(room, guests, first, _length(until, nights))
        pin = reception.new_pin(booked)
    _tell(session, reception, booked, "Booked", as_json, pin)


@stay.command("check-in")
@stay_argument
@json_option
@pass_session
def check_in(session: Session, which: str, as_json: bool) -> None:
    """Note that a party has arrived. If they are early, their access starts now.

    A party that has no PIN yet gets one.

    Example: facelatch stay check-in 12
    """
    with session.reception() as reception:
        arrived, pin = reception.check_in(reception.find(which, arriving=True))
    _tell(session, reception, arrived, "Checked in", as_json, pin)


@stay.command()
@stay_argument
@until_option
@nights_option
@json_option
@pass_session
def extend(session: Session, which: str, until: str | None, nights: int | None, as_json: bool) -> None:
    """Give a party more nights, or a late check-out. A later import does not take them back.

    Example: facelatch stay extend 12 --until "tomorrow 14:00"
    """
    with session.reception() as reception:
        extended = reception.extend(reception.find(which), _length(until, nights))
    _tell(session, reception, extended, "Extended", as_json)


@stay.command()
@stay_argument
@click.argument("room", required=False)
@click.option("--from", "first", metavar="DATE", help="The new arrival.")
@until_option
@json_option
@pass_session
def move(
    session: Session, which: str, room: str | None, first: str | None, until: str | None, as_json: bool
) -> None:
    """Move a party to another room, or to other dates. Their PIN and faces move with them.

    Example: facelatch stay move 12 14
    """
    if not (room or first or until):
        raise click.UsageError("give a room, --from or --until")
    with session.reception() as reception:
        moved = reception.move(reception.find(which), room, first, until)
    _tell(session, reception, moved, "Moved", as_json)


@stay.command("check-out")
@stay_argument
@json_option
@pass_session
def check_out(session: Session, which: str, as_json: bool) -> None:
    """End a party's access now. For a stay that has not begun, this cancels it.

    Example: facelatch stay check-out 12
    """
    with session.reception() as reception:
        left = reception.check_out(reception.find(which, leaving=True))
    _tell(session, reception, left, "Checked out", as_json)
    if not as_json:
        session.say_confirmations()


@stay.command()
@stay_argument
@json_option
@pass_session
def pin(session: Session, which: str, as_json: bool) -> None:
    """Make a party's PIN, in place of any that they had. It is shown this once.

    Example: facelatch stay pin "Ana Silva"
    """
    with session.reception() as reception:
        found = reception.find(which)
        digits = reception.new_pin(found)
    _tell(session, reception, found, "New PIN for", as_json, digits)


@stay.command("add-guest")
@stay_argument
@click.argument("name")
@json_option
@pass_session
def add_guest(session: Session, which: str, name: str, as_json: bool) -> None:
    """Add somebody to a party. `people remove` takes one out.

    Example: facelatch stay add-guest 12 "Eva Silva"
    """
    with session.reception() as reception:
        larger = reception.add_guest(reception.find(which), name)
    _tell(session, reception, larger, "Changed", as_json)


@stay.command()
@stay_argument
@json_option
@pass_session
def invite(session: Session, which: str, as_json: bool) -> None:
    """Print a code for each guest who has no face yet, or for the guest named, to enrol with.

    They type it at the keypad, then #, then face the camera and hold the button.

    Example: facelatch stay invite 12
    """
    with session.reception() as reception:
        found = reception.find(which)
        named = [guest for guest in found.guests if search_key(guest.name) == search_key(which)]
        invited = named or [guest for guest in found.guests if not guest.has_face]
        if not invited:
            raise Problem("the whole party has enrolled; name a guest to replace their face")
        codes = [{"name": guest.name, "code": reception.face_code(found, guest)} for guest in invited]
    say_records(codes, ("name", "code"), as_json)


@stay.command("import")
@click.argument("address", metavar="FILE_OR_URL")
@click.option("--room", help="For a calendar that covers one room.")
@click.option("--partial", is_flag=True, help="It lists only some bookings, so cancel none for being absent.")
@imports.dates_option
@imports.dry_run_option
@json_option
@pass_session
def import_(
    session: Session,
    address: str,
    room: str | None,
    partial: bool,
    order: "DateOrder | None",
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import bookings from CSV, xlsx or iCal. `facelatch feed add` does so on a timer.

    A table has the columns name, arrival and departure, and may have room, booking and status. A repeat
    follows changed dates and cancellations, and keeps what the desk has done.

    Example: facelatch stay import bookings.csv --dry-run
    """
    from facelatch.hotel import fetching
    from facelatch.hotel.bookings import read_listing
    from facelatch.hotel.following import follow

    config, address = session.config(), fetching.checked_address(address)
    if fetching.is_url(address):
        session.not_in_replay()
    listing = read_listing(fetching.fetch(address), config, session.clock.unix(), room, order)
    imports.name_ignored(listing.ignored_headings)
    with (
        imports.target(session, dry_run) as (_, store),
        progress("Importing", len(listing.bookings)) as advance,
    ):
        source = f"{address} {room or ''}"
        tally = follow(store, session.actor, listing, source, complete=not partial, on_progress=advance)
    imports.sum_up(tally, f"Read {counted(len(listing.bookings), 'booking')}", as_json, dry_run)


def _length(until: str | None, nights: int | None) -> str:
    if (until is None) == (nights is None):
        raise click.UsageError("give either --until or --nights")
    if until is not None and len(until.strip()) < 4:
        raise click.UsageError(f"--until needs a date, and {until!r} is none")
    return until or str(nights)


def _tell(
    session: Session, reception: "Reception", done: "Stay", verb: str, as_json: bool, pin: str | None = None
) -> None:
    from facelatch.exporting import stay_record

    done = reception.reread(done)
    if as_json:
        extra: dict[str, Any] = {"pin": pin} if pin else {}
        say_json(stay_record(done, session.config().zone) | extra)
    else:
        say(f"{verb} {reception.describe(done)}.")
        if pin:
            say(f"PIN: {pin} (type it, then #)")
    if clash := reception.clash(done):
        warn(clash)
