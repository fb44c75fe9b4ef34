"""Many people at once. What is good is taken, and each thing that is not is named."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import credentials, people
from facelatch.store.database import Change, Store, StoreProblem
from facelatch.store.people import Details
from facelatch.text import search_key
from facelatch.times import parse_moment
from facelatch_enroll.tables import Row

# Each is one short transaction, so the door's log never waits long.
ROWS_PER_CHANGE = 500


@dataclass(frozen=True)
class Outcome:
    """One person or row: whether it was taken, and anything about it that was not."""

    taken: bool
    complaints: Sequence[str] = ()


def import_rows(store: Store, actor: str, rows: Sequence[Row], zone: tzinfo) -> Iterator[Outcome]:
    """A name that is on the roster already is brought up to date; an empty cell changes nothing."""
    first_row: dict[str, Row] = {}
    for start in range(0, len(rows), ROWS_PER_CHANGE):
        outcomes = []
        with store.change(actor) as change:
            for row in rows[start : start + ROWS_PER_CHANGE]:
                first = first_row.setdefault(search_key(row.cells.get("name", "")), row)
                outcomes.append(
                    _attempt(store, f"line {row.line}", partial(_take_row, change, row, first, zone))
                )
        yield from outcomes


def import_photos(
    home: Home, config: Config, store: Store, actor: str, folders: Mapping[str, Sequence[Path]], consent: str
) -> Iterator[Outcome]:
    from facelatch import enrolling, recognition, training

    recipe = recognition.recipe_of(config)
    roster = training.trained_roster(store, recognition.build_engine(home, recipe))

    def take(change: Change, name: str, photos: enrolling.PhotoSet) -> None:
        if not photos.used:
            raise Problem("no photo could be used")
        known = people.find(store, name)
        person = known.id if known else people.add(change, Details(name))
        enrolling.store_face(change, roster, person, photos, consent, config.recognition.stranger_rate)

    for name, photos in enrolling.look_at_all(home, recipe, folders):
        roster.refresh()
        with store.change(actor) as change:
            outcome = _attempt(store, name, partial(take, change, name, photos))
        yield Outcome(
            outcome.taken, [*(f"{path}: {why}" for path, why in photos.left_out.items()), *outcome.complaints]
        )
    training.train(store, roster.engine)


def _attempt(store: Store, what: str, take: Callable[[], None]) -> Outcome:
    try:
        with store.writing():
            take()
    except StoreProblem:
        raise
    except Problem as problem:
        return Outcome(False, [f"{what}: {problem}"])
    return Outcome(True)


def _take_row(change: Change, row: Row, first: Row, zone: tzinfo) -> None:
    cells = row.cells
    if row.flaw:
        raise Problem(row.flaw)
    if first is not row and first.cells != cells:
        raise Problem(f"{cells['name']} is also on line {first.line}; give namesakes different names")
    given: dict[str, Any] = {}
    if "group" in cells:
        given["groups"] = tuple(filter(str.strip, re.split("[,;]", cells["group"])))
    for column, field in (("from", "valid_from"), ("until", "valid_until")):
        if column in cells:
            given[field] = parse_moment(cells[column], zone, end_of_day=column == "until").timestamp()
    if known := people.find(change.store, cells["name"]):
        person = known.id
        people.update(change, known, replace(known.details, **given))
    else:
        person = people.add(change, Details(cells["name"], **given))
    if "card" in cells:
        # Spreadsheets turn 123 into 123.0, and mark a number that is meant as text with an apostrophe.
        credentials.add_card(change, person, cells["card"].removeprefix("'").removesuffix(".0"))
