"""camera aim, learn and snapshot. They work whether the terminal is running or not."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Group
from facelatch.cli.output import save, say
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.terminal.requests import Peek, View


@click.group(cls=Group)
def camera() -> None:
    """Aim the camera, and teach it the empty scene."""


@camera.command()
@click.option("--once", is_flag=True, help="Draw one picture and stop.")
@pass_session
def aim(session: Session, once: bool) -> None:
    """Show the camera's view in the terminal, with advice, until Ctrl-C.

    Example: facelatch camera aim
    """
    from rich import console as terminals

    from facelatch.commissioning import aiming
    from facelatch.commissioning.drawing import Easel
    from facelatch.terminal.requests import Peek
    from facelatch.watching import display

    console = terminals.Console()
    easel = Easel(console)

    def screen() -> terminals.Group:
        return aiming.screen(look(Peek()), easel, console.width, console.height - 3)

    def whole_screen() -> display.Lines:
        options = console.options.update_dimensions(*console.size)
        return console.render_lines(terminals.Group(screen(), "Ctrl-C ends this."), options)

    with _looking(session, "camera_viewed") as look:
        if once or not display.can_draw(console):
            console.print(screen())
        else:
            display.keep_showing(console, whole_screen)


@camera.command()
@pass_session
def learn(session: Session) -> None:
    """Take the present view as the empty scene. Do this after moving the camera, with nobody in view.

    Example: facelatch camera learn
    """
    from facelatch.terminal.requests import Peek

    with _looking(session, "scene_taught") as look:
        look(Peek(learn=True))
    say("The empty scene is learnt.")


@camera.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@pass_session
def snapshot(session: Session, file: Path) -> None:
    """Save one picture as a JPEG. With - it goes to stdout.

    Example: ssh door facelatch camera snapshot - > view.jpg
    """
    from facelatch.terminal.requests import Peek

    piped = str(file) == "-"
    if piped and sys.stdout.isatty():
        raise Problem("a JPEG would garble this terminal; redirect it to a file")
    if not piped and file.suffix.lower() not in (".jpg", ".jpeg"):
        raise Problem(f"a snapshot is a JPEG; name it {file.stem}.jpg")
    with _looking(session, "snapshot_taken") as look:
        jpeg = look(Peek()).jpeg
    if piped:
        click.echo(jpeg, nl=False)
    else:
        save(file, jpeg)
        say(f"Saved {file}.")


@contextmanager
def _looking(session: Session, event: str) -> Iterator[Callable[["Peek"], "View"]]:
    """Through the running terminal, which holds the camera, or else directly. Who looked is logged."""
    from facelatch.terminal.requests import Status

    def through_terminal(request: "Peek") -> "View":
        view = session.ask_door(request).view
        assert view is not None
        return view

    looked = False

    def logged(request: "Peek") -> "View":
        nonlocal looked
        view = look(request)
        # At the first look, not at the end, which a dropped connection would never reach.
        if not looked:
            looked = True
            with session.change() as change:
                change.audit(event)
        return view

    source: AbstractContextManager[Callable[[Peek], View]] = nullcontext(through_terminal)
    if not session.tell_door(Status()):
        from facelatch.commissioning.camera_view import own_camera

        source = own_camera(session.home, session.config(), session.store())
    with source as look:
        yield logged
