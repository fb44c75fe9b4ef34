"""Where a door and its hub each have a schedule or a group of one name, with different hours.

The hub's keeps the name. The door's becomes "NAME at DOOR", so that nobody's hours change for a mere word.
"""

from collections.abc import Mapping
from itertools import count

from msgspec.structs import replace

from facelatch.store import people, rules
from facelatch.store.database import Change
from facelatch.store.fleet import orders
from facelatch.store.fleet.orders import Rules
from facelatch.text import search_key

# With a door's name, it stays within the limit for a name.
MAX_STEM_CHARACTERS = 120


def name_apart(name: str, door: str, hours: str | None, *taken: Mapping[str, str | None]) -> str:
    """The first that none of `taken` has with other hours. Both ends come to the same one."""
    stem = f"{name[:MAX_STEM_CHARACTERS]} at {door}"
    names = (search_key(stem if number == 1 else f"{stem} {number}") for number in count(1))
    return next(one for one in names if all(known.get(one, hours) == hours for known in taken))


def set_aside(change: Change, new: Rules, door: str) -> None:
    """On a door, before it takes the hub's `new` rules."""
    store = change.store
    old, here = orders.hubs_rules(store), orders.read_rules(store)
    schedules = _renames(door, here.schedules, old.schedules, new.schedules)
    groups = _renames(door, here.group_hours, old.group_hours, new.group_hours)
    if not schedules and not groups:
        return
    for name, apart in schedules.items():
        rules.set_schedule(change, apart, here.schedules[name])
    for name, schedule in here.groups.items():
        if name in groups or schedule in schedules:
            rules.set_group(change, groups.get(name, name), _renamed(schedule, schedules))
    for mode, group, schedule in here.modes:
        if group in groups or schedule in schedules:
            rules.set_mode(change, None, group, schedule)
            rules.set_mode(change, mode, _renamed(group, groups), _renamed(schedule, schedules))
    if here.opening:
        opening = _renamed(here.opening[0], schedules), _renamed(here.opening[1], groups)
        if opening != here.opening:
            rules.set_opening(change, *opening)
    for name in groups:
        for (member,) in store.rows("SELECT person FROM memberships WHERE group_name = ?", name):
            person = people.require_id(store, member)
            moved = tuple(groups.get(one, one) for one in person.details.groups)
            people.update(change, person, replace(person.details, groups=moved))
    orders.note_own_modes(store)


def _renames(
    door: str, here: Mapping[str, str | None], old: Mapping[str, str | None], new: Mapping[str, str | None]
) -> dict[str, str]:
    """Each maps names to hours: at the door, as the hub had them, and as it has them now."""
    clashing = (name for name, hours in here.items() if name not in old and new.get(name, hours) != hours)
    return {name: name_apart(name, door, here[name], here, new) for name in clashing}


def _renamed(name: str | None, renames: dict[str, str]) -> str | None:
    return name and renames.get(name, name)
