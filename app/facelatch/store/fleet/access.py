"""Which doors a person may open. With no limit set, that is every door but the private ones."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from facelatch.errors import Problem
from facelatch.store import rules
from facelatch.store.database import Change, Store
from facelatch.store.fleet import doors
from facelatch.store.fleet.doors import ALL, AS_GROUPS, NONE, OWN_DOOR, Door
from facelatch.text import search_key

Names = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """Doors go by the keys of their names. `ordinary` are those that the word `all` stands for."""

    ordinary: Names
    group_doors: dict[str, Names]

    @classmethod
    def of(cls, store: Store, among: Iterable[Door] = ()) -> Self:
        """It is right for the hub's own door and for those in `among`."""
        return cls((OWN_DOOR, *(door.key for door in among if not door.private)), group_doors(store))

    @classmethod
    def as_listed(cls, store: Store) -> Self:
        """It leaves the word `all` as it is, for making one list of doors from others."""
        return cls((ALL,), group_doors(store))

    def reach(self, groups: Names, own_doors: Names | None) -> dict[str, Names]:
        """Each door that such a person may open, with the groups whose hours count there."""
        if own_doors is not None or not groups:
            return dict.fromkeys(self._spelt_out((ALL,) if own_doors is None else own_doors), groups)
        reached: dict[str, Names] = {}
        for group in groups:
            for door in self._spelt_out(self.group_doors.get(group, (ALL,))):
                reached[door] = (*reached.get(door, ()), group)
        return reached

    def _spelt_out(self, listed: Names) -> set[str]:
        return {door for word in listed for door in (self.ordinary if word == ALL else (word,))}


def groups_at(store: Store, door: Door | None, person: str, groups: Names) -> Names | None:
    """None if they may not open that door. No `door` means the hub's own."""
    reached = Layout.of(store, [door] if door else ()).reach(groups, own_doors(store, person))
    return reached.get(door.key if door else OWN_DOOR)


def own_doors(store: Store, person: str) -> Names | None:
    """A list of their own stands in place of their groups' lists."""
    listed = store.value("SELECT doors FROM fleet_person_doors WHERE person = ?", person)
    return None if listed is None else tuple(json.loads(listed))


def group_doors(store: Store) -> dict[str, Names]:
    rows = store.rows("SELECT group_name, doors FROM fleet_group_doors ORDER BY group_name")
    return {group: tuple(json.loads(listed)) for group, listed in rows}


def people_doors(store: Store) -> list[tuple[str, str, Names]]:
    """ID, name and doors of each person who has a list of their own."""
    rows = store.rows(
        "SELECT id, name, doors FROM fleet_person_doors JOIN people ON id = person ORDER BY name_key"
    )
    return [(person, name, tuple(json.loads(listed))) for person, name, listed in rows]


def checked(store: Store, words: Sequence[str]) -> Names | None:
    """A list of doors as it is stored. None for the word `groups`, which takes a person's own list away."""
    keys = sorted({search_key(word) for word in words})
    if keys in ([NONE], [AS_GROUPS]):
        return () if keys == [NONE] else None
    if NONE in keys or AS_GROUPS in keys:
        raise Problem(f"the words {NONE} and {AS_GROUPS} each stand alone; leave the doors out")
    return tuple(key if key in (ALL, OWN_DOOR) else doors.require(store, key).key for key in keys)


def set_own_doors(change: Change, person: str, listed: Names | None) -> None:
    change.store.rows("DELETE FROM fleet_person_doors WHERE person = ?", person)
    if listed is not None:
        change.store.insert("fleet_person_doors", person=person, doors=json.dumps(listed))
    change.audit("doors_set", person, in_words(listed))


def set_group_doors(change: Change, group: str, listed: Names | None) -> None:
    if listed is None:
        raise Problem(f"the word {AS_GROUPS} is for a person; a group with no limit opens {ALL}")
    group = rules.group_to_join(change, group)
    change.store.rows("DELETE FROM fleet_group_doors WHERE group_name = ?", group)
    if listed != (ALL,):
        change.store.insert("fleet_group_doors", group_name=group, doors=json.dumps(listed))
    change.audit("doors_set", reason=f"{group}: {in_words(listed)}")


def in_words(listed: Names | None) -> str:
    return "the doors of their groups" if listed is None else ", ".join(listed) or NONE
