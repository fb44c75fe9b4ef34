"""feed: bookings on a timer."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli import imports
from facelatch.cli.command import Group, json_option
from facelatch.cli.output import say, say_records
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.store.feeds import Feed
    from facelatch.times import DateOrder

SHORTEST_INTERVAL_S = 60


@click.group(cls=Group)
def feed() -> None:
    """Have the terminal import bookings from a URL or a file on a timer."""


@feed.command()
@click.argument("name")
@click.argument("address", metavar="URL_OR_FILE")
@click.option("--room", help="For a calendar that covers one room.")
@click.option("--every", default="15m", show_default=True, metavar="LENGTH", help="How often to read it.")
@imports.dates_option
@pass_session
def add(
    session: Session, name: str, address: str, room: str | None, every: str, order: "DateOrder | None"
) -> None:
    """Add a feed, or change the one of that name, and read it now. With - the URL is read from stdin.

    Example: facelatch feed add loft https://calendar.example/loft.ics --room Loft
    """
    from facelatch import service_access
    from facelatch.hotel import fetching
    from facelatch.store import feeds
    from facelatch.text import search_key, tidy
    from facelatch.times import parse_seconds

    session.not_in_replay()
    if (every_s := parse_seconds(every)) < SHORTEST_INTERVAL_S:
        raise Problem("a feed may be read once a minute at most")
    typed = click.prompt("URL", err=True) if address == "-" else address
    new = feeds.Feed(search_key(tidy(name, "name")), fetching.checked_address(typed), room, order, every_s)
    if not fetching.is_url(new.address):
        service_access.check_readable(session.home, Path(new.address))
    with session.change() as change:
        feeds.put(change, new)
    say(f"Added the feed {new.name}. The terminal reads it every {every}.")
    _read(session, [new], as_json=False)


@feed.command("list")
@json_option
@pass_session
def list_(session: Session, as_json: bool) -> None:
    """List the feeds, and when each was last read.

    Example: facelatch feed list
    """
    from facelatch.hotel.fetching import shown
    from facelatch.store import feeds
    from facelatch.times import local_text

    zone = session.config().zone
    rows = [
        {
            "name": one.name,
            "address": shown(one.address),
            "room": one.room,
            "minutes": round(one.every_s / 60),
            "read": one.read_at and local_text(one.read_at, zone),
            "problem": one.problem,
        }
        for one in feeds.every(session.store())
    ]
    say_records(rows, ("name", "address", "room", "minutes", "read", "problem"), as_json, none="No feeds.")


@feed.command()
@click.argument("name")
@pass_session
def remove(session: Session, name: str) -> None:
    """Stop reading a feed. Its stays remain.

    Example: facelatch feed remove loft
    """
    from facelatch.store import feeds

    with session.change() as change:
        feeds.remove(change, name)
    say(f"Removed the feed {name}.")


@feed.command()
@json_option
@pass_session
def sync(session: Session, as_json: bool) -> None:
    """Read every feed now.

    Example: facelatch feed sync
    """
    from facelatch.store import feeds

    session.not_in_replay()
    if not (every := feeds.every(session.store())):
        raise Problem("there are no feeds; see `facelatch feed add`")
    with session.change() as change:
        change.audit("feeds_synced")
    _read(session, every, as_json)


def _read(session: Session, feeds: list["Feed"], as_json: bool) -> None:
    from facelatch.hotel.feeds import read_feed

    store, config = session.store(), session.config()
    tallies = {one.name: read_feed(store, config, one) for one in feeds}
    session.settle()
    for name, tally in tallies.items():
        imports.tell(tally, name, as_json, feed=name)
    if any(tally.complaints for tally in tallies.values()):
        raise SystemExit(1)
