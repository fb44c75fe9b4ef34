"""fleet: joining a door to a hub, and leaving it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Command, yes_option
from facelatch.cli.fleet_common import MAX_FILE_CHARACTERS, login_option, read_login, say_reach
from facelatch.cli.output import confirm, say, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.integrations import extras
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.store.database import Store


@click.command(cls=Command)
@click.argument("token")
@click.option("--hub", metavar="HOST:PORT", help="Dial this, and not the address in the token.")
@login_option
@pass_session
def join(session: Session, token: str, hub: str | None, login: Path | None) -> None:
    """Make this home one of a hub's doors. The token - is read from standard input.

    People whom it has already go on entering here, and are added to the hub.

    Example: facelatch fleet join fl1.x8Qz…
    """
    from facelatch.fleet import files, tickets
    from facelatch.store import people
    from facelatch.terminal.requests import Reload

    session.not_in_replay()
    with extras.explained():
        from facelatch.fleet import joining

    home, store, began = session.home, session.store(), session.clock.unix()
    ticket = tickets.from_token(sys.stdin.read(MAX_FILE_CHARACTERS) if token == "-" else token)
    ticket = joining.redirected(ticket, hub, read_login(login))
    away = joining.join(home, store, session.actor, ticket)
    try:
        if not away and not files.is_running(home, "link"):
            joining.sync_once(home, store, ticket.urls)
    except Problem as problem:
        away = problem
    finally:
        running = session.tell_door(Reload())
    say(f"Joined as {ticket.name}, with {counted(people.count(store), 'person', 'people')}.")
    if away:
        who = "The terminal" if running else f"`{home.how_to_start}`"
        warn(f"It is not in step yet: {away}. {who} keeps trying.")
    else:
        say_reach(session, began)


@click.command(cls=Command)
@pass_session
def sync(session: Session) -> None:
    """Catch up with the hub once, with no terminal running.

    Example: facelatch fleet sync
    """
    from facelatch.fleet import files
    from facelatch.store import people

    session.not_in_replay()
    with extras.explained():
        from facelatch.fleet import joining

    store, began = _door_store(session), session.clock.unix()
    if files.is_running(session.home, "link"):
        say("The running terminal keeps this door in step; see `facelatch fleet status`.")
        return
    joining.sync_once(session.home, store, session.config().fleet.hub)
    say(f"In step, with {counted(people.count(store), 'person', 'people')}.")
    say_reach(session, began)


@click.command(cls=Command)
@click.option("--keep-people", is_flag=True, help="Keep the hub's people. No later removal will reach them.")
@yes_option
@pass_session
def leave(session: Session, keep_people: bool, yes: bool) -> None:
    """Stand alone again, and erase the hub's people here.

    Example: facelatch fleet leave --yes
    """
    from facelatch.fleet import leaving
    from facelatch.store.fleet import outbox
    from facelatch.terminal.requests import Reload

    session.not_in_replay()
    home, store = session.home, session.store() if session.config().fleet.hub else _door_store(session)
    if unsent := outbox.count(store):
        warn(
            f"The hub has yet to take {counted(unsent, 'change')} made here. Once this door has left, it never will."
        )
    confirm("Leave the fleet?" if keep_people else "Leave the fleet, and erase its people here?", yes)
    leaving.unset_hub(home)
    session.tell_door(Reload())
    erased = leaving.leave(home, store, session.actor, keep_people=keep_people)
    session.settle()
    say(f"This door stands alone; {counted(erased, 'person', 'people')} erased.")


def _door_store(session: Session) -> "Store":
    from facelatch.store.fleet import membership

    if membership.role(store := session.store()) != "door":
        raise Problem("this home is not one of a hub's doors; see `facelatch fleet join --help`")
    return store
