"""The `facelatch` command. Each module holds a few thin commands, and imports heavy things only when run."""

import os
from importlib import import_module
from typing import Any

import click

from facelatch.cli.command import Group
from facelatch.cli.session import Session

COMMANDS = {
    "Set up": {
        "init": "setup",
        "config": "setup",
        "engine": "setup",
        "camera": "camera",
        "hardware": "checks",
        "doctor": "checks",
        "completion": "completion",
    },
    "People": {
        "invite": "enrol",
        "enroll": "enrol",
        "people": "people",
        "card": "credentials",
        "pin": "credentials",
        "consent": "people_faces",
        "identify": "enrol",
    },
    "Hotel": {"stay": "stay", "feed": "feed", "desk": "desk"},
    "Rules": {"schedule": "rules", "group": "rules", "holiday": "rules", "mode": "rules", "opening": "rules"},
    "The door": {
        "run": "terminal",
        "status": "door",
        "unlock": "door",
        "hold-open": "door",
        "lockdown": "door",
        "clock": "door",
        "relock": "terminal",
        "upkeep": "checks",
    },
    "Looking": {"watch": "watch", "log": "log", "report": "report", "why": "why", "access": "why"},
    "Backups": {"backup": "backup", "restore": "backup", "backups": "backup"},
    "The building": {"fleet": "fleet", "mqtt": "mqtt", "osdp": "osdp"},
    "Measure": {"replay": "terminal", "calibrate": "calibrate", "lab": "lab", "bench": "bench"},
}
MODULE_OF = {name: module for section in COMMANDS.values() for name, module in section.items()}


class _Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULE_OF:
            return None
        return getattr(import_module(f"facelatch.cli.{MODULE_OF[cmd_name]}"), cmd_name.replace("-", "_"))

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, ...]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as unknown:
            # Click looks for near names only among commands that are loaded already.
            raise click.NoSuchCommand(unknown.command_name, possibilities=MODULE_OF, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl([(name, c.get_short_help_str(70)) for name, c in commands.items() if c])


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="facelatch")
def root() -> None:
    """A face-recognition door terminal."""


def main() -> None:
    # The matrices are small; a pool of threads would only spin.
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    root(prog_name="facelatch", obj=Session())
