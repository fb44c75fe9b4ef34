"""why and access: who gets in, and who could."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.completion import name_argument
from facelatch.cli.output import say, say_json, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.store.database import Store

NEAR_S = 300
REFUSALS = ("denied", "pin_requested", "face_requested")
MOST_ENTRIES = 20


@click.command(cls=Command)
@name_argument
@click.option("--at", metavar="TIME", help='Such as "2027-03-01 07:40", "yesterday 18:05" or 08:15.')
@json_option
@pass_session
def why(session: Session, name: str, at: str | None, as_json: bool) -> None:
    """Say whether a person would get in, and explain their refusals.

    It also shows what the door logged within five minutes of that time, or else their latest refusal.

    Example: facelatch why "Ana Silva" --at "yesterday 18:05"
    """
    from facelatch import explaining
    from facelatch.store import log, people
    from facelatch.terminal.wording import timed_line_for
    from facelatch.times import in_words, local_text

    config, store, now = session.config(), session.store(), session.clock.unix()
    person, asked = people.require(store, name), session.moment(at) if at else None
    verdict = explaining.verdict(store, config, person, asked, clock_trusted=_door_trusts_its_clock(session))
    unix = asked or now
    entries = log.around(store, person.id, unix - NEAR_S, unix + NEAR_S)[-MOST_ENTRIES:]
    if not entries and not asked and (refused := log.latest(store, person.id, REFUSALS)):
        entries = [refused]
    rows: list[dict[str, Any]] = [
        entry.as_row(config.zone) | {"advice": explaining.advice_for(entry.reason)} for entry in entries
    ]
    _warn_if_forgotten(session, store, unix)
    if as_json:
        say_json({"name": person.name, "at": local_text(unix, config.zone), **asdict(verdict), "log": rows})
        return
    may = ("could" if unix < now else "can") + ("" if verdict.allowed else " not")
    when = f"on {in_words(asked, config.zone)}" if asked else "now"
    answer = f"{person.name} {may.replace('can not', 'cannot')} get in {when}"
    say(f"{answer}, {verdict.explanation}." if verdict.allowed else f"{answer}: {verdict.reason}.")
    if not verdict.allowed:
        say(f"  {verdict.explanation}")
    if rows:
        say("The log shows:")
    for row in rows:
        say(f"  {timed_line_for(row)}")
    for advice in dict.fromkeys(filter(None, (row["advice"] for row in rows))):
        say(f"Note: {advice}.")


@click.command(cls=Command)
@click.argument("day", default="today")
@json_option
@pass_session
def access(session: Session, day: str, as_json: bool) -> None:
    """List who had the right to enter on a day, past or future.

    Somebody who has since been removed is listed by ID, without a name.

    Example: facelatch access 2027-03-01
    """
    from facelatch.access import on_day
    from facelatch.store import people
    from facelatch.times import local_date, local_text

    store, zone = session.store(), session.config().zone
    start, names = session.moment(day), people.names(store)
    rows = [
        {
            "id": had.person if as_json else had.person[: people.SHORT_ID],
            "name": names.get(had.person, None if as_json else "(removed)"),
            "groups": had.groups,
            "earliest": local_text(had.first, zone),
            "until": had.valid_until and local_text(had.valid_until, zone),
        }
        for had in sorted(
            on_day(store, local_date(start, zone), zone), key=lambda had: names.get(had.person, "").casefold()
        )
    ]
    _warn_if_forgotten(session, store, start)
    say_records(rows, ("id", "name", "groups", "earliest", "until"), as_json, none="Nobody.")


def _warn_if_forgotten(session: Session, store: "Store", unix: float) -> None:
    from facelatch.store import history
    from facelatch.times import in_words

    if unix < (known_from := history.known_from(store)):
        since = in_words(known_from, session.config().zone)
        warn(f"Changes to rights before {since} are not on record, so this answer may be wrong.")


def _door_trusts_its_clock(session: Session) -> bool:
    """Taken as so while the terminal is stopped."""
    from facelatch.terminal.requests import Status

    try:
        door = session.ask_door(Status()).status
    except Problem:
        return True
    return door is None or door.clock_trusted
