"""Rewrites the tables of commands, settings and signals in docs/ from the code. A test keeps them in step."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from facelatch import config_file
from facelatch.cli import root
from facelatch.door.signals import PATTERNS

DOCS = Path(__file__).parents[1] / "docs"


def commands(group: click.Group = root, path: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path}{name} ")
        elif command:
            yield path + name, command


def command_rows() -> Iterator[tuple[str, ...]]:
    yield "command", "does"
    for name, command in commands():
        arguments = command.collect_usage_pieces(click.Context(command))[1:]
        usage = " ".join([name, *arguments]).replace("|", "\\|")
        yield f"`{usage}`", " ".join((command.help or "").split("\n\n")[0].split())


def setting_rows() -> Iterator[tuple[str, ...]]:
    yield "setting", "default", "may be", "meaning"
    for key, setting in config_file.settings().items():
        yield f"`{key}`", f"`{json.dumps(setting.default)}`", setting.choices, setting.description


def signal_rows() -> Iterator[tuple[str, ...]]:
    yield "signal", "green", "red", "buzzer"
    for name, pattern in PATTERNS.items():
        yield name, *(f"`{track}`" if track else "" for track in (pattern.green, pattern.red, pattern.buzzer))


def pages() -> Iterator[tuple[Path, str]]:
    """Each page, as it should read."""
    for page, mark, rows in (
        ("commands.md", "commands", command_rows()),
        ("configuration.md", "settings", setting_rows()),
        ("door.md", "signals", signal_rows()),
    ):
        header, *body = rows
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))
        before, after = re.split(
            f"(?s)(?<=<!-- {mark} -->\n).*?(?=<!-- end -->)", (DOCS / page).read_text(), maxsplit=1
        )
        yield DOCS / page, before + table + after


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
