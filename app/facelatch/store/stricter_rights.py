"""A person's rights in a restored database: never more than they were left with."""

from collections.abc import Iterable

from msgspec.structs import replace

from facelatch.store import lookalikes, people, rules
from facelatch.store.database import Change, Store
from facelatch.store.entries import LIMITING_GROUP
from facelatch.store.ledger import Rights
from facelatch.store.people import Details, Person
from facelatch.store.stricter_rules import Names


class Narrower:
    """Make it once the rules and lists of doors are settled. Those of the `recorded` groups came from the ledger."""

    def __init__(self, store: Store, name: Names, recorded: Iterable[str]) -> None:
        def column(select: str) -> set[str]:
            return {value for (value,) in store.rows(select) if value}

        self._name, self._recorded = name, set(map(name, recorded))
        self._limiting = column(f"SELECT name FROM groups WHERE {LIMITING_GROUP}")
        self._with_modes = column("SELECT group_name FROM modes")
        # Their members may open a private door, or start the scheduled opening.
        self._privileged = column(
            "SELECT group_name FROM fleet_group_doors UNION SELECT group_name FROM opening"
        )
        self._marked_in_backup = column("SELECT person FROM lookalikes")
        self.narrowed = self.marked = 0
        self.set_aside: list[str] = []

    def narrow(self, change: Change, person: Person, left: Rights) -> None:
        had, groups = person.details, self._groups(person.details, left)
        if groups is None:
            self.set_aside.append(person.id)
        for group in groups or ():
            rules.ensure_group(change, group)
        narrowed = replace(
            _within_dates(had, left),
            suspended=had.suspended or left.suspended or groups is None,
            enroller=had.enroller and left.enroller,
            extra_time=had.extra_time and left.extra_time,
            groups=had.groups if groups is None else tuple(sorted(groups)),
        )
        self.narrowed += people.update(change, person, narrowed)
        if left.lookalikes:
            self._mark(change, person, left.lookalikes)
        if person.guest:
            _follow_guest(change, person.id, left)

    def _groups(self, had: Details, left: Rights) -> set[str] | None:
        """None if nothing says what limits their groups had. Having no group would not do: that means any hour."""
        as_left = set(map(self._name, left.groups))
        if as_left == set(had.groups):
            return as_left
        limits_lost = as_left - self._limiting - self._recorded if left.limited else set()
        if (common := as_left.intersection(had.groups)) and self._may_stand_in(common, as_left):
            return common
        any_hour = not as_left or as_left - self._limiting - limits_lost
        if any_hour and self._may_stand_in(set(had.groups), as_left):
            return set(had.groups)
        return as_left - limits_lost or (None if limits_lost else as_left)

    def _may_stand_in(self, groups: set[str], as_left: set[str]) -> bool:
        return not ((groups ^ as_left) & self._with_modes or (groups - as_left) & self._privileged)

    def _mark(self, change: Change, person: Person, others: tuple[str, ...]) -> None:
        """A twin whom the backup lacks still has a face, so the mark holds without them."""
        store = change.store
        lookalikes.pair(
            store, person.id, {one if people.name_of(store, one) else person.id for one in others}
        )
        if person.id not in self._marked_in_backup:
            change.audit("lookalike_marked", person.id)
            self.marked += 1


def _within_dates(had: Details, left: Rights) -> Details:
    start = max(filter(None, (had.valid_from, left.valid_from)), default=None)
    end = min(filter(None, (had.valid_until, left.valid_until)), default=None)
    if start and end and end <= start:
        # The dates were moved altogether, and the later ones are all that anybody still means.
        start, end = left.valid_from, left.valid_until
    return replace(had, valid_from=start, valid_until=end)


def _follow_guest(change: Change, guest: str, left: Rights) -> None:
    """Their stay must narrow with its party, whose dates the desk's next change would otherwise widen again."""
    store = change.store
    stay = store.value("SELECT stay FROM guests WHERE person = ?", guest)
    party = "SELECT min(valid_from), max(valid_until) FROM guests JOIN people ON id = person WHERE stay = ?"
    ((start, end),) = store.rows(party, stay)
    if left.suspended and left.valid_until and left.valid_until <= change.at:
        store.rows("UPDATE stays SET state = 'checked out' WHERE number = ?", stay)
    elif start and end and start < end:
        store.rows("UPDATE stays SET arrives = ?, leaves = ? WHERE number = ?", start, end, stay)
    elif end and not start:
        store.rows("UPDATE stays SET state = 'cancelled' WHERE number = ? AND arrives >= ?", stay, end)
