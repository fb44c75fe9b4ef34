"""What the fleet commands share, and what other commands say of a fleet."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.output import say, warn
from facelatch.cli.session import Session

if TYPE_CHECKING:
    from facelatch.fleet.tickets import Login
    from facelatch.store.database import Store

MAX_FILE_CHARACTERS = 100_000

a_file = click.Path(dir_okay=False, path_type=Path)
login_option = click.option(
    "--login", type=a_file, metavar="FILE", help="USER:PASSWORD, for a cluster that hands out its own logins."
)


def say_confirmations(session: Session) -> None:
    """After a revocation on a hub: which doors have confirmed it, and which are pending."""
    from facelatch.fleet import reach

    for line in () if session.replayed_door else reach.confirmations(session.home, session.store()):
        say(line)


def say_reach(session: Session, since: float) -> None:
    """After a change on a door: what the hub has refused since then, or has yet to take."""
    from facelatch.fleet import reach

    for line in () if session.replayed_door else reach.warnings(session.home, session.store(), since):
        warn(line)


def hub_store(session: Session) -> "Store":
    from facelatch.store.fleet import membership

    membership.require_hub(store := session.store())
    return store


def read_login(path: Path | None) -> "Login | None":
    from facelatch.fleet import tickets

    if path is None:
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return tickets.read_login(file.read(MAX_FILE_CHARACTERS))
