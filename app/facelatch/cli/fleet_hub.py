"""fleet: running a hub, and adding and removing its doors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from facelatch.cli.command import Command
from facelatch.cli.fleet_common import a_file, hub_store, login_option, read_login
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.integrations import extras

# `add-door` may be typed while the first `serve` is still starting, and needs the address that it will store.
HUB_STARTS_WITHIN_S = 5.0


def door_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--leaves", metavar="ZONE", help="Passing it leaves this zone; none clears it."),
        click.option("--enters", metavar="ZONE", help="Passing it enters this zone, for anti-passback."),
        click.option(
            "--enrols/--no-enrols", default=None, help="People enrolled at it may open the whole site."
        ),
        click.option(
            "--private/--no-private", default=None, help="It holds only those who are allowed it by name."
        ),
    ):
        command = option(command)
    return command


@click.command(cls=Command)
@click.option("--listen", metavar="HOST:PORT", help="Where its own server listens. At first: 0.0.0.0:4242.")
@click.option("--address", metavar="HOST:PORT", help="What doors should dial, if that is something else.")
@click.option("--cluster", metavar="URLS", help="Use this NATS cluster, and run no server.")
@click.option("--cluster-ca", type=a_file, metavar="FILE", help="That cluster's certificate authority.")
@login_option
@pass_session
def serve(session: Session, /, login: Path | None, cluster_ca: Path | None, **given: str | None) -> None:
    """Be the site's hub, until stopped. The options are kept in the config for next time.

    Example: facelatch fleet serve --listen 192.168.1.10:4242
    """
    session.not_in_replay()
    if given["listen"] and given["cluster"]:
        raise click.UsageError("give either --listen or --cluster")
    if given["listen"]:
        given["cluster"] = ""
    given["cluster_ca"] = str(cluster_ca.absolute()) if cluster_ca else None
    settings = {f"fleet.{name}": value for name, value in given.items() if value is not None}
    with extras.explained():
        from facelatch.fleet import hub

    session.config()
    hub.serve(session.home, settings, read_login(login), warn)


@click.command("add-door", cls=Command)
@click.argument("door")
@door_options
@click.option(
    "--replace", is_flag=True, help="For new hardware: end the old credentials, and keep the settings."
)
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@pass_session
def add_door(session: Session, /, door: str, replace: bool, **settings: bool | str | None) -> None:
    """Print the token that joins one door, as JSON. It is a secret, and works once within a week.

    Example: facelatch fleet add-door front
    """
    from facelatch.fleet import hub_keys, reach, tickets
    from facelatch.store.fleet import doors, membership

    session.not_in_replay()
    home, store = session.home, session.store()
    unserved = not reach.wait_until(lambda: membership.role(store) is not None, HUB_STARTS_WITHIN_S)
    config = session.config().fleet
    with session.change() as change:
        keys = hub_keys.ensure(home, change.store)
        added = doors.configure(change, doors.add(change, door, replace=replace), **_chosen(settings))
        ticket = keys.ticket(change.store, added, config)
    say_json({"door": added.name, "token": tickets.to_token(ticket)})
    if unserved:
        warn(f"This hub has not served yet. The token says {ticket.urls}; for another address, serve first.")
    _update_cluster_logins(session)


@click.command("set-door", cls=Command)
@click.argument("door")
@door_options
@pass_session
def set_door(session: Session, /, door: str, **settings: bool | str | None) -> None:
    """Change a door's part in the site.

    Example: facelatch fleet set-door garage-in --enters garage
    """
    from facelatch.store.fleet import doors

    if not (chosen := _chosen(settings)):
        raise click.UsageError("say what to change")
    store = hub_store(session)
    with session.change() as change:
        changed = doors.configure(change, doors.require(change.store, door), **chosen)
    say(f"Changed {changed.name}.")
    if chosen.get("private"):
        session.say_confirmations()
    if changed.enters and changed.enters not in {other.leaves for other in doors.every(store)}:
        warn(f"Anti-passback starts once some door has --leaves {changed.enters}.")


@click.command("remove-door", cls=Command)
@click.argument("door")
@click.option("--yes", is_flag=True, hidden=True, expose_value=False)
@pass_session
def remove_door(session: Session, door: str) -> None:
    """Withdraw a door's credentials. If it is online, it erases the site's people.

    Example: facelatch fleet remove-door front
    """
    from facelatch.fleet import status
    from facelatch.store.fleet import doors

    home, store, config = session.home, hub_store(session), session.config()
    removed = doors.require(store, door)
    (was,) = (row for row in status.of_doors(home, store, config.zone) if row["door"] == removed.name)
    with session.change() as change:
        doors.remove(change, removed.id)
    say(f"Removed {removed.name}.")
    if was["last_seen"] and not was["online"]:
        warn(
            f"It is offline, so it keeps its people, and admits them for up to {config.fleet.offline_days:g} days. "
            "Run `facelatch fleet leave` on it."
        )
    _update_cluster_logins(session)


def _update_cluster_logins(session: Session) -> None:
    from facelatch.fleet import accounts, hub_keys
    from facelatch.store.fleet import doors

    if session.config().fleet.cluster:
        home, store = session.home, session.store()
        path = accounts.write(home, hub_keys.ensure(home, store), [door.id for door in doors.every(store)])
        warn(f"If the cluster includes {path.name}, copy {path} to each of its servers, and reload them.")


def _chosen(settings: dict[str, bool | str | None]) -> dict[str, bool | str | None]:
    return {name: None if value == "none" else value for name, value in settings.items() if value is not None}
