"""desk: the receptionist's screen."""

import sys

import click

from facelatch.cli.command import Command
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem


@click.command(cls=Command)
@pass_session
def desk(session: Session) -> None:
    """Open the receptionist's screen.

    It has arrivals, check-in and check-out, PINs, the doorbell and unlock. It shows guests only and runs
    nothing else, so it is safe as an SSH forced command.

    Example: facelatch desk
    """
    session.not_in_replay()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("the desk needs a terminal; connect with `ssh NAME@HOST` and no command")
    from facelatch.desk.screen import DeskApp

    session.store()
    app = DeskApp(session)
    app.run()
    sys.exit(app.return_code)
