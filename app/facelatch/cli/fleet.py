"""fleet: a hub, and the doors that join it."""

from typing import Any

import click

from facelatch.cli import fleet_access, fleet_door, fleet_hub
from facelatch.cli.command import Group, json_option
from facelatch.cli.output import say, say_json, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem


@click.group(cls=Group)
def fleet() -> None:
    """Run many doors from one hub."""


@fleet.command()
@json_option
@pass_session
def status(session: Session, as_json: bool) -> None:
    """Show each door's health, clock, version and lag. On a door, show its own link.

    Example: facelatch fleet status
    """
    from facelatch.fleet import files
    from facelatch.fleet import status as reports
    from facelatch.store.fleet import membership

    home, store, config = session.home, session.store(), session.config()
    if membership.role(store) is None:
        raise Problem(
            "this home is in no fleet; start with `facelatch fleet serve` or `facelatch fleet join`"
        )
    if membership.role(store) == "door":
        row = reports.of_this_door(home, store, config)
        (say_json if as_json else _say_fields)(row)
        return
    rows = reports.of_doors(home, store, config.zone)
    columns = ("door", "health", "clock", "version", "lag", "people", "last_seen", "notes")
    none = "No doors yet. Start with `facelatch fleet add-door NAME`."
    say_records(rows if as_json else map(reports.in_words, rows), columns, as_json, none)
    if not files.is_running(home, "hub"):
        start = "sudo systemctl start facelatch-hub" if home.installed else "facelatch fleet serve"
        warn(f"The hub is not running; start it with `{start}`.")


def _say_fields(row: dict[str, Any]) -> None:
    for label, value in row.items():
        say(f"{label.replace('_', ' '):<16} {('no', 'yes')[value] if isinstance(value, bool) else value}")


for _command in (
    *(fleet_hub.serve, fleet_hub.add_door, fleet_hub.set_door, fleet_hub.remove_door),
    *(fleet_door.join, fleet_door.sync, fleet_door.leave),
    *(fleet_access.allow, fleet_access.access, fleet_access.merge, fleet_access.inside, fleet_access.forgive),
):
    fleet.add_command(_command)
