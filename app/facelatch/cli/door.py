"""status, log, unlock, hold-open, lockdown and clock: the door from day to day."""

import json
import sys

import click

from facelatch.cli.common import Command, Group, Session, json_option, pass_session, say, say_json, warn
from facelatch.errors import Problem

LONGEST_HOLD_OPEN_S = 24 * 3600
LINES_FOR_A_PERSON = 50
LINES_FOR_A_PROGRAM = 10_000


@click.command(cls=Command)
@json_option
@pass_session
def status(session: Session, as_json: bool) -> None:
    """Show the terminal's health. The exit status is 1 if it is not running.

    Example: facelatch status
    """
    import msgspec

    from facelatch.terminal.requests import Status

    try:
        door = session.ask_door(Status()).status
    except Problem:
        if as_json:
            say_json({"running": False})
        raise
    assert door is not None
    if as_json:
        say_json({"running": True, **msgspec.to_builtins(door)})
        return
    lock = f"open ({door.kept_open_by})" if door.kept_open_by else "open" if door.unlocked else "locked"
    lines = [
        ("terminal", f"running, process {door.pid}, {door.pins} pins"),
        ("lock", lock + (", LOCKDOWN" if door.lockdown else "") + (", ALARM" if door.alarm else "")),
        (
            "faces",
            f"{'working' if door.faces_work else 'not working'}: {door.engine} engine, camera {door.source}",
        ),
        ("inputs", ", ".join(door.active_inputs) or "all at rest"),
        ("clock", "trusted" if door.clock_trusted else "not trusted"),
        *(("FAULT", f"{part}: {problem}") for part, problem in door.faults.items()),
        *(("note", note) for note in door.notes),
    ]
    for label, text in lines:
        say(f"{label:<9} {text}")


@click.command(cls=Command)
@click.option("--last", "-n", type=click.IntRange(1, 10**12), metavar="N", help="Only the last N events.")
@click.option("--all", "everything", is_flag=True, help="Every event.")
@json_option
@pass_session
def log(session: Session, last: int | None, everything: bool, as_json: bool) -> None:
    """Print the event log, oldest first: the last 50 events on a terminal, otherwise the last 10,000.

    Example: facelatch log --last 20
    """
    from facelatch.store import log as stored
    from facelatch.terminal.wording import line_for

    store, zone = session.store(), session.config().zone
    usual = LINES_FOR_A_PERSON if sys.stdout.isatty() and not as_json else LINES_FOR_A_PROGRAM
    cursor = 0 if everything else stored.cursor_before_last(store, last or usual)
    if cursor and not last:
        warn(f"These are the last {usual:,} events; --all prints every one.")
    for entry in stored.after(store, cursor):
        row = entry.as_row(zone)
        # Not through click, which flushes every line.
        print(json.dumps(row) if as_json else f"{row['time'][:19].replace('T', ' ')}  {line_for(row)}")


@click.command(cls=Command)
@pass_session
def unlock(session: Session) -> None:
    """Open the door once.

    Example: facelatch unlock
    """
    from facelatch.terminal.requests import Unlock

    reply = session.ask_door(Unlock(session.actor, session.clock.steady()))
    say("Unlocked.")
    if reply.note:
        warn(reply.note)


@click.command("hold-open", cls=Command)
@click.argument("length")
@pass_session
def hold_open(session: Session, length: str) -> None:
    """Keep the door unlocked for a while, 24 hours at most. The length `off` ends it.

    Example: facelatch hold-open 45m
    """
    from facelatch.store import rules
    from facelatch.terminal.control_client import NotRunning
    from facelatch.terminal.requests import Status
    from facelatch.times import local_text, parse_seconds

    seconds = 0 if length == "off" else parse_seconds(length)
    if seconds > LONGEST_HOLD_OPEN_S:
        raise Problem("a hold-open may last 24 hours at most; for regular hours use `facelatch opening`")
    if seconds:
        try:
            door = session.ask_door(Status()).status
        except NotRunning:
            # Or it would spring open whenever the terminal next starts.
            raise NotRunning("the terminal is not running, so nothing was changed") from None
        if door and not door.clock_trusted:
            raise Problem("the clock is not trusted; if it is right, run `facelatch clock trust`")
    with session.change() as change:
        rules.set_hold_open(change, change.at + seconds if seconds else None)
    say(
        f"Open until {local_text(change.at + seconds, session.config().zone)}."
        if seconds
        else "Hold-open ended."
    )


@click.command(cls=Command)
@click.argument("state", type=click.Choice(["on", "off"]))
@pass_session
def lockdown(session: Session, state: str) -> None:
    """Let nobody in until it is turned off. Exit and fire still open the door.

    Example: facelatch lockdown on
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.set_lockdown(change, state == "on")
    say("Lockdown: nobody can enter." if state == "on" else "Lockdown lifted.")


@click.group(cls=Group)
def clock() -> None:
    """Vouch for the time on a door with no network."""


@clock.command()
@pass_session
def trust(session: Session) -> None:
    """Declare this machine's time right, until the next boot. Check `date` first.

    Example: facelatch clock trust
    """
    from facelatch import system_clock
    from facelatch.store import door_memory
    from facelatch.times import local_text

    with session.change() as change:
        door_memory.trust_clock(change, system_clock.boot_id())
    say(f"The door now takes it to be {local_text(change.at, session.config().zone)}.")
