"""people: the roster."""

import sys
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.common import Group, Session, json_option, pass_session, progress, say, say_records, warn
from facelatch.cli.person_options import namesake_option, person_options, with_options
from facelatch.errors import Problem
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.store.people import Person

yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.group(cls=Group)
def people() -> None:
    """List, add, change and erase people."""


@people.command("list")
@click.argument("name", required=False)
@json_option
@pass_session
def list_(session: Session, name: str | None, as_json: bool) -> None:
    """List everybody, or one person.

    Example: facelatch people list --json
    """
    from facelatch.store import people as stored

    store, zone = session.store(), session.config().zone
    rows = [
        _row(person, zone) for person in ([stored.require(store, name)] if name else stored.everyone(store))
    ]
    if not as_json:
        for row in rows:
            row["id"] = row["id"][: stored.SHORT_ID]
            row["notes"] = [
                flag for flag in ("suspended", "enroller", "extra_time", "lookalike") if row[flag]
            ]
            row.update({end: row[end][:16].replace("T", " ") for end in ("from", "until") if row[end]})
    columns = ("id", "name", "faces", "cards", "pin", "groups", "from", "until", "notes")
    say_records(rows, columns, as_json, none="Nobody yet. Start with `facelatch invite NAME`.")


@people.command()
@click.argument("name")
@click.option("--card", metavar="NUMBER", help="Their card.")
@person_options
@namesake_option
@pass_session
def add(session: Session, /, name: str, card: str | None, namesake: bool, **options: Any) -> None:
    """Add a person with no face.

    Example: facelatch people add "Ben Okoro" --card 123456 --until 2027-03-31
    """
    from facelatch.store import credentials
    from facelatch.store import people as stored

    details = with_options(stored.Details(name), options, session.config().zone)
    with session.change() as change:
        if not namesake and stored.find(change.store, name):
            raise Problem(f"{name} is on the roster; use `people change`, or --namesake for somebody else")
        person = stored.add(change, details)
        if card is not None:
            credentials.add_card(change, person, card)
    say(f"Added {stored.name_of(change.store, person)} ({person[: stored.SHORT_ID]}).")


@people.command("change")
@click.argument("name")
@click.option("--name", "new_name", metavar="NEW", help="Rename them.")
@person_options
@pass_session
def change_(session: Session, /, name: str, new_name: str | None, **options: Any) -> None:
    """Change a name, groups, dates or roles. The word none clears the groups or a date.

    Example: facelatch people change "New person 1" --name "Ana Silva" --group staff
    """
    if new_name is None and all(value in (None, ()) for value in options.values()):
        raise click.UsageError("say what to change")
    say(f"Changed {_update(session, name, options | {'name': new_name})}.")


@people.command()
@click.argument("name")
@pass_session
def suspend(session: Session, name: str) -> None:
    """Keep a person out, without erasing anything.

    Example: facelatch people suspend "Ben Okoro"
    """
    say(f"Suspended {_update(session, name, {'suspended': True})}.")


@people.command()
@click.argument("name")
@pass_session
def resume(session: Session, name: str) -> None:
    """End a suspension.

    Example: facelatch people resume "Ben Okoro"
    """
    say(f"{_update(session, name, {'suspended': False})} may enter again.")


@people.command()
@click.argument("name")
@yes_option
@pass_session
def remove(session: Session, name: str, yes: bool) -> None:
    """Erase a person: name, face, cards and PINs. Their log rows stay, without the name.

    Example: facelatch people remove "Ben Okoro" --yes
    """
    from facelatch.store import people as stored

    person = stored.require(session.store(), name)
    _confirm(f"Erase {person.name} for good?", yes)
    with session.change() as change:
        stored.remove(change, stored.require(change.store, person.id))
    say(f"Removed {person.name}.")


@people.command("undo-updates")
@click.argument("name")
@pass_session
def undo_updates(session: Session, name: str) -> None:
    """Forget what the door has learnt of a face since it was enrolled.

    Example: facelatch people undo-updates "Ana Silva"
    """
    from facelatch.store import faces
    from facelatch.store import people as stored

    with session.change() as change:
        person = stored.require(change.store, name)
        undone = faces.undo_updates(change, person.id)
    say(f"Undid {counted(undone, 'update')} of {person.name}.")


@people.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--consent", metavar="HOW", help="How they agreed. Needed for photos.")
@pass_session
def import_(session: Session, path: Path, consent: str | None) -> None:
    """Import a folder with a folder of photos for each person, or a CSV table.

    A table has a name column, and may have card, group, from and until. What is good is taken, what is not
    is listed, and the exit status is then 1.

    Example: facelatch people import staff.csv
    """
    from facelatch import importing
    from facelatch.text import tidy
    from facelatch_enroll.tables import read_table

    config, store = session.config(), session.store()
    if path.is_dir():
        from facelatch_enroll.folders import people_folders

        if consent is None:
            raise click.UsageError("faces need --consent HOW: a note of how these people agreed")
        folders, consent = people_folders(path), tidy(consent, "record of consent")
        total = len(folders)
        outcomes = importing.import_photos(session.home, config, store, session.actor, folders, consent)
    else:
        table = read_table(path)
        if table.ignored_headings:
            warn(f"Columns not used: {', '.join(table.ignored_headings)}.")
        total, outcomes = (
            len(table.rows),
            importing.import_rows(store, session.actor, table.rows, config.zone),
        )
    if not total:
        raise Problem(f"{path} holds nobody: it needs a row, or a folder of photos, for each person")
    taken = complaints = 0
    with progress("Importing", total) as advance:
        for outcome in outcomes:
            taken, complaints = taken + outcome.taken, complaints + len(outcome.complaints)
            for complaint in outcome.complaints:
                warn(complaint)
            advance(1)
    say(f"Imported {taken:,} of {counted(total, 'person', 'people')}.")
    if complaints:
        raise SystemExit(1)


def _update(session: Session, name: str, options: dict[str, Any]) -> str:
    from facelatch.store import people as stored

    with session.change() as change:
        person = stored.require(change.store, name)
        details = with_options(person.details, options, session.config().zone)
        stored.update(change, person, details)
    return details.name


def _confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise Problem("this cannot be undone; add --yes")
    if not yes:
        click.confirm(question, abort=True, err=True)


def _row(person: "Person", zone: tzinfo) -> dict[str, Any]:
    from facelatch.times import local_text

    details = person.details
    return {
        "id": person.id,
        "name": details.name,
        "faces": person.faces,
        "cards": person.cards,
        "pin": person.has_pin,
        "groups": details.groups,
        "from": details.valid_from and local_text(details.valid_from, zone),
        "until": details.valid_until and local_text(details.valid_until, zone),
        "suspended": details.suspended,
        "enroller": details.enroller,
        "extra_time": details.extra_time,
        "lookalike": person.lookalike,
    }
