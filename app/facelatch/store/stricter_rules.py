"""The rules of a restored database: as they were left, unless the backup's are sure to be stricter."""

from collections.abc import Mapping, Sequence
from datetime import date

from facelatch.door.rights import MODES, Mode
from facelatch.door.schedule import Schedule
from facelatch.store import rules
from facelatch.store.database import Change, Store
from facelatch.store.digests import Digests
from facelatch.store.ledger import Rules

# A mode's group and schedule.
_Scope = tuple[str | None, str | None]


class Names:
    """Back from the ledger's digests, as far as these states of one database can tell."""

    def __init__(self, restored: Store, later: Store | None = None) -> None:
        self._digests = Digests(restored)
        self._names: dict[str, str] = {}
        self.made_up: set[str] = set()
        self.holidays: dict[date, str | None] = {}
        for store in filter(None, (restored, later)):
            named = store.rows("SELECT name FROM groups UNION SELECT name FROM schedules")
            self._names |= {self._digests.of(name): name for (name,) in named}
            self.holidays |= rules.holidays(store)

    def __call__(self, digest: str) -> str:
        """One that only the ledger knows gets a made-up name, by which lines after an earlier restore know it."""
        if digest not in self._names:
            made_up = f"restored-{digest[:8]}"
            self.made_up.add(made_up)
            self._names |= {digest: made_up, self._digests.of(made_up): made_up}
        return self._names[digest]


def keep(change: Change, later: Sequence[Rules], name: Names) -> bool:
    """`later` is in the order of the changes. False if the backup's rules stand as they are."""
    store = change.store
    hours = {name(key): text for each in later for key, text in each.schedules.items() if text}
    groups = {
        name(key): schedule and name(schedule) for each in later for key, schedule in each.groups.items()
    }
    modes = {
        (group and name(group), schedule and name(schedule)): mode
        for each in later
        for group, schedule, mode in each.modes
    }
    holidays = {day: is_holiday for each in later for day, is_holiday in each.holidays.items()}
    before = _snapshot(store)
    hours = rules.schedules(store) | hours
    had_modes = {(group, schedule): mode for mode, group, schedule in rules.modes(store)}
    modes = {scope: _stricter(had_modes.get(scope), mode) for scope, mode in (had_modes | modes).items()}
    timing_modes = {schedule for (_, schedule), mode in modes.items() if mode}
    _keep_schedules(change, hours, timing_modes, needed={*timing_modes, *groups.values()})
    _keep_groups(change, groups, hours)
    _keep_modes(change, {scope: mode for scope, mode in modes.items() if mode != had_modes.get(scope)}, hours)
    _keep_holidays(change, holidays, name.holidays)
    return _snapshot(store) != before


def _stricter(had: Mode | None, left: Mode | None) -> Mode | None:
    """A rule may override a stricter one. So only the strictest is safe to add, and the laxest to leave out."""
    if had and left:
        return max(had, left, key=MODES.index)
    return had if had == MODES[-1] or left == MODES[0] else left


def _keep_schedules(
    change: Change, left: Mapping[str, str], timing_modes: set[str | None], needed: set[str | None]
) -> None:
    had = rules.schedules(change.store)
    for name, hours in left.items():
        if name not in had:
            stands = name not in needed
        else:
            # Fewer hours of a mode can be laxer.
            stands = hours == had[name] or (name not in timing_modes and _is_within(had[name], hours))
        if not stands:
            rules.set_schedule(change, name, hours)


def _keep_groups(change: Change, left: Mapping[str, str | None], left_hours: Mapping[str, str]) -> None:
    hours = rules.schedules(change.store)
    had = dict(change.store.rows("SELECT name, schedule FROM groups WHERE schedule NOT NULL"))
    for group, schedule in left.items():
        if not schedule or schedule not in left_hours:
            continue
        if not (group in had and _is_within(hours[had[group]], left_hours[schedule])):
            rules.set_group(change, group, schedule)


def _keep_modes(
    change: Change, changed: Mapping[_Scope, Mode | None], known_hours: Mapping[str, str]
) -> None:
    for (group, schedule), mode in changed.items():
        # A damaged line may have held the schedule.
        if schedule is None or schedule in known_hours:
            if group:
                rules.ensure_group(change, group)
            rules.set_mode(change, mode, group, schedule)


def _keep_holidays(change: Change, left: Mapping[date, bool], names: Mapping[date, str | None]) -> None:
    """Just as they were left: a holiday shuts some people out, and may let others in."""
    had = rules.holidays(change.store)
    if added := {day: names.get(day) for day, is_holiday in left.items() if is_holiday and day not in had}:
        rules.add_holidays(change, added)
    for day in (day for day, is_holiday in left.items() if day in had and not is_holiday):
        rules.remove_holiday(change, day)


def _is_within(inner: str, outer: str) -> bool:
    def minutes(hours: str) -> set[tuple[int, int]]:
        return {(span.day, at) for span in Schedule.parse(hours).spans for at in range(span.start, span.end)}

    return inner == outer or minutes(inner) <= minutes(outer)


def _snapshot(store: Store) -> tuple[object, ...]:
    return rules.schedules(store), rules.groups(store), rules.modes(store), rules.holidays(store)
