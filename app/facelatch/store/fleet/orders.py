"""Everything that a hub tells a door besides its people: rules, a lockdown, invitations and a few settings.

A door may have rules of its own as well. Where a name is the same, the hub's keeps it; see `clashes`.
"""

from contextlib import suppress
from datetime import date

import msgspec
from msgspec import Struct

from facelatch.door.rights import MODES, Mode
from facelatch.errors import Problem
from facelatch.store import rules
from facelatch.store.database import Change, Store
from facelatch.store.fleet.invitations import Invitation

ModeRow = tuple[Mode, str | None, str | None]


class Rules(Struct, frozen=True):
    schedules: dict[str, str] = {}
    groups: dict[str, str | None] = {}
    holidays: dict[date, str | None] = {}
    modes: tuple[ModeRow, ...] = ()
    opening: tuple[str, str | None] | None = None
    lockdown: bool = False

    @property
    def group_hours(self) -> dict[str, str | None]:
        """None for any hour."""
        return {group: schedule and self.schedules[schedule] for group, schedule in self.groups.items()}


class Orders(Struct, frozen=True):
    rules: Rules
    invitations: tuple[Invitation, ...]
    offline_s: float
    enrols: bool


def read_rules(store: Store) -> Rules:
    return Rules(
        rules.schedules(store),
        dict(store.rows("SELECT name, schedule FROM groups ORDER BY name")),
        rules.holidays(store),
        tuple(rules.modes(store)),
        rules.opening_order(store),
        bool(store.state("lockdown")),
    )


def hours_of(store: Store, group: str) -> str | None:
    """None for any hour."""
    return store.value(
        "SELECT hours FROM groups JOIN schedules ON schedules.name = schedule WHERE groups.name = ?", group
    )


def hubs_rules(store: Store) -> Rules:
    """On a door: as the hub last sent them."""
    return msgspec.json.decode(store.state("fleet_rules") or "{}", type=Rules)


def take_rules(change: Change, new: Rules) -> None:
    """What the hub has dropped goes in `drop_rules`, once the people who relied on it have been changed."""
    store = change.store
    old, here = hubs_rules(store), read_rules(store)
    for name, hours in new.schedules.items() - here.schedules.items():
        rules.set_schedule(change, name, hours)
    for name, schedule in new.groups.items() - here.groups.items():
        rules.set_group(change, name, schedule)
    if days := dict(new.holidays.items() - here.holidays.items()):
        rules.add_holidays(change, days)
    for day in (old.holidays.keys() - new.holidays.keys()) & here.holidays.keys():
        rules.remove_holiday(change, day)
    for _, group, schedule in (set(old.modes) - set(new.modes)) & set(here.modes):
        rules.set_mode(change, None, group, schedule)
    for mode, group, schedule in set(new.modes) - set(here.modes):
        rules.set_mode(change, mode, group, schedule)
    # An opening that the door has chosen, or ended, stays as it is.
    if here.opening == old.opening != new.opening:
        rules.set_opening(change, *(new.opening or (None, None)))
    if (lockdown := new.lockdown or bool(store.state("fleet_own_lockdown"))) != here.lockdown:
        rules.set_lockdown(change, lockdown)
    store.set_state("fleet_rules", msgspec.json.encode(new).decode())


def drop_rules(change: Change, old: Rules, new: Rules) -> None:
    """One that the door still uses stays, as its own."""
    for name in old.groups.keys() - new.groups.keys():
        with suppress(Problem):
            rules.remove_group(change, name)
    for name in old.schedules.keys() - new.schedules.keys():
        with suppress(Problem):
            rules.remove_schedule(change, name)


def overreach(store: Store) -> str | None:
    """On a door: what in its present rules goes against the hub's, if anything."""
    hubs, here = hubs_rules(store), read_rules(store)
    if (
        hubs.schedules.items() - here.schedules.items()
        or hubs.groups.items() - here.groups.items()
        or hubs.holidays.keys() - here.holidays.keys()
        or set(hubs.modes) - set(here.modes)
    ):
        return "that rule is the hub's"
    strictest = max((MODES.index(mode) for mode, _, _ in hubs.modes), default=0)
    noted = msgspec.json.decode(store.state("fleet_own_modes") or "[]", type=set[ModeRow])
    if any(MODES.index(mode) < strictest for mode, _, _ in set(here.modes) - set(hubs.modes) - noted):
        return f"a door's own mode may not be laxer than the hub's {MODES[strictest]}"
    return None


def note_own_modes(store: Store) -> None:
    """They were allowed when they were set, whatever the hub orders later."""
    own = set(rules.modes(store)) - set(hubs_rules(store).modes)
    store.set_state("fleet_own_modes", msgspec.json.encode(own).decode())
