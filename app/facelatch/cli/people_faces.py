"""consent, and the `people` commands that undo faces."""

from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Command, Group, json_option, yes_option
from facelatch.cli.completion import complete_name, name_argument
from facelatch.cli.output import confirm, say, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.store.database import Change


@click.group(cls=Group)
def consent() -> None:
    """Show and withdraw consent to keeping a face."""


@consent.command("list")
@click.argument("name", required=False, shell_complete=complete_name)
@json_option
@pass_session
def consent_list(session: Session, name: str | None, as_json: bool) -> None:
    """List the consent behind each stored face. Withdrawals are in the log, as `face_erased`.

    Example: facelatch consent list
    """
    from facelatch.exporting import consent_record
    from facelatch.store import faces, people

    store, zone = session.store(), session.config().zone
    consents = faces.consents(store, people.require(store, name).id if name else None)
    consents += [] if name else faces.consents_to_fits(store)
    columns = ("name", "given", "photos", "recorded_by", "how")
    say_records((consent_record(one, zone) for one in consents), columns, as_json, none="No face is stored.")


@consent.command()
@name_argument
@yes_option
@pass_session
def withdraw(session: Session, name: str, yes: bool) -> None:
    """Erase a person's face. Their card and PIN go on working.

    Example: facelatch consent withdraw "Ana Silva" --yes
    """
    from facelatch.store import faces, invitations, people

    person = people.require(session.store(), name)
    if not person.faces and not invitations.open_until(session.store(), person.id):
        raise Problem(f"no face of {person.name} is stored")
    confirm(f"Erase the face of {person.name} for good?", yes)
    with session.change() as change:
        if invitations.withdraw_from(change, person.id):
            change.audit("invitation_withdrawn", person.id)
        faces.erase_for_good(change, person, "consent withdrawn")
    say(f"Erased the face of {person.name}.")
    session.say_confirmations()
    name_erased_fits(change)
    if not person.cards and not person.has_pin:
        warn("They have no card or PIN, so they cannot get in now; `facelatch pin new` gives them one.")


@click.command("undo-enrolment", cls=Command)
@name_argument
@yes_option
@pass_session
def undo_enrolment(session: Session, name: str, yes: bool) -> None:
    """Erase the photos of a person's latest enrolment, as when the wrong person held the button.

    Earlier enrolments stay, unless this one replaced them.

    Example: facelatch people undo-enrolment "Ana Silva" --yes
    """
    from facelatch.store import faces, people
    from facelatch.times import in_words

    store, zone = session.store(), session.config().zone
    person = people.require(store, name)
    if not (consents := faces.consents(store, person.id)):
        raise Problem(f"no face of {person.name} is stored")
    latest = f"{counted(consents[-1].photos, 'photo')} of {in_words(consents[-1].given_at, zone)}"
    confirm(f"Erase the {latest} from {person.name}?", yes)
    with session.change() as change:
        faces.undo_enrolment(change, person)
    say(f"Erased the {latest}. {person.name} has {counted(person.faces - consents[-1].photos, 'photo')} now.")


@click.command("undo-updates", cls=Command)
@name_argument
@pass_session
def undo_updates(session: Session, name: str) -> None:
    """Forget what the door has learnt of a face since it was enrolled.

    Example: facelatch people undo-updates "Ana Silva"
    """
    from facelatch.store import faces, people

    with session.change() as change:
        person = people.require(change.store, name)
        undone = faces.undo_updates(change, person.id)
    say(f"Undid {counted(undone, 'update')} of {person.name}.")


def name_erased_fits(change: "Change") -> None:
    from facelatch.store import fits

    for notice in fits.erased_since(change.store, change.at):
        warn(f"A fit that may hold their face was erased too: {notice}, without their photos.")
