"""log, and the options that it shares with report."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import tzinfo
from itertools import chain
from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.completion import complete_name
from facelatch.cli.output import warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import printable, tidy

if TYPE_CHECKING:
    from facelatch.store.database import Store
    from facelatch.store.log import Entry, Filter

LINES_FOR_A_PERSON = 50
LINES_FOR_A_PROGRAM = 10_000
POLL_S = 0.2
CSV_COLUMNS = ("time", "event", "person", "reason", "actor", "door")

since_option = click.option(
    "--since", metavar="TIME", help="From 2027-03-01, today or 08:30, or from 2h or 7d ago."
)
until_option = click.option("--until", metavar="TIME", help="Likewise. A date includes that whole day.")
door_option = click.option("--door", metavar="DOOR", help="On a hub, only this door's events.")


@click.command(cls=Command)
@click.option("--person", metavar="NAME", shell_complete=complete_name, help="Only this person's events.")
@click.option("--event", "events", metavar="EVENT", multiple=True, help="Such as denied. May be repeated.")
@click.option("--reason", metavar="TEXT", help="Only reasons that contain this.")
@click.option("--actor", metavar="USER", help="Only what this Unix user did.")
@door_option
@since_option
@until_option
@click.option("--last", "-n", type=click.IntRange(1, 10**12), metavar="N", help="Only the last N events.")
@click.option("--all", "everything", is_flag=True, help="Every event.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing new events, until Ctrl-C.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@json_option
@pass_session
def log(
    session: Session,
    person: str | None,
    events: tuple[str, ...],
    reason: str | None,
    actor: str | None,
    door: str | None,
    since: str | None,
    until: str | None,
    last: int | None,
    everything: bool,
    follow: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Print the event log, oldest first.

    It gives the last 50 events on a terminal, otherwise the last 10,000. Filters apply before that limit,
    and all of them must match.

    Example: facelatch log --event denied --since 7d
    """
    from facelatch.store import log as stored
    from facelatch.store import people

    if as_csv and as_json:
        raise click.UsageError("choose --csv or --json")
    if follow:
        session.not_in_replay()
    store, zone = session.store(), session.config().zone
    wanted = stored.Filter(
        people.require(store, person).id if person is not None else None,
        tuple(tidy(kind, "event").lower().replace("-", "_") for given in events for kind in given.split(",")),
        tidy(reason, "reason") if reason is not None else None,
        printable(actor) if actor is not None else None,
        *period(session, since, until),
        door_named(store, door),
    )
    end = stored.cursor_before_last(store, 0)
    if everything:
        entries = stored.matching(store, wanted, up_to=end)
    else:
        usual = LINES_FOR_A_PERSON if sys.stdout.isatty() and not (as_json or as_csv) else LINES_FOR_A_PROGRAM
        entries, more = stored.last_matching(store, wanted, last or usual, end)
        if more and not last:
            warn(f"These are the last {usual:,} events; --all prints every one.")
    if as_csv:
        note_export(session, "log as CSV")
    if follow:
        with suppress(KeyboardInterrupt):
            _print(chain(entries, _as_they_come(store, wanted, end)), zone, as_csv, as_json)
        return
    first = next(entries, None)
    _print(chain([first] if first else [], entries), zone, as_csv, as_json)
    if not first and wanted != stored.Filter():
        warn(f"No event matches{_hint(store, wanted.events) or '.'}")


def period(session: Session, since: str | None, until: str | None) -> tuple[float | None, float | None]:
    from facelatch.times import parse_seconds

    def moment(text: str, end_of_day: bool) -> float:
        with suppress(Problem):
            return max(session.clock.unix() - parse_seconds(text.removesuffix(" ago")), 0)
        return session.moment(text, end_of_day=end_of_day)

    start = None if since is None else moment(since, False)
    end = None if until is None else moment(until, True)
    if start is not None and end is not None and end <= start:
        raise Problem("--until is not after --since; check the two times")
    return start, end


def note_export(session: Session, what: str) -> None:
    """Names are leaving the device. A database that is full or busy must not keep anybody from reading it."""
    from facelatch.door.actions import Record
    from facelatch.store import log as stored
    from facelatch.store.database import Store

    with suppress(Problem), Store.open(session.home.database, session.clock, busy_wait_s=1) as store:
        stored.append(store, [(session.clock.unix(), Record("exported", reason=what, actor=session.actor))])


def door_named(store: "Store", typed: str | None) -> str | None:
    """As the log spells it. A door that has been removed still has its rows."""
    from facelatch.store.fleet import doors

    if typed is None:
        return None
    return found.name if (found := doors.find(store, typed)) else tidy(typed, "door's name")


def _as_they_come(store: "Store", wanted: "Filter", cursor: int) -> Iterator["Entry"]:
    from facelatch.store import log as stored

    while True:
        sys.stdout.flush()
        time.sleep(POLL_S)
        end = stored.cursor_before_last(store, 0)
        yield from stored.matching(store, wanted, cursor, end)
        cursor = max(cursor, end)


def _print(entries: Iterable["Entry"], zone: tzinfo, as_csv: bool, as_json: bool) -> None:
    """Not through click, which flushes every line."""
    from facelatch.spreadsheets import write_csv
    from facelatch.terminal.wording import timed_line_for

    rows = (entry.as_row(zone) for entry in entries)
    if as_csv:
        write_csv(
            sys.stdout, CSV_COLUMNS, ([_cell(row.get(column)) for column in CSV_COLUMNS] for row in rows)
        )
    elif as_json:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
    else:
        sys.stdout.writelines(f"{timed_line_for(row)}\n" for row in rows)


def _cell(text: str | None) -> str:
    return printable(text or "")


def _hint(store: "Store", events: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    from facelatch.store import log as stored

    known = stored.kinds(store) if events else set()
    close = [
        match for kind in events if kind not in known for match in get_close_matches(kind, known, 1, 0.7)
    ]
    return f"; did you mean {' or '.join(close)}?" if close else ""
