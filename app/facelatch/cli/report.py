"""report."""

import sys
from datetime import timedelta
from pathlib import Path

import click

from facelatch.cli.command import Command
from facelatch.cli.log import door_named, door_option, note_export, period, since_option, until_option
from facelatch.cli.output import save, say
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

USUAL_DAYS = 30


@click.command(cls=Command)
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), default="facelatch-report.html")
@door_option
@since_option
@until_option
@click.option("--title", default="Door report", show_default=True, help="The page's heading.")
@pass_session
def report(
    session: Session, file: Path, door: str | None, since: str | None, until: str | None, title: str
) -> None:
    """Write one HTML page of entries, refusals, alarms and second tries.

    It covers the last 30 days unless told otherwise. FILE is facelatch-report.html by default, and - prints it.

    Example: facelatch report march.html --since 2027-03-01 --until 2027-03-31
    """
    from facelatch.report import page
    from facelatch.text import tidy
    from facelatch.times import local_date, moment_of

    store, zone, now = session.store(), session.config().zone, session.clock.unix()
    start, end = period(session, since, until)
    end = now + 1 if end is None else end
    if start is None:
        start = moment_of(local_date(end - 1, zone) - timedelta(USUAL_DAYS - 1), zone).timestamp()
    if end <= start:
        raise Problem("--since is in the future; check the date, or give --until as well")
    printed = str(file) == "-"
    if not printed:
        session.check_output(file)
        _check_target(file)
    html = page.render(store, zone, start, end, tidy(title, "title"), door_named(store, door)).encode()
    note_export(session, "report")
    if printed:
        sys.stdout.buffer.write(html)
        return
    save(file, html)
    say(f"Wrote {file}. It holds names, so only you can read it.")


def _check_target(file: Path) -> None:
    if file.exists() and not (
        file.is_file() and (file.suffix in (".html", ".htm") or not file.stat().st_size)
    ):
        raise Problem(f"{file} exists and is not an HTML file, so it was not replaced; name another file")
