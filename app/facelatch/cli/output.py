"""Results on stdout; trouble, questions and progress on stderr. Whatever users wrote stays text."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from facelatch.errors import Problem
from facelatch.home import replace_file
from facelatch.text import printable
from facelatch.times import to_the_minute

_ISO_TIME = re.compile(r"[0-9-]{10}T[0-9:]{8}[+-][0-9:]{5}")


def say(line: str) -> None:
    """A result."""
    click.echo(printable(line))


def warn(line: str) -> None:
    """Progress or trouble."""
    click.echo(printable(line), err=True)


def confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise Problem("this cannot be undone; add --yes")
    if not yes:
        click.confirm(printable(question), abort=True, err=True)


def say_json(record: Mapping[str, Any]) -> None:
    click.echo(json.dumps(record))


def save(path: Path, content: bytes) -> None:
    """Names or faces, for this user alone. An installed home's umask would share them with the user's group."""
    replace_file(path, content, 0o600)


def say_fields(fields: Sequence[tuple[str, Any]]) -> None:
    """One record, a field a line."""
    width = max(len(label) for label, _ in fields)
    for label, value in fields:
        say(f"{label:<{width}}  {_cell(value)}")


def say_records(
    records: Iterable[Mapping[str, Any]], columns: Sequence[str], as_json: bool, none: str = ""
) -> None:
    """Whole records as JSON Lines, or the named fields as a table. `none` is said of an empty table."""
    if as_json:
        for record in records:
            say_json(record)
        return
    from rich.cells import cell_len, set_cell_size

    rows = [[_cell(record[column]) for column in columns] for record in records]
    if not rows:
        warn(none)
        return
    rows.insert(0, [column.replace("_", " ").upper() for column in columns])
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    click.echo("\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows))


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on stderr, where that is a terminal. Call the result with the number of items just done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield (lambda done: None) if bar.disable else partial(bar.advance, task)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "-"
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    if isinstance(value, str) and _ISO_TIME.fullmatch(value):
        return to_the_minute(value)
    return "-" if value in (None, "") else printable(str(value))
