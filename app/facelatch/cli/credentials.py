"""card and pin."""

import click

from facelatch.cli.command import Group, json_option
from facelatch.cli.completion import name_argument
from facelatch.cli.output import say, say_json
from facelatch.cli.session import Session, pass_session


@click.group(cls=Group)
def card() -> None:
    """Give and take away cards."""


@card.command("add")
@name_argument
@click.argument("number")
@pass_session
def card_add(session: Session, name: str, number: str) -> None:
    """Give a person a card. `facelatch hardware test` shows the number of one held to the reader.

    Example: facelatch card add "Ana Silva" 123456
    """
    from facelatch.store import credentials, people

    with session.change() as change:
        person = people.require(change.store, name)
        credentials.add_card(change, person.id, number)
    say(f"{person.name} has card {credentials.card_number(number)}.")


@card.command("remove")
@click.argument("number")
@pass_session
def card_remove(session: Session, number: str) -> None:
    """Cancel a card.

    Example: facelatch card remove 123456
    """
    from facelatch.store import credentials

    with session.change() as change:
        credentials.remove_card(change, number)
    say(f"Card {number} no longer opens the door.")
    session.say_confirmations()


@click.group(cls=Group)
def pin() -> None:
    """Give and take away PINs."""


@pin.command("new")
@name_argument
@click.option(
    "--duress", is_flag=True, help="A second PIN that opens as usual, and logs a silent call for help."
)
@json_option
@pass_session
def pin_new(session: Session, name: str, duress: bool, as_json: bool) -> None:
    """Make a PIN, in place of the old one. It is shown this once.

    Example: facelatch pin new "Ana Silva"
    """
    from facelatch.store import credentials, people

    with session.change() as change:
        person = people.require(change.store, name)
        digits = credentials.new_pin(change, person.id, duress=duress)
    if as_json:
        say_json({"name": person.name, "pin": digits, "duress": duress})
    else:
        say(f"{'Duress PIN' if duress else 'PIN'} for {person.name}: {digits} (type it, then #)")


@pin.command("remove")
@name_argument
@pass_session
def pin_remove(session: Session, name: str) -> None:
    """Cancel a person's PIN and duress PIN.

    Example: facelatch pin remove "Ana Silva"
    """
    from facelatch.store import credentials, people

    with session.change() as change:
        person = people.require(change.store, name)
        credentials.remove_pins(change, person.id)
    say(f"{person.name} has no PIN now.")
    session.say_confirmations()
