"""The lock that keeps a restore and every other use of the database apart."""

import fcntl
import os
from pathlib import Path

from facelatch.store.problems import InUse


class Claim:
    """Every open store shares a claim on its file, and a restore needs it alone.

    Otherwise a removal could be acknowledged from a file that a restore has just replaced.
    """

    def __init__(self, database: Path, *, alone: bool = False) -> None:
        self._descriptor: int | None = None
        try:
            self._descriptor = os.open(database.with_suffix(".lock"), os.O_RDONLY | os.O_CREAT, 0o660)
            fcntl.flock(self._descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            self.close()
            raise InUse(f"{database} is {'in use' if alone else 'being restored'}; try again") from None
        except OSError:
            # A full or read-only disk must not keep the door from reading.
            if alone:
                raise

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None

    __del__ = close
