"""The options that describe a person, shared by every command that adds or changes one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.session import Session

if TYPE_CHECKING:
    from facelatch.store.database import Change
    from facelatch.store.people import Details

NONE = "none"

namesake_option = click.option(
    "--namesake", is_flag=True, help="This is somebody new, with a name already in use."
)
lookalike_option = click.option(
    "--lookalike", is_flag=True, help="Allow a face like a member's. Both then need a card or PIN."
)


def person_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets them as keywords, to pass to `with_options`."""
    for option in (
        click.option("--extra-time/--no-extra-time", default=None, help="They need longer to get through."),
        click.option("--enroller/--no-enroller", default=None, help="They may invite people at the button."),
        click.option(
            "--until", "valid_until", metavar="TIME", help="When access ends. A date includes that day."
        ),
        click.option("--from", "valid_from", metavar="TIME", help="When access starts."),
        click.option(
            "--group", "groups", multiple=True, metavar="GROUP", help="Repeatable. No group: any hour."
        ),
    ):
        command = option(command)
    return command


def with_options(details: "Details", options: dict[str, Any], session: Session) -> "Details":
    """Only what was given changes. The word `none` clears a date or the groups."""
    from msgspec.structs import replace

    given = {field: value for field, value in options.items() if value not in (None, ())}
    if given.get("groups") == (NONE,):
        given["groups"] = ()
    for field in given.keys() & {"valid_from", "valid_until"}:
        text, ends = given[field], field == "valid_until"
        given[field] = None if text == NONE else session.moment(text, end_of_day=ends)
    return replace(details, **given)


def add_or_update(
    change: "Change", name: str, namesake: bool, options: dict[str, Any], session: Session
) -> str:
    from facelatch.store import people

    known = None if namesake else people.find(change.store, name)
    if known is None:
        return people.add(change, with_options(people.Details(name), options, session))
    people.update(change, known, with_options(known.details, options, session))
    return known.id
