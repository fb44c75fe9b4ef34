"""run, relock and replay."""

import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session

if TYPE_CHECKING:
    from facelatch.terminal.replay import Replay, Row


@click.command(cls=Command)
@click.option(
    "--source", help="picamera, a webcam's number or device, an RTSP URL, a video, a folder or none."
)
@click.option("--quiet", is_flag=True, help="Print only faults, so that no name reaches a system journal.")
@json_option
@pass_session
def run(session: Session, source: str | None, quiet: bool, as_json: bool) -> None:
    """Run the terminal. With simulated pins, the keyboard presses the buttons.

    Example: facelatch run --source 0
    """
    from facelatch.hardware.cameras import check_present
    from facelatch.terminal import live

    session.not_in_replay()
    config = session.config()
    # A missing camera in the config is only a fault: exit, fire and cards must work without it.
    if source is not None:
        check_present(source)
    live.run(session.home, config, source, "quiet" if quiet else "json" if as_json else "text")


@click.command(cls=Command)
@pass_session
def relock(session: Session) -> None:
    """Lock a stopped terminal's door, unless there is a fire.

    systemd runs this after every stop.

    Example: facelatch relock
    """
    from facelatch.terminal import live

    session.not_in_replay()
    say("Locked." if live.relock(session.home) else "Left unlocked: the fire input is active.")


@click.command(cls=Command)
@click.argument("scenario", type=click.Path(path_type=Path))
@click.option("--signals", is_flag=True, help="Also print what the lights and buzzer say.")
@json_option
@pass_session
def replay(session: Session, scenario: Path, signals: bool, as_json: bool) -> None:
    """Run a scenario on a copy of the home. Into a pipe or file, it always prints JSON Lines.

    Example: facelatch replay visit/scenario.jsonl
    """
    from facelatch.terminal import replay as replaying
    from facelatch.terminal import scenario as scenarios
    from facelatch.terminal.wording import line_for

    session.not_in_replay()
    parsed = scenarios.read(scenario, session.config().zone)
    out, for_a_person = sys.stdout, not as_json and sys.stdout.isatty()

    def emit(row: "Row") -> None:
        if signals or "signal" not in row:
            # A scenario's command may be running, with stdout turned aside.
            with redirect_stdout(out):
                say(f"{row['t']:8.2f} s  {line_for(row)}") if for_a_person else say_json(row)

    replaying.replay(
        session.home, parsed, emit, lambda words, door: run_in_replay(words, door, parsed.folder)
    )


def run_in_replay(words: list[str], door: "Replay", folder: Path) -> None:
    """What the command prints goes to stderr. If it is refused, the scenario goes on, as a door would."""
    from facelatch.cli import root

    session = Session(door.home.state_dir, door.clock, door.ask)
    try:
        with redirect_stdout(sys.stderr), chdir(folder):
            root.main(words, "facelatch", standalone_mode=False, obj=session)
    except click.ClickException as error:
        warn(f"at {door.clock.elapsed:g} s, `{' '.join(words)}` was refused: {error.format_message()}")
    except (SystemExit, click.Abort):
        pass
