"""A connection to an SQLite file: queries, transactions, copies, and failures put into words."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, Self

from sqlite_utils import Database

from facelatch.store.claim import Claim
from facelatch.store.problems import Damaged, StoreProblem, problem_of

BUSY_WAIT_S = 10.0
CACHE_KB = 256
# For the ->> operator.
OLDEST_SQLITE = (3, 38)
# Twice the size at which SQLite starts its write-ahead log afresh.
LOG_KEPT_BYTES = 8 << 20
# A failed write that grew it by less leaves that room to the door's next events.
LOG_GROWTH_BYTES = 1 << 18
CHECKPOINT_TURN_S = 0.25


class Connection:
    """Belongs to the thread that opened it."""

    def __init__(self, path: Path, busy_wait_s: float = BUSY_WAIT_S, *, claimed: bool = False) -> None:
        """`claimed` means that the caller holds the `Claim` already."""
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise StoreProblem(
                f"facelatch needs SQLite {needed} or later, and this Python has {sqlite3.sqlite_version}"
            )
        self.path, self._busy_wait_s = path, busy_wait_s
        self._claim = None if claimed else Claim(path)
        with self._explained():
            self.db = Database(self._connect(), execute_plugins=False)
            # FULL, because under NORMAL a power cut can undo a revocation that was acknowledged.
            for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
                self.db.execute(f"PRAGMA {pragma}")
            # Scratch tables hold names and card numbers, which no erasure would find in a temporary file.
            self.db.execute("PRAGMA temp_store = MEMORY")
            # A door holds five connections, and the kernel caches the file for all of them.
            self.db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            # A door never closes the log, so it would stay as large as the largest import.
            self.db.execute(f"PRAGMA journal_size_limit = {LOG_KEPT_BYTES}")

    def close(self) -> None:
        self.db.close()
        if self._claim:
            self._claim.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Always read to the end: a half-read cursor would go on showing an old state of the database."""
        # Not `_explained`, which is slow enough to count in a large import.
        try:
            return self.db.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise problem_of(self.path, error) from error

    def stream(self, sql: str, *values: Any) -> Iterator[Any]:
        """For more rows than should be in memory at once. The cursor is closed however far it is read."""
        with self._explained(), closing(self.db.execute(sql, values)) as cursor:
            yield from cursor

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def insert(self, table: str, **columns: Any) -> None:
        self.rows(_insert_sql(table, *columns), *columns.values())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads of one state of the database."""
        with self._explained(), self.db.atomic():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing. Nested, it undoes only its own part."""
        if self.db.conn.in_transaction:
            # Under one name, so that SQLite compiles these statements only once.
            self.rows("SAVEPOINT part")
            try:
                yield
            except BaseException:
                if self.db.conn.in_transaction:
                    self.rows("ROLLBACK TO part")
                raise
            finally:
                if self.db.conn.in_transaction:
                    self.rows("RELEASE part")
            return
        with self._giving_room_back(), self._explained():
            # IMMEDIATE waits for another writer; a deferred transaction would fail at its first write.
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._commit()
            finally:
                self.db.rollback()

    def check_integrity(self) -> None:
        """Reads the whole file."""
        if (verdict := self.value("PRAGMA integrity_check(1)")) != "ok":
            raise Damaged(f"{self.path} is damaged ({' '.join(verdict.split())}); it was left as it is")

    def copy_to(self, path: Path) -> None:
        path.touch(0o600)
        target = sqlite3.connect(path)
        try:
            with self._explained():
                self.db.conn.backup(target)
        finally:
            target.close()

    def snapshot(self, folder: Path | None) -> BinaryIO:
        """A copy in a file with no name, so that not even a kill leaves faces where no erasure looks."""
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".snapshot-") as named:
            copy, target = Path(named.name).open("rb"), sqlite3.connect(named.name)  # noqa: SIM115
        try:
            with self._explained(), closing(target):
                target.execute("PRAGMA journal_mode = OFF")
                self.db.conn.backup(target)
        except BaseException:
            copy.close()
            raise
        return copy

    def _connect(self) -> sqlite3.Connection:
        # mode=rw: a missing database is a fault, and must not be replaced by an empty one.
        # No implicit transactions: sqlite-utils would leave one open after a write with RETURNING.
        return sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw", timeout=self._busy_wait_s, isolation_level=None, uri=True
        )

    def _empty_log(self, patience_s: float = 0.0) -> bool:
        """In short turns, because a checkpoint shuts every writer out while it waits for a reader."""
        deadline = time.monotonic() + patience_s
        self._wait_when_busy(min(self._busy_wait_s, CHECKPOINT_TURN_S))
        try:
            while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                if time.monotonic() + CHECKPOINT_TURN_S >= deadline:
                    return False
                time.sleep(CHECKPOINT_TURN_S)
            return True
        finally:
            self._wait_when_busy(self._busy_wait_s)

    def _wait_when_busy(self, seconds: float) -> None:
        self.rows(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    @contextmanager
    def _giving_room_back(self) -> Iterator[None]:
        """The log keeps the size that a failed write gave it, which may be all the room on the disk."""
        log = Path(f"{self.path}-wal")
        before = _size_of(log)
        try:
            yield
        except Exception:
            if _size_of(log) - before > LOG_GROWTH_BYTES:
                with suppress(StoreProblem):
                    self._empty_log()
            raise

    def _vacuum(self) -> None:
        # Now, since on a disk that the rewrite has filled, the file could not grow to take in the log.
        self._empty_log()
        # Its own connection, whose working copy goes to a nameless file and not into memory.
        with self._giving_room_back(), self._explained(), closing(self._connect()) as own:
            own.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; VACUUM")

    def _commit(self) -> None:
        self.db.commit()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise problem_of(self.path, error) from error


def _size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


@lru_cache
def _insert_sql(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
