"""Where a home keeps its fleet's files, and the locks that say whether a hub or a link is running."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from facelatch.errors import Problem
from facelatch.home import Home

T = TypeVar("T")
Process = Literal["hub", "link"]
# Long enough to outlast another command's look at the lock.
CLAIM_WITHIN_S = 0.5


class AlreadyRunning(Problem):
    pass


def folder(home: Home) -> Path:
    return home.state_dir / "fleet"


def write(home: Home, name: str, content: bytes) -> Path:
    """Leaves a file that says just this alone."""
    path = folder(home) / name
    folder(home).mkdir(exist_ok=True)
    if not path.exists() or path.read_bytes() != content:
        home.write(path, content)
    return path


def read_json(home: Home, name: str, kind: type[T]) -> T | None:
    path = folder(home) / name
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError):
        raise Problem(f"{path} is damaged; put it back from a backup") from None


@contextmanager
def sole(home: Home, process: Process) -> Iterator[None]:
    """The kernel drops the claim when its process dies."""
    folder(home).mkdir(exist_ok=True)
    descriptor = os.open(folder(home) / f"{process}.lock", os.O_RDONLY | os.O_CREAT, 0o660)
    try:
        deadline = time.monotonic() + CLAIM_WITHIN_S
        while not _locked(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise AlreadyRunning(f"this home's {process} is already running")
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def is_running(home: Home, process: Process) -> bool:
    try:
        with (folder(home) / f"{process}.lock").open("rb") as lock:
            return not _locked(lock.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _locked(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
