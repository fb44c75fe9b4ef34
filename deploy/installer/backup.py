"""The data as it was before an upgrade.

It holds faces, so it is kept in memory: however the installer ends, no copy is left that an erasure would miss.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from installer.system import InstallError, content_of, put_file


class Backup:
    """Take it, and restore it, only while the service is stopped."""

    def __init__(self, config: Path, database: Path) -> None:
        self._config, self._database = config, database
        self._config_text = content_of(config)
        self._files = _files_beside(database)
        self._copy = _read(database) if database.exists() else None

    def restore(self) -> None:
        # What the failed release added may hold faces too.
        for added in _files_beside(self._database) - self._files:
            if added.is_dir():
                shutil.rmtree(added, ignore_errors=True)
            elif added != self._database:
                added.unlink(missing_ok=True)
        put_file(self._config, self._config_text)
        if self._copy:
            _write(self._copy, self._database)
        else:
            self._database.unlink(missing_ok=True)


def _files_beside(database: Path) -> set[Path]:
    return set(database.parent.rglob("*"))


def _read(database: Path) -> sqlite3.Connection:
    if database.stat().st_size > _available_memory() / 2:
        raise InstallError(f"there is too little free memory to back up {database}")
    copy = sqlite3.connect(":memory:")
    try:
        with closing(sqlite3.connect(database)) as live:
            # A copy of the file would miss what is still in the write-ahead log.
            live.backup(copy)
    except sqlite3.Error as error:
        raise InstallError(f"cannot back up {database} ({error}); run `facelatch doctor`") from None
    return copy


def _write(copy: sqlite3.Connection, database: Path) -> None:
    """As a new file, since the failed release may have left one that SQLite cannot open."""
    draft = database.with_suffix(".draft")
    draft.touch(0o660)
    try:
        with closing(sqlite3.connect(draft)) as restored:
            copy.backup(restored)
            restored.execute("PRAGMA journal_mode = WAL")
        for sidecar in ("-wal", "-shm"):
            Path(f"{database}{sidecar}").unlink(missing_ok=True)
        draft.replace(database)
    finally:
        draft.unlink(missing_ok=True)


def _available_memory() -> int:
    kibibytes = Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]
    return int(kibibytes) * 1024
