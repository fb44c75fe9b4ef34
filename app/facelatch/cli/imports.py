"""What `people import`, `stay import` and the feeds share: their options, a dry run, and the summing up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session

if TYPE_CHECKING:
    from facelatch.batches import Tally
    from facelatch.home import Home
    from facelatch.store.database import Store

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
dates_option = click.option(
    "--dates", "order", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2027."
)


@contextmanager
def target(session: Session, dry_run: bool) -> Iterator[tuple["Home", "Store"]]:
    """A dry run is the real import on a copy, so it finds everything that the real one would."""
    from facelatch.scratch import scratch_copy

    if dry_run:
        with scratch_copy(session.home, session.clock) as copy:
            yield copy
    else:
        yield session.home, session.store()
        session.settle()


def name_ignored(headings: list[str]) -> None:
    if headings:
        warn(f"Columns not used: {', '.join(headings)}.")


def sum_up(tally: "Tally", headline: str, as_json: bool, dry_run: bool = False) -> None:
    """Exits with status 1 if anything was refused."""
    tell(tally, headline, as_json, dry_run=dry_run)
    if dry_run and not as_json:
        say("That was a dry run: nothing was changed.")
    if tally.complaints:
        raise SystemExit(1)


def tell(tally: "Tally", headline: str, as_json: bool, **fields: object) -> None:
    for line in (*tally.notes, *tally.complaints):
        warn(line)
    if tally.needs_date_order:
        warn("To have such dates read, add --dates day-first or --dates month-first.")
    if as_json:
        say_json(fields | {outcome.replace(" ", "_"): n for outcome, n in tally.outcomes.items()})
    else:
        say(f"{headline}: {tally}.")
