"""Running programs, replacing files and talking to the person who installs."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any


class InstallError(Exception):
    """Its text is for the person who installs."""


def say(line: str) -> None:
    # An SSH connection that has dropped must not stop an upgrade half way.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def attempt(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    # In its own session, so that Ctrl-C and a lost terminal reach only the installer, which decides.
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
        check=False,
        **options,
    )


def run(*command: str | Path, **options: Any) -> str:
    """The program's output. A failure does not repeat the arguments, which may hold a camera's password."""
    done = attempt(*command, **options)
    if done.returncode:
        last_words = (done.stderr or done.stdout).strip().splitlines()[-15:]
        raise InstallError("\n".join([f"{Path(command[0]).name} failed:", *last_words]))
    return done.stdout


def put_file(path: Path, content: bytes | None) -> None:
    """None removes it. A power cut leaves either the old file or the new one."""
    if content is None:
        path.unlink(missing_ok=True)
    elif content != content_of(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = _draft_of(path)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def put_link(path: Path, target: Path | None) -> None:
    """None removes it."""
    if target is None:
        path.unlink(missing_ok=True)
    else:
        draft = _draft_of(path)
        draft.symlink_to(target)
        draft.replace(path)


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _draft_of(path: Path) -> Path:
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    return draft
