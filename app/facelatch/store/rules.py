"""Schedules, groups, holidays and the administrator's orders for the whole door."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import lru_cache

from facelatch.door.rights import Group, Mode, ModeRule, Opening, Site
from facelatch.door.schedule import Schedule
from facelatch.errors import Problem
from facelatch.store import history
from facelatch.store.database import Change, Store
from facelatch.text import counted, search_key, tidy

_parsed = lru_cache(Schedule.parse)


def read_site(store: Store) -> Site:
    with store.reading():
        until, opening = store.state("hold_open_until"), opening_order(store)
        return Site(
            lockdown=bool(store.state("lockdown")),
            hold_open_until=datetime.fromtimestamp(until, UTC) if until else None,
            opening=Opening(_hours(store, opening[0]), opening[1]) if opening else None,
            modes=tuple(
                ModeRule(mode, group, _hours(store, schedule) if schedule else None)
                for mode, group, schedule in modes(store)
            ),
            holidays=frozenset(holidays(store)),
        )


def read_group(store: Store, name: str) -> Group:
    schedule = store.value("SELECT schedule FROM groups WHERE name = ?", name)
    return Group(name, _hours(store, schedule) if schedule else None)


def schedules(store: Store) -> dict[str, str]:
    return dict(store.rows("SELECT name, hours FROM schedules ORDER BY name"))


def set_schedule(change: Change, name: str, hours: str) -> None:
    Schedule.parse(hours)
    name, hours = _label(name), " ".join(hours.split())
    history.keep_rules(change)
    change.store.rows(
        "INSERT INTO schedules VALUES (?, ?) ON CONFLICT DO UPDATE SET hours = ?", name, hours, hours
    )
    change.audit("schedule_set", reason=f"{name}: {hours}")


def remove_schedule(change: Change, name: str) -> None:
    name = require_schedule(change.store, name)
    _refuse_if_used(
        change.store, "schedule", name, {"groups": "group", "modes": "mode", "opening": "opening"}
    )
    change.store.rows("DELETE FROM schedules WHERE name = ?", name)
    change.audit("schedule_removed", reason=name)


def require_schedule(store: Store, name: str) -> str:
    if found := store.value("SELECT name FROM schedules WHERE name = ?", search_key(name)):
        return found
    raise Problem(f"there is no schedule {name}; make it with `facelatch schedule set`")


def groups(store: Store) -> list[tuple[str, str | None, int]]:
    """Name, schedule and number of members."""
    members = "SELECT count(*) FROM memberships WHERE group_name = name"
    return store.rows(f"SELECT name, schedule, ({members}) FROM groups ORDER BY name")


def set_group(change: Change, name: str, schedule: str | None) -> None:
    name, schedule = _label(name), schedule and require_schedule(change.store, schedule)
    upsert = "INSERT INTO groups VALUES (?, ?) ON CONFLICT DO UPDATE SET schedule = excluded.schedule"
    history.keep_rules(change)
    change.store.rows(upsert, name, schedule)
    change.audit("group_set", reason=f"{name}: {schedule or 'any hour'}")


def ensure_group(change: Change, name: str) -> None:
    """A new one may enter at any hour."""
    if not has_group(change.store, name):
        set_group(change, name, None)


def remove_group(change: Change, name: str) -> None:
    """Refused while it has members: without a group they could enter at any hour."""
    name = require_group(change.store, name)
    _refuse_if_used(
        change.store, "group_name", name, {"memberships": "member", "modes": "mode", "opening": "opening"}
    )
    history.keep_rules(change)
    change.store.rows("DELETE FROM groups WHERE name = ?", name)
    change.audit("group_removed", reason=name)


def group_to_join(change: Change, name: str) -> str:
    """While a home has no schedules or modes, a group is only a label, and is made on first use.

    After that it must exist: a misspelt name would otherwise let somebody in at any hour.
    """
    store = change.store
    if has_group(store, name):
        return _label(name)
    if not store.rows("SELECT 1 FROM schedules UNION SELECT 1 FROM modes"):
        set_group(change, name, None)
    return require_group(store, name)


def has_group(store: Store, name: str) -> bool:
    return bool(store.rows("SELECT 1 FROM groups WHERE name = ?", _label(name)))


def require_group(store: Store, name: str) -> str:
    if found := store.value("SELECT name FROM groups WHERE name = ?", search_key(name)):
        return found
    raise Problem(f"there is no group {name}; make it with `facelatch group set`")


def holidays(store: Store) -> dict[date, str | None]:
    return {date.fromisoformat(day): name for day, name in store.rows("SELECT * FROM holidays ORDER BY day")}


def add_holidays(change: Change, days: Mapping[date, str | None]) -> None:
    history.keep_rules(change)
    for day, name in days.items():
        change.store.rows(
            "INSERT OR REPLACE INTO holidays VALUES (?, ?)", str(day), name and tidy(name, "name")
        )
    change.audit("holidays_added", reason=f"{counted(len(days), 'day')} from {min(days)}")


def remove_holiday(change: Change, day: date) -> None:
    history.keep_rules(change)
    if not change.store.rows("DELETE FROM holidays WHERE day = ? RETURNING 1", str(day)):
        raise Problem(f"{day} is not a holiday; see `facelatch holiday list`")
    change.audit("holiday_removed", reason=str(day))


def modes(store: Store) -> list[tuple[Mode, str | None, str | None]]:
    """Mode, group and schedule."""
    return store.rows("SELECT mode, group_name, schedule FROM modes ORDER BY group_name, schedule")


def set_mode(change: Change, mode: Mode | None, group: str | None, schedule: str | None) -> None:
    """None takes the rule for that group and schedule away."""
    store = change.store
    group, schedule = group and require_group(store, group), schedule and require_schedule(store, schedule)
    had = store.rows("DELETE FROM modes WHERE group_name IS ? AND schedule IS ? RETURNING 1", group, schedule)
    if mode:
        store.insert("modes", mode=mode, group_name=group, schedule=schedule)
    elif not had:
        raise Problem("there is no such rule; see `facelatch mode list`")
    change.audit("mode_set", reason=f"{group or 'everybody'}, {schedule or 'any hour'}: {mode or 'no rule'}")


def opening_order(store: Store) -> tuple[str, str | None] | None:
    """Schedule and group."""
    return next(iter(store.rows("SELECT schedule, group_name FROM opening")), None)


def set_opening(change: Change, schedule: str | None, group: str | None = None) -> None:
    store = change.store
    store.rows("DELETE FROM opening")
    if schedule:
        schedule = require_schedule(store, schedule)
        store.insert("opening", schedule=schedule, group_name=group and require_group(store, group))
    change.audit("opening_set", reason=schedule or "none")


def set_lockdown(change: Change, on: bool) -> None:
    history.keep_rules(change)
    change.store.set_state("lockdown", on)
    if on:
        # Otherwise the door would swing open by itself when the lockdown is lifted.
        change.store.set_state("hold_open_until", None)
    change.audit("lockdown" if on else "lockdown_lifted")


def set_hold_open(change: Change, until: float | None) -> None:
    if until and change.store.state("lockdown"):
        raise Problem("the door is in lockdown; lift that first with `facelatch lockdown off`")
    change.store.set_state("hold_open_until", until)
    change.audit("hold_open_set", reason=f"for {(until - change.at) / 60:.3g} min" if until else "ended")


def _hours(store: Store, schedule: str) -> Schedule:
    return _parsed(store.value("SELECT hours FROM schedules WHERE name = ?", schedule))


@lru_cache
def _label(name: str) -> str:
    return search_key(tidy(name, "name"))


def _refuse_if_used(store: Store, column: str, name: str, users: Mapping[str, str]) -> None:
    for table, user in users.items():
        if uses := store.value(f"SELECT count(*) FROM {table} WHERE {column} = ?", name):
            raise Problem(f"{name} is in use by {counted(uses, user)}; change that first")
