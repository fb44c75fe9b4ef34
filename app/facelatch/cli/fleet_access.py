"""fleet: who may open which door, and who is inside which zone."""

from typing import Any

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.fleet_common import hub_store
from facelatch.cli.output import say, say_records
from facelatch.cli.session import Session, pass_session
from facelatch.text import counted


@click.command(cls=Command)
@click.argument("doors", nargs=-1, required=True)
@click.option("--group", metavar="GROUP", help="For this group's members.")
@click.option("--person", metavar="NAME", help="For one person, whatever their groups.")
@pass_session
def allow(session: Session, doors: tuple[str, ...], group: str | None, person: str | None) -> None:
    """Say which doors a group or a person may open.

    The list replaces the one before, and no other door holds them. The word all stands for every door that is not
    private, hub for the hub's own, and none for no door. The word groups gives a person their groups' doors again.

    Example: facelatch fleet allow --group cleaners front back
    """
    from facelatch.store import people
    from facelatch.store.fleet import access

    if (group is None) == (person is None):
        raise click.UsageError("give either --group or --person")
    listed = access.checked(hub_store(session), doors)
    with session.change() as change:
        if person is not None:
            found = people.require(change.store, person)
            access.set_own_doors(change, found.id, listed)
        elif group is not None:
            access.set_group_doors(change, group, listed)
    say(f"{found.name if person else f'The group {group}'} may open: {access.in_words(listed)}.")
    session.say_confirmations()


@click.command(cls=Command)
@click.argument("name", required=False)
@json_option
@pass_session
def access(session: Session, name: str | None, as_json: bool) -> None:
    """List who is limited to which doors, or one person's doors.

    Example: facelatch fleet access "Ana Silva"
    """
    from facelatch.store import people
    from facelatch.store.fleet import access as stored
    from facelatch.store.fleet import doors

    store = hub_store(session)
    rows: list[dict[str, Any]]
    if name is not None:
        person = people.require(store, name)
        layout = stored.Layout.of(store, every := doors.every(store))
        reached = layout.reach(person.details.groups, stored.own_doors(store, person.id))
        names = {doors.OWN_DOOR: doors.OWN_DOOR} | {door.key: door.name for door in every}
        rows = [{"door": names[key], "groups": reached[key]} for key in names if key in reached]
        say_records(rows, ("door", "groups"), as_json, none=f"{person.name} may open no door.")
        return
    rows = [
        {"group": group, "person": None, "doors": listed}
        for group, listed in stored.group_doors(store).items()
    ]
    rows += [
        {"group": None, "person": who, "id": one, "doors": listed}
        for one, who, listed in stored.people_doors(store)
    ]
    none = "No limits: everybody may open every door that is not private."
    say_records(rows, ("group", "person", "doors"), as_json, none)


@click.command(cls=Command)
@click.argument("keep")
@click.argument("other")
@pass_session
def merge(session: Session, keep: str, other: str) -> None:
    """Make one person of two, by name or ID. KEEP gains the other's doors, cards and faces.

    Example: facelatch fleet merge 3f2a9c1e 77d04b6a
    """
    from facelatch.store import people
    from facelatch.store.fleet import merging

    hub_store(session)
    with session.change() as change:
        kept = people.require(change.store, keep)
        merging.merge(change, kept, people.require(change.store, other))
    say(f"{kept.name} ({kept.id[: people.SHORT_ID]}) is now one person.")
    session.say_confirmations()


@click.command(cls=Command)
@json_option
@pass_session
def inside(session: Session, as_json: bool) -> None:
    """List who is inside each anti-passback zone.

    Example: facelatch fleet inside
    """
    from facelatch.store.fleet import presence
    from facelatch.times import local_text

    zone = session.config().zone
    rows = (
        {"zone": where, "name": name, "since": local_text(at, zone)}
        for where, name, at in presence.inside(hub_store(session))
    )
    say_records(rows, ("zone", "name", "since"), as_json, none="Nobody is inside a zone.")


@click.command(cls=Command)
@click.argument("name", required=False)
@click.option("--all", "everybody", is_flag=True, help="Everybody, as after a fire drill.")
@pass_session
def forgive(session: Session, name: str | None, everybody: bool) -> None:
    """Tell anti-passback that somebody is outside.

    Example: facelatch fleet forgive "Ana Silva"
    """
    from facelatch.store import people
    from facelatch.store.fleet import presence

    if (name is not None) == everybody:
        raise click.UsageError("give either a name or --all")
    hub_store(session)
    with session.change() as change:
        forgiven = presence.forgive(change, None if name is None else people.require(change.store, name).id)
    say(f"{counted(forgiven, 'person', 'people')} now taken to be outside.")
