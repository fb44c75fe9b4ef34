"""people lookalikes."""

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.output import progress, say, say_records
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem


@click.command("lookalikes", cls=Command)
@click.option(
    "--mark", nargs=2, metavar="NAME NAME", help="From now on these two need a card or PIN as well."
)
@click.option("--unmark", metavar="NAME", help="Their face alone will do again.")
@json_option
@pass_session
def command(session: Session, mark: tuple[str, str] | None, unmark: str | None, as_json: bool) -> None:
    """List the pairs who are marked as look-alikes, and any others whom the door could confuse.

    A mark stays when the other is removed, since they would otherwise get in as the one who remains.

    Example: facelatch people lookalikes --mark "Ana Silva" "Eva Silva"
    """
    if mark and unmark:
        raise click.UsageError("give --mark or --unmark, not both")
    if mark:
        _mark(session, mark)
    elif unmark:
        _unmark(session, unmark)
    else:
        _list(session, as_json)


def _mark(session: Session, names: tuple[str, str]) -> None:
    from facelatch.store import lookalikes, people

    with session.change() as change:
        one, other = (people.require(change.store, name) for name in names)
        if one == other or not (one.faces and other.faces):
            raise Problem("name two different people who each have a face enrolled")
        lookalikes.mark(change, one.id, other.id)
    say(f"{one.name} and {other.name} now need a card or PIN as well as their face.")


def _unmark(session: Session, name: str) -> None:
    from facelatch.resemblance import confusable_pairs
    from facelatch.store import lookalikes, people

    roster, rate = session.roster(), session.config().recognition.stranger_rate
    with session.change() as change:
        person = people.require(change.store, name)
        if not person.lookalike:
            raise Problem(f"{person.name} is not marked as a look-alike")
        if confusable_pairs(roster, rate, [person.id]):
            raise Problem(f"the door could still take {person.name} for somebody else who is enrolled")
        lookalikes.unmark(change, person.id)
    say(f"The face of {person.name} is enough again.")


def _list(session: Session, as_json: bool) -> None:
    from facelatch.resemblance import confusable_pairs
    from facelatch.store import lookalikes, people

    roster, rate = session.roster(), session.config().recognition.stranger_rate
    with progress("Comparing", len(roster.gallery)) as advance:
        found = confusable_pairs(roster, rate, roster.gallery.people, advance)
    marked, names = lookalikes.pairs(session.store()), people.names(session.store())
    rows = []
    for pair in marked | found:
        name, *other = sorted(names.get(member, "") for member in pair if member)
        rows.append({"name": name, "other": next(iter(other), None), "marked": pair in marked})
    say_records(sorted(rows, key=str), ("name", "other", "marked"), as_json, none="There are no look-alikes.")
