"""What makes a command: `--home`, the usual options, and one-line errors."""

from pathlib import Path
from typing import Any

import click

from facelatch.cli.session import Session
from facelatch.errors import Problem
from facelatch.text import printable
from facelatch_enroll.errors import Unusable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


def _take_home(ctx: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder is not None:
        session = ctx.ensure_object(Session)
        if session.replayed_door:
            raise click.BadParameter("a scenario's commands always act on the replay's copy of the home")
        session.folder = folder


class Command(click.Command):
    """Takes `--home`, and turns refusals into one line and exit status 1."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(
            click.Option(
                ["--home"],
                type=click.Path(file_okay=False, path_type=Path),
                metavar="DIR",
                callback=_take_home,
                expose_value=False,
                help="The terminal's folder (or set FACELATCH_HOME).",
            )
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Problem, Unusable) as refusal:
            raise click.ClickException(printable(str(refusal))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{where}{error.strerror or error}")) from None


class Group(Command, click.Group):
    command_class = Command
    group_class = type
