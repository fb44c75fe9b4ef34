"""Whoever has the database open, besides the services.

A rollback replaces the file. A desk that stayed open would go on checking guests out of the deleted one.
"""

import pwd
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from installer.layout import ACCOUNT
from installer.system import InstallError

# Time for an ordinary command to finish.
PATIENCE_S = 5.0


def require_none(database: Path) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while users := _users_of(database.resolve()):
        if time.monotonic() > deadline:
            raise InstallError(
                f"the database is open in {', '.join(users)}; close each desk, `watch` or `log --follow` first"
            )
        time.sleep(0.2)


def _users_of(file: Path) -> list[str]:
    logins = {account.pw_uid: account.pw_name for account in pwd.getpwall()}
    users = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            owner = process.stat().st_uid
            if logins.get(owner) != ACCOUNT and file in _files_of(process):
                users.append(f"process {process.name} of {logins.get(owner, owner)}")
    return users


def _files_of(process: Path) -> Iterator[Path]:
    for descriptor in (process / "fd").iterdir():
        # It may have been closed since.
        with suppress(FileNotFoundError):
            yield descriptor.readlink()
