"""people import and people export."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli import imports
from facelatch.cli.command import Command, json_option
from facelatch.cli.completion import complete_name
from facelatch.cli.output import progress, save, say, say_json
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.times import DateOrder


@click.command("import", cls=Command)
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--consent", metavar="HOW", help="How they agreed. Needed for photos.")
@imports.dates_option
@imports.dry_run_option
@json_option
@pass_session
def import_(
    session: Session, path: Path, consent: str | None, order: "DateOrder | None", dry_run: bool, as_json: bool
) -> None:
    """Import a CSV or xlsx table, or a folder with a folder of photos for each person.

    A table has a name column, and may have card, group, from and until. What is good is taken, what is not
    is listed, and the exit status is then 1. Importing again adds nobody twice.

    Example: facelatch people import staff.xlsx --dry-run
    """
    from facelatch import importing
    from facelatch.text import tidy
    from facelatch_enroll import sheets, tables
    from facelatch_enroll.folders import people_folders

    config, actor = session.config(), session.actor
    if path.is_dir():
        if consent is None:
            raise click.UsageError("faces need --consent HOW: a note of how these people agreed")
        folders, rows, consent = people_folders(path), [], tidy(consent, "record of consent")
    else:
        table = tables.read_table(sheets.read_bytes(path))
        imports.name_ignored(table.ignored_headings)
        folders, rows = {}, table.rows
    if not (total := len(folders) + len(rows)):
        raise Problem(f"{path} holds nobody: it needs a row, or a folder of photos, for each person")
    with imports.target(session, dry_run) as (home, store), progress("Importing", total) as advance:
        if folders and consent:
            tally = importing.import_photos(home, config, store, actor, folders, consent, advance)
        else:
            tally = importing.import_rows(store, actor, rows, config.zone, order, advance)
    taken = f"{total - tally.outcomes['refused']:,} of {counted(total, 'person', 'people')}"
    imports.sum_up(tally, f"{'Would import' if dry_run else 'Imported'} {taken}", as_json, dry_run)


@click.command(cls=Command)
@click.argument("name", required=False, shell_complete=complete_name)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="For the roster, FILE.csv or FILE.xlsx. For a person, FILE.zip. With - it goes to stdout.",
)
@json_option
@pass_session
def export(session: Session, name: str | None, output: Path | None, as_json: bool) -> None:
    """Write the roster as a table or, for NAME, a zip file of everything that is held on them.

    The table leaves out hotel guests, and `people import` reads it back. It goes to stdout unless --output
    is given; the zip file is named after the person.

    Example: facelatch people export "Ana Silva" --output ana.zip
    """
    from facelatch import exporting
    from facelatch.store import people

    store, zone = session.store(), session.config().zone
    if name:
        person = people.require(store, name)
        output = output or Path(re.sub(r"\W+", "-", person.name).strip("-")[:50] + f"-{person.id[:8]}.zip")
        content, what = exporting.archive_of(store, person, zone), f"what is held on {person.name}"
    else:
        members = [person for person in people.everyone(store) if not person.guest]
        kind = output.suffix.lower() if output else ".jsonl" if as_json else ""
        content, what = exporting.roster_file(members, zone, kind), counted(len(members), "person", "people")
    output = None if output == Path("-") else output
    if output:
        session.check_output(output)
    elif name and sys.stdout.isatty():
        raise Problem("a zip file cannot be shown; name a file with --output")
    with session.change() as change:
        change.audit("exported", person.id if name else None, None if name else what)
    if not output:
        click.echo(content, nl=False)
        return
    save(output, content)
    say_json({"file": str(output)}) if as_json else say(f"Wrote {what} to {output}.")
