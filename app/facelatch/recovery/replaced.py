"""Reading as much as can be read of the database that a restore replaces."""

import shutil
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from facelatch.clocks import Clock
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import carrying_over
from facelatch.store.carrying_over import UNREADABLE, Lineage
from facelatch.store.database import Store
from facelatch.store.problems import TooNew


@dataclass(frozen=True)
class Replaced:
    """A damaged one may not even say whose it is."""

    store: Store
    sound: bool
    lineage: Lineage | None


def open_copy(home: Home, clock: Clock, stack: ExitStack, *, even_if_newer: bool) -> Replaced | None:
    """A copy, since merely opening a damaged database can change it. None if nothing can be read."""
    copy = home.restoring / "replaced.db"
    if not home.database.exists():
        return None
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{home.database}{suffix}", f"{copy}{suffix}")
    try:
        store = stack.enter_context(Store.open(copy, clock, claimed=True))
        store.check_integrity()
        carrying_over.check_readable(store)
        return Replaced(store, True, Lineage.of(store))
    except TooNew:
        if not even_if_newer:
            raise Problem(
                f"{home.database} was written by a newer facelatch; upgrade this one, or add --replace"
            ) from None
    except UNREADABLE:
        pass
    try:
        store = stack.enter_context(Store(copy, clock, claimed=True))
    except UNREADABLE:
        return None
    with suppress(*UNREADABLE):
        return Replaced(store, False, Lineage.of(store))
    return Replaced(store, False, None)
