"""A home's database, and the one way to change what is in it."""

import secrets
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from facelatch.clocks import Clock
from facelatch.store import ledger, revocations
from facelatch.store.connection import BUSY_WAIT_S, Connection
from facelatch.store.migrations import FORMAT, migrations
from facelatch.store.problems import Damaged, StoreProblem, TooNew

# Compacting holds up every other writer, so a larger file waits for the daily upkeep.
COMPACT_AT_ONCE_BYTES = 48 << 20
COMPACT_RETRY_S = 600.0


def new_id() -> str:
    return str(uuid.uuid4())


class Store(Connection):
    def __init__(
        self, path: Path, clock: Clock, busy_wait_s: float = BUSY_WAIT_S, *, claimed: bool = False
    ) -> None:
        super().__init__(path, busy_wait_s, claimed=claimed)
        self.clock = clock
        self._compact_after = float("-inf")

    @classmethod
    def create(cls, path: Path, clock: Clock) -> Self:
        path.touch(0o660, exist_ok=False)
        store = cls(path, clock)
        with store._explained():
            store.db.enable_wal()
        with store.writing():
            migrations.apply(store.db)
            store.set_state("installation", new_id())
            store.set_state("pin_salt", secrets.token_bytes(16))
        return store

    @classmethod
    def open(
        cls, path: Path, clock: Clock, busy_wait_s: float = BUSY_WAIT_S, *, claimed: bool = False
    ) -> Self:
        """Checks that the file is a home's database, and brings an older format up to date."""
        if not path.exists():
            raise StoreProblem(
                f"{path} is missing; put it back, restore a backup, or start afresh in a new home"
            )
        store = cls(path, clock, busy_wait_s, claimed=claimed)
        try:
            store._check_and_migrate()
        except BaseException:
            store.close()
            raise
        return store

    def state(self, key: str) -> Any:
        return self.value("SELECT value FROM state WHERE key = ?", key)

    def set_state(self, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO state VALUES (?, ?)", key, value)

    @property
    def revision(self) -> int:
        return self.state("revision")

    @contextmanager
    def change(self, actor: str) -> Iterator["Change"]:
        """The one way to change people, faces or rules: atomic, audited, and under a new revision.

        Whatever it takes away goes into the ledger. On a fleet's door, the guard has the last word.
        """
        with self.writing():
            revocations.watch(self)
            change = Change(self, actor, self.clock.unix(), self.revision + 1)
            self.set_state("revision", change.revision)
            yield change
            if self.state("fleet_role") == "door":
                from facelatch.store.fleet import guard

                guard.review(change)

    @property
    def compaction_pending(self) -> bool:
        return bool(self.state("compaction_pending"))

    def compact(self) -> None:
        """Write the file anew. `secure_delete` misses the copies that SQLite leaves as it moves rows about."""
        with self.writing():
            # Read under the lock, since whoever held it may have been compacting.
            pending = self.state("compaction_pending")
        if not pending:
            return
        self._vacuum()
        with self.writing():
            self.rows("DELETE FROM state WHERE key = 'compaction_pending' AND value = ?", pending)
            self.set_state("erasure_pending", new_id())

    def flush_erasures(self) -> bool:
        """Deleted bytes stay in the write-ahead log until it is emptied. False if a reader is in the way.

        A small file is compacted first. See `compaction_pending` for whether that is still to come.
        """
        if self.compaction_pending and self.clock.steady() >= self._compact_after and self._is_small():
            try:
                self.compact()
            except StoreProblem:
                # A full disk, most likely. The removal itself holds.
                self._compact_after = self.clock.steady() + COMPACT_RETRY_S
        pending = self.state("erasure_pending")
        if not pending:
            return True
        if not self._empty_log(self._busy_wait_s):
            return False
        # An erasure made since the checkpoint has another value, and stays pending.
        self.rows("DELETE FROM state WHERE key = 'erasure_pending' AND value = ?", pending)
        return True

    def _is_small(self) -> bool:
        return self.value("PRAGMA page_count") * self.value("PRAGMA page_size") <= COMPACT_AT_ONCE_BYTES

    def _commit(self) -> None:
        """The ledger comes first: a kill in between then errs on the side of the removal."""
        if not (entry := revocations.take_noticed(self)):
            self.db.commit()
            return
        path = ledger.beside(self.path)
        try:
            with ledger.appending(path, [ledger.line_of(entry)]):
                self.db.commit()
        except OSError as error:
            raise StoreProblem(
                f"{path} cannot be written ({error.strerror}), so nothing was changed"
            ) from error

    def _check_and_migrate(self) -> None:
        with self._explained():
            applied = [step.name for step in migrations.applied(self.db)]
        # An empty file is a sound database to SQLite, so look for what `create` wrote.
        if not applied or not self.state("installation"):
            raise Damaged(f"{self.path} is damaged: it is empty, or not facelatch's; it was left as it is")
        if set(applied) - set(FORMAT):
            raise TooNew(f"{self.path} was written by a newer facelatch; upgrade this one")
        if len(applied) < len(FORMAT):
            with self.writing():
                migrations.apply(self.db)


@dataclass(frozen=True)
class Change:
    """An open transaction. Functions that alter the roster take one, so that none can skip the audit."""

    store: Store
    actor: str
    at: float
    revision: int

    def audit(self, event: str, person: str | None = None, reason: str | None = None) -> None:
        self.store.insert("events", at=self.at, event=event, person=person, reason=reason, actor=self.actor)

    def note_erasure(self) -> None:
        for pending in ("erasure_pending", "compaction_pending"):
            self.store.set_state(pending, self.revision)
