"""status, unlock, hold-open, lockdown and clock: the door from day to day."""

import click

from facelatch.cli.command import Command, Group, json_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

LONGEST_HOLD_OPEN_S = 24 * 3600


@click.command(cls=Command)
@json_option
@pass_session
def status(session: Session, as_json: bool) -> None:
    """Show the terminal's health. The exit status is 1 if it is not running.

    Example: facelatch status
    """
    import msgspec

    from facelatch.terminal.requests import Status

    last_backup, warnings = _housekeeping(session)
    extras = {"last_backup": last_backup, "warnings": warnings}
    try:
        door = session.ask_door(Status()).status
    except Problem as problem:
        if as_json:
            say_json({"running": False, **extras})
        raise Problem(". Also, ".join([str(problem), *warnings])) from None
    assert door is not None
    if as_json:
        say_json({"running": True, **msgspec.to_builtins(door), **extras})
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
        ("backup", last_backup or "none"),
        *(("FAULT", f"{part}: {problem}") for part, problem in door.faults.items()),
        *(("WARNING", warning) for warning in warnings),
        *(("note", note) for note in door.notes),
    ]
    for label, text in lines:
        say(f"{label:<9} {text}")


def _housekeeping(session: Session) -> tuple[str | None, list[str]]:
    """The time of the last backup, and what needs seeing to. A broken home must not hide the door's own status."""
    from contextlib import suppress

    from facelatch.recovery import freshness
    from facelatch.store import feeds, retention
    from facelatch.store.database import Store
    from facelatch.times import local_text

    try:
        config = session.config()
    except (Problem, OSError):
        return None, []
    last = freshness.read(session.home)
    warnings = list(filter(None, [last.warning(config.backup, session.clock.unix())]))
    with suppress(Problem), Store.open(session.home.database, session.clock, busy_wait_s=0.2) as store:
        warnings += feeds.warnings(store) + retention.warnings(store)
    return local_text(last.made_at, config.zone) if last.made_at else None, warnings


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
    session.say_confirmations()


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
