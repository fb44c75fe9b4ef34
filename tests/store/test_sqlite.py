"""Where SQLite, or a library above it, does what one would not expect."""

import os
import shutil
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from facelatch.clocks import SystemClock
from facelatch.store import connection
from facelatch.store.database import Store, new_id
from facelatch.store.problems import StoreProblem

MB = 1 << 20


@pytest.fixture
def store(tmp_path):
    with Store.create(tmp_path / "facelatch.db", SystemClock()) as store:
        yield store


@pytest.fixture
def cramped(tmp_path):
    """A store on a disk of 16 MB."""
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        with Store.create(tmp_path / "facelatch.db", SystemClock()) as store:
            yield store
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def add_megabytes(store, count):
    with store.writing():
        for _ in range(count):
            store.set_state(new_id(), os.urandom(MB))


def free_megabytes(store):
    return shutil.disk_usage(store.path).free // MB


def test_a_compaction_that_fills_the_disk_gives_the_room_back(cramped):
    for _ in range(11):
        cramped.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        add_megabytes(cramped, 1)
    cramped.set_state("compaction_pending", 1)
    with pytest.raises(StoreProblem, match="full"):
        cramped.compact()
    assert (free_megabytes(cramped) >= 3, cramped.compaction_pending) == (True, True)


def test_a_change_that_fills_the_disk_gives_the_room_back(cramped):
    cramped.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    with pytest.raises(StoreProblem, match="full"):
        add_megabytes(cramped, 20)
    assert free_megabytes(cramped) >= 14


def test_the_write_ahead_log_shrinks_again_after_a_large_change(store):
    add_megabytes(store, 16)
    store.set_state("next", "change")
    assert Path(f"{store.path}-wal").stat().st_size <= 8 * MB


def test_a_lone_write_that_returns_rows_is_committed(store):
    store.set_state("note", "here")
    assert store.value("DELETE FROM state WHERE key = 'note' RETURNING value") == "here"
    with Store.open(store.path, SystemClock()) as other:
        assert other.state("note") is None


def test_an_old_sqlite_is_refused_before_it_fails_at_a_removal(store, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 37, 2))
    with pytest.raises(StoreProblem, match=r"needs SQLite 3\.38"):
        Store.open(store.path, SystemClock())


def test_an_erasure_that_waits_for_a_reader_holds_up_no_writer(store, monkeypatch):
    started, execute = threading.Event(), connection.Database.execute

    def note_checkpoint(db, sql, *values):
        if "wal_checkpoint" in sql:
            started.set()
        return execute(db, sql, *values)

    def flush():
        with Store.open(store.path, SystemClock(), 60) as patient:
            return patient.flush_erasures()

    monkeypatch.setattr(connection.Database, "execute", note_checkpoint)
    store.set_state("erasure_pending", 1)
    with ThreadPoolExecutor() as pool, Store.open(store.path, SystemClock()) as backup:
        with backup.reading():
            backup.state("installation")
            flushed = pool.submit(flush)
            assert started.wait(60)
            # Long enough for the checkpoint to take the writers' lock.
            time.sleep(0.1)
            store.set_state("lockdown", 1)
        assert flushed.result()
