"""schedule, group, holiday, mode and opening: who may enter when, and how."""

from datetime import datetime

import click

from facelatch.cli.command import Group, json_option
from facelatch.cli.output import say, say_records
from facelatch.cli.session import Session, pass_session
from facelatch.door.rights import MODES, Mode
from facelatch.errors import Problem
from facelatch.text import counted

HOLIDAY_YEARS = 10
group_option = click.option("--group", metavar="GROUP", help="Only for this group.")
schedule_option = click.option("--schedule", metavar="SCHEDULE", help="Only during these hours.")


@click.group(cls=Group)
def schedule() -> None:
    """Name weekly hours."""


@schedule.command("set")
@click.argument("name")
@click.argument("hours", nargs=-1, required=True)
@pass_session
def schedule_set(session: Session, name: str, hours: tuple[str, ...]) -> None:
    """Make or change a schedule. Hours may run past midnight. On a holiday only `holiday` hours apply.

    Example: facelatch schedule set office "mon-fri 08:00-18:00; sat 09:00-13:00"
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.set_schedule(change, name, " ".join(hours))
    say(f"Schedule {name}: {' '.join(hours)}")


@schedule.command("list")
@json_option
@pass_session
def schedule_list(session: Session, as_json: bool) -> None:
    """List the schedules.

    Example: facelatch schedule list
    """
    from facelatch.store import rules

    rows = ({"name": name, "hours": hours} for name, hours in rules.schedules(session.store()).items())
    say_records(rows, ("name", "hours"), as_json, none="No schedules yet.")


@schedule.command("remove")
@click.argument("name")
@pass_session
def schedule_remove(session: Session, name: str) -> None:
    """Remove a schedule that nothing uses.

    Example: facelatch schedule remove office
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.remove_schedule(change, name)
    say(f"Removed the schedule {name}.")


@click.group(cls=Group)
def group() -> None:
    """Tie groups of people to schedules."""


@group.command("set")
@click.argument("name")
@schedule_option
@click.option("--any-hour", is_flag=True, help="Its members may enter at any hour.")
@pass_session
def group_set(session: Session, name: str, schedule: str | None, any_hour: bool) -> None:
    """Make or change a group. A person may enter when any of their groups may.

    Example: facelatch group set staff --schedule office
    """
    from facelatch.store import rules

    if bool(schedule) == any_hour:
        raise click.UsageError("give either --schedule or --any-hour")
    with session.change() as change:
        rules.set_group(change, name, schedule)
    say(f"Group {name}: {schedule or 'any hour'}")


@group.command("list")
@json_option
@pass_session
def group_list(session: Session, as_json: bool) -> None:
    """List the groups.

    Example: facelatch group list
    """
    from facelatch.store import rules

    columns = ("name", "schedule", "members")
    rows = (dict(zip(columns, row, strict=True)) for row in rules.groups(session.store()))
    say_records(rows, columns, as_json, none="No groups yet.")


