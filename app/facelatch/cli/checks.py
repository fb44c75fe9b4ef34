"""doctor, hardware test and upkeep."""

import math
from collections.abc import Iterable
from dataclasses import asdict

import click

from facelatch.cli.command import Command, Group, json_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.commissioning.findings import Finding
from facelatch.errors import Problem


@click.command(cls=Command)
@json_option
@pass_session
def doctor(session: Session, as_json: bool) -> None:
    """Check camera, pins, clock, disk, database, models, heat and power. Exit status 1 if any fails.

    Example: facelatch doctor
    """
    from facelatch.commissioning.doctor import Doctor
    from facelatch.terminal.control_client import NotRunning
    from facelatch.terminal.requests import Status

    config = session.config()
    try:
        door = session.ask_door(Status()).status
    except NotRunning:
        door = None
    _report(Doctor(session.home, config, session.clock, door).examine(), as_json)


@click.group(cls=Group)
def hardware() -> None:
    """Try out the wiring."""


@hardware.command()
@click.option(
    "--wait", type=click.FloatRange(0.1, 600), default=20, show_default=True, help="Seconds for each input."
)
@json_option
@pass_session
def test(session: Session, wait: float, as_json: bool) -> None:
    """Go through each output and input, step by step. Stop the terminal first.

    Example: facelatch hardware test
    """
    from contextlib import suppress

    from facelatch.commissioning.hardware_test import HardwareTest
    from facelatch.hardware.pins import Pins
    from facelatch.terminal.live import sole_use, stop_on_signals

    if math.isnan(wait):
        raise click.BadParameter("that is not a number of seconds", param_hint="--wait")
    session.not_in_replay()
    config = session.config()
    with sole_use(session.home), Pins(config) as pins:
        # A dropped SSH connection must not leave the lock released.
        stop_on_signals(_abort)
        # It can open the door, so it is on record. A broken store is no reason to refuse a wiring test.
        with suppress(Problem), session.change() as change:
            change.audit("hardware_test")
        if not config.real_pins:
            warn("The pins are simulated, so nothing will move.")
        _report(
            HardwareTest(
                config, pins, warn, lambda question: click.confirm(question, None, err=True), wait
            ).run(),
            as_json,
        )


@click.command(cls=Command)
@pass_session
def upkeep(session: Session) -> None:
    """Check the database, and erase what has been kept long enough. A timer runs this daily.

    Example: facelatch upkeep
    """
    from facelatch.store import door_memory, retention
    from facelatch.terminal.requests import Refresh

    config, store = session.config(), session.store()
    store.check_integrity()
    if door_memory.clock_is_set(store, config):
        retention.erase_due(store, config.privacy, store.clock.unix())
    else:
        warn("nothing was erased for its age, since the clock is not set; see `facelatch clock trust`")
    session.tell_door(Refresh())
    store.compact()
    if not store.flush_erasures():
        warn("erasure is pending: another program is reading the database; the door will finish it")
    say("The database is sound.")


def _abort() -> None:
    raise click.Abort


def _report(findings: Iterable[Finding], as_json: bool) -> None:
    failed = False
    for finding in findings:
        failed = failed or finding.level == "fail"
        if as_json:
            say_json(asdict(finding))
            continue
        say(
            f"{'ok' if finding.level == 'ok' else finding.level.upper():<5} {finding.check:<13} {finding.detail}"
        )
        if finding.fix:
            say(f"{'':<19} fix: {finding.fix}")
    if failed:
        raise SystemExit(1)
