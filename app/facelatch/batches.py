"""Taking many things into the store at once. What is good is taken, and each thing that is not is named."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from facelatch.errors import Problem
from facelatch.store.database import Change, Store
from facelatch.store.fleet import guard
from facelatch.store.problems import StoreProblem
from facelatch.times import DayOrMonth

# The door's log gives up on a locked store after two seconds, and looks for a gap ten times a second.
TURN_S = 0.6
PAUSE_S = 0.11
CACHE_KB = 32_000

Item = TypeVar("Item")


@dataclass
class Tally:
    """How many things had each outcome, such as `added`, and a line on each that was refused."""

    outcomes: Counter[str] = field(default_factory=Counter)
    complaints: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    needs_date_order: bool = False

    def refuse(self, where: str, why: object) -> None:
        self.outcomes["refused"] += 1
        self.complaints.append(f"{where}: {why}")
        self.needs_date_order |= isinstance(why, DayOrMonth)

    def attempt(self, store: Store, where: str, take: Callable[[], str]) -> None:
        """`take` returns its outcome. If it is refused, nothing of it is stored."""
        try:
            with store.writing():
                outcome = take()
                guard.review_so_far(store)
            self.outcomes[outcome] += 1
        except StoreProblem:
            raise
        except Problem as problem:
            self.refuse(where, problem)

    def __str__(self) -> str:
        return (
            ", ".join(f"{count:,} {outcome}" for outcome, count in sorted((+self.outcomes).items()))
            or "no change"
        )


def in_turns(store: Store, actor: str, items: Iterable[Item], take: Callable[[Change, Item], None]) -> None:
    """Take each item inside a change. Between changes, the door and other commands get their turn to write."""
    store.rows(f"PRAGMA cache_size = -{CACHE_KB}")
    waiting = deque(items)
    while waiting:
        with store.change(actor) as change:
            ends = time.monotonic() + TURN_S
            while waiting and time.monotonic() < ends:
                take(change, waiting.popleft())
        time.sleep(PAUSE_S if waiting else 0)
