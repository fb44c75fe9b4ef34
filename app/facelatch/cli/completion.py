"""completion: the Tab key."""

import re
from contextlib import suppress

import click

from facelatch.cli.command import Command
from facelatch.cli.session import Session
from facelatch.errors import Problem

# A name may come from a booking site, and bash does not quote the $ or ` in what it completes.
PLAIN_NAME = re.compile(r"\w[\w .,'’-]*")


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands, options and names.

    Example: facelatch completion bash >> ~/.bashrc
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "facelatch", "_FACELATCH_COMPLETE").source())
    if shell == "bash":
        # Only for file names does bash quote what it completes, and a name may hold spaces.
        click.echo("compopt -o filenames facelatch")


def complete_name(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    from facelatch.store import people

    with suppress(Problem, OSError), ctx:
        return list(
            filter(PLAIN_NAME.fullmatch, people.names_starting(ctx.ensure_object(Session).store(), start))
        )
    return []


name_argument = click.argument("name", shell_complete=complete_name)
