"""Putting a restored home in place, all or nothing.

The new files are made in a draft folder. Renaming that to `ready` is the moment of the restore: before it the
home is untouched, and after it whichever command comes next finishes moving the files.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from facelatch.errors import Problem
from facelatch.home import Home, sync
from facelatch.recovery import archive
from facelatch.store.claim import Claim
from facelatch.store.problems import InUse

WAIT_FOR_OTHERS_S = 3.0
SIDECARS = ("-wal", "-shm", "-journal")


@contextmanager
def drafting(home: Home) -> Iterator[Path]:
    """An empty folder for the new files, while no other program can open the database."""
    try:
        claim = _claim(home)
    except InUse:
        raise Problem(
            "another facelatch command has the database open, such as the hub, the desk or `log --follow`; "
            "end it first"
        ) from None
    with closing(claim):
        _settle(home)
        try:
            _draft(home).mkdir(parents=True)
            yield _draft(home)
        finally:
            _settle(home)


def commit(home: Home) -> None:
    """The files move when `drafting` ends."""
    for path in (*_draft(home).rglob("*"), _draft(home)):
        sync(path)
    _draft(home).rename(_ready(home))
    sync(home.restoring)
    sync(home.state_dir)


def settle(home: Home) -> None:
    """After a kill. A draft is swept away as well, since it may hold somebody who has been erased."""
    try:
        with closing(_claim(home) if _ready(home).exists() else Claim(home.database, alone=True)):
            _settle(home)
    except InUse:
        if _ready(home).exists():
            raise


def _settle(home: Home) -> None:
    try:
        for file, place in archive.unpacked_files(_ready(home), home):
            _move(home, file, place)
    except OSError as error:
        raise Problem(
            f"a restore is unfinished ({error.filename}: {error.strerror}); "
            "the next facelatch command of an administrator will finish it"
        ) from None
    if home.restoring.exists():
        shutil.rmtree(home.restoring)


def _move(home: Home, file: Path, place: Path) -> None:
    """Safe to repeat from any point."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if place == home.database:
        # SQLite would replay the old database's log into the new one.
        for suffix in SIDECARS:
            Path(f"{place}{suffix}").unlink(missing_ok=True)
        sync(place.parent)
    if place.is_relative_to(home.state_dir):
        file.replace(place)
        sync(place.parent)
    else:
        # /etc may be another file system.
        home.write(place, file.read_bytes())
        file.unlink()


def _claim(home: Home) -> Claim:
    deadline = time.monotonic() + WAIT_FOR_OTHERS_S
    while True:
        try:
            return Claim(home.database, alone=True)
        except InUse:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _draft(home: Home) -> Path:
    return home.restoring / "draft"


def _ready(home: Home) -> Path:
    return home.restoring / "ready"
