import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from installer.backup import Backup
from installer.system import InstallError


@pytest.fixture
def config(tmp_path: Path) -> Path:
    return tmp_path / "facelatch.toml"


@pytest.fixture
def database(tmp_path: Path) -> Path:
    (tmp_path / "state").mkdir()
    return tmp_path / "state/facelatch.db"


@pytest.fixture
def in_use(config: Path, database: Path) -> Iterator[sqlite3.Connection]:
    """Its one row is still in the write-ahead log."""
    config.write_text("old")
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE people AS SELECT 'Ana' AS name")
        yield connection


def test_a_restore_undoes_whatever_a_release_did(
    config: Path, database: Path, in_use: sqlite3.Connection
) -> None:
    backup = Backup(config, database)
    in_use.close()
    config.write_text("new")
    database.write_bytes(b"wrecked" * 1000)
    (database.parent / "migration").mkdir()
    (database.parent / "migration/faces").write_text("Ana")
    backup.restore()
    assert (config.read_text(), list(database.parent.iterdir())) == ("old", [database])
    with closing(sqlite3.connect(database)) as restored:
        assert restored.execute("SELECT * FROM people, pragma_journal_mode").fetchall() == [("Ana", "wal")]


@pytest.mark.usefixtures("in_use")
def test_a_backup_writes_no_file(tmp_path: Path, config: Path, database: Path) -> None:
    before = set(tmp_path.rglob("*"))
    Backup(config, database)
    assert set(tmp_path.rglob("*")) == before


def test_undoing_a_first_install_leaves_nothing(tmp_path: Path, config: Path, database: Path) -> None:
    backup = Backup(config, database)
    config.touch()
    database.touch()
    backup.restore()
    assert list(tmp_path.rglob("*")) == [database.parent]


def test_a_damaged_database_stops_the_upgrade_and_is_kept(config: Path, database: Path) -> None:
    database.write_bytes(b"wrecked" * 1000)
    with pytest.raises(InstallError, match="cannot back up"):
        Backup(config, database)
    assert database.read_bytes() == b"wrecked" * 1000
