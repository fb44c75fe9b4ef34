"""watch."""

import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.output import say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from datetime import tzinfo

    from facelatch.watching.watcher import Moment

NICENESS = 15


@click.command(cls=Command)
@click.option("--once", is_flag=True, help="Print one screen and stop.")
@click.option("--no-picture", is_flag=True, help="Words only, for a slow connection.")
@json_option
@pass_session
def watch(session: Session, once: bool, no_picture: bool, as_json: bool) -> None:
    """Show the door, its latest events and the camera, live.

    Press q to quit. With --json, or with no terminal to draw on, it prints the present moment and stops. No
    picture is stored.

    Example: ssh -t door facelatch watch
    """
    from rich.console import Console
    from rich.segment import SegmentLines

    from facelatch.watching import display
    from facelatch.watching.screen import Screen
    from facelatch.watching.watcher import Watcher

    session.not_in_replay()
    config, console = session.config(), Console()
    # A name that this terminal's encoding lacks must not end the watch.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    with closing(Watcher(session.home, config, session.clock, session.actor)) as watcher:
        if display.can_draw(console) and not (once or as_json):
            os.nice(NICENESS)
            screen = Screen(console, config.zone, with_picture=not no_picture, hint=display.HINT)
            display.keep_showing(console, lambda: screen.lines(watcher.look()))
            return
        moment = watcher.look_once()
    if as_json:
        say_json(_record(moment, config.zone))
    elif moment.door:
        lines = Screen(console, config.zone, with_picture=not no_picture).lines(moment)
        console.print(SegmentLines(lines, new_lines=True))
        if not once:
            warn("This is one moment. The live view needs a terminal: over SSH, use `ssh -t`.")
    if moment.door is None:
        raise Problem(moment.why_not)


def _record(moment: "Moment", zone: "tzinfo") -> dict[str, Any]:
    from msgspec import to_builtins

    return {
        "t": round(moment.unix, 3),
        "door": to_builtins(moment.door),
        "faces": to_builtins(moment.faces),
        "problem": moment.why_not or moment.store_problem,
        "events": [entry.as_row(zone) for entry in moment.events],
    }
