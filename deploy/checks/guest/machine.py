"""Using the machine as its people would: alice installs with sudo, and bob is a second administrator."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CLONE = Path("/home/alice/my clone")
INSTALL, UNINSTALL = CLONE / "deploy/install", CLONE / "deploy/uninstall"
PYTHON = "/opt/facelatch/current/bin/python"
MODELS = "/home/alice/models"
PHOTOS = Path("/srv/photos")
BOOT_CONFIG = Path("/boot/firmware/config.txt")
SUDO = os.environ | {"SUDO_USER": "alice"}


def attempt(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, env=SUDO, cwd="/", check=False)


def run(*command: str | Path) -> str:
    done = attempt(*command)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


def as_user(user: str, *command: str | Path) -> tuple[str | Path, ...]:
    return ("setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env", *command)


def facelatch(*arguments: str | Path, user: str = "alice") -> str:
    return run(*as_user(user, "facelatch", *arguments))


def status() -> dict[str, Any]:
    return json.loads(attempt("facelatch", "status", "--json").stdout or "{}")


def people() -> set[str]:
    return {json.loads(row)["name"] for row in facelatch("people", "list", "--json").splitlines()}


def systemctl(verb: str) -> None:
    run("systemctl", verb, "facelatch")


def unit(name: str, of: str = "facelatch") -> str:
    return run("systemctl", "show", "--value", "--property", name, of)


def seconds_until(condition: Callable[[], object], within_s: float = 120, every_s: float = 0.2) -> float:
    started = time.monotonic()
    while not condition():
        assert time.monotonic() - started < within_s, run("journalctl", "-u", "facelatch", "-n", "30")
        time.sleep(every_s)
    return time.monotonic() - started


@contextmanager
def release_with(file: str, addition: str) -> Iterator[None]:
    text = (CLONE / file).read_text()
    (CLONE / file).write_text(text + addition)
    try:
        yield
    finally:
        (CLONE / file).write_text(text)


def report(what: str) -> None:
    print(f"\n    measured: {what}", flush=True)
