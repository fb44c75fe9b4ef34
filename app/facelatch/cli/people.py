"""people: the roster."""

from typing import Any

import click

from facelatch.cli import people_faces, people_files, people_lookalikes
from facelatch.cli.command import Group, json_option, yes_option
from facelatch.cli.completion import complete_name, name_argument
from facelatch.cli.output import confirm, say, say_fields, say_json, say_records, warn
from facelatch.cli.person_options import namesake_option, person_options, with_options
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted, search_key

FLAGS = ("suspended", "enroller", "extra_time", "lookalike", "guest")


@click.group(
    cls=Group,
    commands=[
        *(people_files.import_, people_files.export),
        *(people_faces.undo_enrolment, people_faces.undo_updates, people_lookalikes.command),
    ],
)
def people() -> None:
    """List, add, change, import, export and erase people."""


@people.command("list")
@click.argument("name", required=False, shell_complete=complete_name)
@click.option("--group", metavar="GROUP", help="Only its members.")
@click.option("--left", is_flag=True, help="Only those whose access has ended.")
@json_option
@pass_session
def list_(session: Session, name: str | None, group: str | None, left: bool, as_json: bool) -> None:
    """List everybody, or one person.

    Example: facelatch people list --group staff --json
    """
    from facelatch.exporting import person_record
    from facelatch.store import people as stored
    from facelatch.store import rules

    store, zone, now = session.store(), session.config().zone, session.clock.unix()
    listed = [stored.require(store, name)] if name else stored.everyone(store)
    if group and rules.require_group(store, group):
        listed = [person for person in listed if search_key(group) in person.details.groups]
    if left:
        listed = [person for person in listed if (end := person.details.valid_until) and end <= now]
    rows = [person_record(person, zone) for person in listed]
    if not as_json:
        for row in rows:
            row.update(id=row["id"][: stored.SHORT_ID], notes=[flag for flag in FLAGS if row[flag]])
    columns = ("id", "name", "faces", "cards", "pin", "groups", "from", "until", "notes")
    none = "Nobody." if group or left else "Nobody yet. Start with `facelatch invite NAME`."
    say_records(rows, columns, as_json, none)


@people.command()
@name_argument
@json_option
@pass_session
def show(session: Session, name: str, as_json: bool) -> None:
    """Show one person: rights, credentials, consent and last entry.

    Example: facelatch people show "Ana Silva"
    """
    from facelatch.exporting import full_record
    from facelatch.store import log
    from facelatch.store import people as stored
    from facelatch.times import local_text

    store, zone = session.store(), session.config().zone
    person = stored.require(store, name)
    entered = log.latest(store, person.id, log.ENTRIES)
    record = full_record(store, person, zone)
    record["last_entry"] = local_text(entered.at, zone) if entered else None
    if as_json:
        say_json(record)
        return
    stay = record["stay"]
    fields = [(key, record[key]) for key in ("name", "id", "groups", "from", "until", "cards", "pin")]
    fields.append(("face", (person.faces and counted(person.faces, "photo")) or None))
    fields += [
        ("consent", f"{one['how']} ({one['given'][:10]}, recorded by {one['recorded_by']})")
        for one in record["consents"]
    ]
    fields += [("stay", f"{stay['stay']}, room {stay['room'] or '-'}, {stay['state']}")] if stay else []
    fields += [("invited until", record["invited_until"])] if record["invited_until"] else []
    fields += [("notes", [flag for flag in FLAGS if record[flag]]), ("last entry", record["last_entry"])]
    say_fields(fields)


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

    details = with_options(stored.Details(name), options, session)
    with session.change() as change:
        if not namesake and stored.count_called(change.store, name):
            raise Problem(f"{name} is on the roster; use `people change`, or --namesake for somebody else")
        person = stored.add(change, details)
        if card is not None:
            credentials.add_card(change, person, card)
    say(f"Added {stored.name_of(change.store, person)} ({person[: stored.SHORT_ID]}).")


@people.command("change")
@name_argument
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
@name_argument
@click.argument("new_name", metavar="NEW")
@pass_session
def rename(session: Session, name: str, new_name: str) -> None:
    """Give a person another name. The log follows.

    Example: facelatch people rename "New person 1" "Ana Silva"
    """
    say(f"Renamed to {_update(session, name, {'name': new_name})}.")


@people.command()
@name_argument
@pass_session
def suspend(session: Session, name: str) -> None:
    """Keep a person out, without erasing anything.

    Example: facelatch people suspend "Ben Okoro"
    """
    say(f"Suspended {_update(session, name, {'suspended': True})}.")
    session.say_confirmations()


@people.command()
@name_argument
@pass_session
def resume(session: Session, name: str) -> None:
    """End a suspension.

    Example: facelatch people resume "Ben Okoro"
    """
    say(f"{_update(session, name, {'suspended': False})} may enter again.")


@people.command()
@name_argument
@yes_option
@pass_session
def remove(session: Session, name: str, yes: bool) -> None:
    """Erase a person: name, face, cards and PINs. Their log rows stay, without the name.

    Example: facelatch people remove "Ben Okoro" --yes
    """
    from facelatch.store import people as stored
    from facelatch.store import stays

    person = stored.require(session.store(), name)
    party = stays.of_guest(session.store(), person.id)
    confirm(f"Erase {person.name} for good?", yes)
    with session.change() as change:
        stored.remove(change, stored.require(change.store, person.id))
    say(f"Removed {person.name}.")
    session.say_confirmations()
    people_faces.name_erased_fits(change)
    if person.lookalike:
        warn("Whoever looks like them still needs a card or PIN as well; see `facelatch people lookalikes`.")
    if party and party.is_open and person.has_pin and len(party.guests) > 1:
        warn(
            f"Their PIN went with them; `facelatch stay pin {party.label}` makes one for the rest of the party."
        )


def _update(session: Session, name: str, options: dict[str, Any]) -> str:
    from facelatch.store import people as stored

    with session.change() as change:
        person = stored.require(change.store, name)
        details = with_options(person.details, options, session)
        stored.update(change, person, details)
    if options.get("name") and stored.count_called(change.store, details.name) > 1:
        warn(f"Somebody else is called {details.name} too, so commands now need an ID for either.")
    return details.name
