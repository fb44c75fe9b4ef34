"""mqtt: the door's link to a broker and to Home Assistant."""

import click

from facelatch.cli.command import Group, json_option
from facelatch.cli.output import say, say_records
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.integrations.extras import explained


@click.group(cls=Group)
def mqtt() -> None:
    """Check the link to Home Assistant's broker."""


@mqtt.command()
@pass_session
def check(session: Session) -> None:
    """Connect to the broker as the door would, and say what is wrong if that fails.

    Example: facelatch mqtt check
    """
    with explained():
        from facelatch.integrations.mqtt import errands

    session.not_in_replay()
    errands.check(session.home, session.config())
    say("The broker lets this door connect and publish.")


@mqtt.command()
@json_option
@pass_session
def topics(session: Session, as_json: bool) -> None:
    """List the entities that Home Assistant gets, with their topics.

    Example: facelatch mqtt topics
    """
    from facelatch.integrations.mqtt.entities import Device

    device = Device(session.home, session.config())
    rows = (
        {
            "entity": entity.name,
            "kind": entity.component,
            "topic": device.topic(entity.key),
            "commands": entity.options.get("command_topic"),
        }
        for entity in device.entities
    )
    say_records(rows, ("entity", "kind", "topic", "commands"), as_json)


@mqtt.command()
@pass_session
def forget(session: Session) -> None:
    """Remove a stopped door from the broker and from Home Assistant.

    Example: facelatch mqtt forget
    """
    from facelatch.terminal.requests import Status

    with explained():
        from facelatch.integrations.mqtt import errands

    session.not_in_replay()
    if session.tell_door(Status()):
        raise Problem("the terminal is running, and would announce itself again; stop it first")
    errands.forget(session.home, session.config())
    say("Removed. The door comes back when it next runs, unless mqtt.url is cleared.")