@group.command("remove")
@click.argument("name")
@pass_session
def group_remove(session: Session, name: str) -> None:
    """Remove a group that has no members.

    Example: facelatch group remove staff
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.remove_group(change, name)
    say(f"Removed the group {name}.")


@click.group(cls=Group)
def holiday() -> None:
    """Mark days on which weekday hours do not apply."""


@holiday.command("add")
@click.argument("day")
@click.argument("name", required=False)
@pass_session
def holiday_add(session: Session, day: str, name: str | None) -> None:
    """Add one holiday.

    Example: facelatch holiday add 2027-12-24 "Christmas Eve"
    """
    from facelatch.store import rules
    from facelatch.times import parse_date

    with session.change() as change:
        rules.add_holidays(change, {parse_date(day): name})
    say(f"{parse_date(day)} is a holiday.")


@holiday.command("import")
@click.argument("region")
@pass_session
def holiday_import(session: Session, region: str) -> None:
    """Add ten years of a country's or region's public holidays, by ISO code.

    Example: facelatch holiday import DE-BY
    """
    import warnings

    import holidays

    from facelatch.store import rules

    year = datetime.fromtimestamp(session.clock.unix(), session.config().zone).year
    country, _, part = region.upper().partition("-")
    try:
        # It warns of years that it does not know. The last one that it knows is named below.
        with warnings.catch_warnings(action="ignore"):
            days = holidays.country_holidays(country, part or None, years=range(year, year + HOLIDAY_YEARS))
    except NotImplementedError:
        days = None
    if not days:
        raise Problem(f"no holidays are known for {region}; give a code such as FR, GB-SCT or US-CA")
    with session.change() as change:
        rules.add_holidays(change, dict(days))
    say(f"Added {counted(len(days), 'holiday')}, up to the end of {max(days).year}.")


@holiday.command("list")
@json_option
@pass_session
def holiday_list(session: Session, as_json: bool) -> None:
    """List the holidays.

    Example: facelatch holiday list
    """
    from facelatch.store import rules

    rows = ({"day": str(day), "name": name} for day, name in rules.holidays(session.store()).items())
    say_records(rows, ("day", "name"), as_json, none="No holidays yet.")


@holiday.command("remove")
@click.argument("day")
@pass_session
def holiday_remove(session: Session, day: str) -> None:
    """Make a holiday an ordinary day again.

    Example: facelatch holiday remove 2027-12-24
    """
    from facelatch.store import rules
    from facelatch.times import parse_date

    with session.change() as change:
        rules.remove_holiday(change, parse_date(day))
    say(f"{parse_date(day)} is an ordinary day.")


@click.group(cls=Group)
def mode() -> None:
    """Say what people must show, by group and schedule."""


@mode.command("set")
@click.argument("wanted", metavar="MODE", type=click.Choice(MODES))
@group_option
@schedule_option
@pass_session
def mode_set(session: Session, wanted: Mode, group: str | None, schedule: str | None) -> None:
    """Set any (one of face, card or PIN), face-plus (a face and one other) or press-then-face.

    A group's rule beats the door's, and a timed rule beats a standing one.

    Example: facelatch mode set face-plus --schedule nights
    """
    from facelatch.store import rules

    if not group and not schedule:
        raise Problem(f"for everybody at every hour, run `facelatch config set door.mode {wanted}`")
    with session.change() as change:
        rules.set_mode(change, wanted, group, schedule)
    say(f"{group or 'Everybody'}, {schedule or 'any hour'}: {wanted}")


@mode.command("list")
@json_option
@pass_session
def mode_list(session: Session, as_json: bool) -> None:
    """List the door's own mode, then the rules.

    Example: facelatch mode list
    """
    from facelatch.store import rules

    columns, everybody = ("mode", "group", "schedule"), (session.config().door.mode, None, None)
    rows = (dict(zip(columns, row, strict=True)) for row in (everybody, *rules.modes(session.store())))
    say_records(rows, columns, as_json)


@mode.command("remove")
@group_option
@schedule_option
@pass_session
def mode_remove(session: Session, group: str | None, schedule: str | None) -> None:
    """Remove the rule for a group and schedule.

    Example: facelatch mode remove --schedule nights
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.set_mode(change, None, group, schedule)
    say("Removed the rule.")


@click.group(cls=Group)
def opening() -> None:
    """Keep the door unlocked in set hours, once somebody is in."""


@opening.command("set")
@click.argument("hours", metavar="SCHEDULE")
@click.option("--group", metavar="GROUP", help="Only a member of this group opens up.")
@pass_session
def opening_set(session: Session, hours: str, group: str | None) -> None:
    """During a schedule, stay unlocked after the first person has come in.

    Example: facelatch opening set office --group staff
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.set_opening(change, hours, group)
    say(
        f"During {hours}, the door stays unlocked once {f'somebody of {group}' if group else 'anybody'} is in."
    )


@opening.command("show")
@json_option
@pass_session
def opening_show(session: Session, as_json: bool) -> None:
    """Show the scheduled opening.

    Example: facelatch opening show
    """
    from facelatch.store import rules

    order = rules.opening_order(session.store())
    rows = [{"schedule": order[0], "group": order[1]}] if order else []
    say_records(rows, ("schedule", "group"), as_json, none="No scheduled opening.")


@opening.command("off")
@pass_session
def opening_off(session: Session) -> None:
    """End scheduled opening.

    Example: facelatch opening off
    """
    from facelatch.store import rules

    with session.change() as change:
        rules.set_opening(change, None)
    say("No scheduled opening.")
