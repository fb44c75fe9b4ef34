"""In order, on the active-low door: an upgrade, upgrades that fail, and uninstalling."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from bench import LOCK, pins
from machine import (
    BOOT_CONFIG,
    INSTALL,
    MODELS,
    PHOTOS,
    SUDO,
    UNINSTALL,
    as_user,
    attempt,
    facelatch,
    people,
    release_with,
    run,
    seconds_until,
    status,
    unit,
)

CURRENT, STATE = Path("/opt/facelatch/current"), Path("/var/lib/facelatch")
WATCHED = (BOOT_CONFIG, Path("/etc/facelatch/facelatch.toml"), Path("/etc/systemd/system/facelatch.service"))

WRECKS_THE_DATA = """
import sys
if "run" in sys.argv:
    from pathlib import Path
    database = Path("/var/lib/facelatch/facelatch.db")
    if not database.with_name("half-migrated").exists():
        database.with_name("half-migrated").write_bytes(database.read_bytes())
    database.write_bytes(b"wrecked" * 1000)
    sys.exit("this release is broken")
"""


def state() -> tuple[object, ...]:
    with closing(sqlite3.connect(STATE / "facelatch.db")) as database:
        journal = database.execute("PRAGMA journal_mode").fetchone()
    releases = list(Path("/opt/facelatch/releases").iterdir())
    return CURRENT.readlink(), releases, [file.read_text() for file in WATCHED], people(), journal


def files_naming(name: str) -> list[str]:
    return attempt(
        "grep", "-rlF", name, "/var", "/opt", "/etc", "/tmp", "/run", "/root", "-D", "skip"
    ).stdout.split()


def assert_the_door_works() -> None:
    seconds_until(lambda: status().get("faces_work"))
    assert '"Ana"' in facelatch("identify", "--json", PHOTOS / "04.jpg")
    assert pins.history(LOCK) == {"1"}


def test_an_upgrade_keeps_the_people_and_leaves_no_copy_of_them() -> None:
    facelatch("people", "add", "Quirinella")
    facelatch("config", "set", "camera.source", PHOTOS / "04.jpg")
    pins.forget()
    old = CURRENT.readlink()
    with release_with("app/facelatch/__init__.py", "# A later release.\n"):
        run(INSTALL)
    assert (CURRENT.readlink() != old, old.exists(), people()) == (True, False, {"Ana", "Quirinella"})
    assert_the_door_works()
    assert files_naming("Quirinella")
    facelatch("people", "remove", "Quirinella", "--yes")
    assert files_naming("Quirinella") == []


def test_a_release_that_wrecks_the_database_is_rolled_back() -> None:
    before = state()
    with (
        release_with("app/facelatch/__init__.py", WRECKS_THE_DATA),
        release_with("systemd/facelatch.service", "# A later unit.\n"),
    ):
        failed = attempt(INSTALL, "--set", "pins.green=12")
    assert (failed.returncode, "this release is broken" in failed.stderr) == (1, True), failed.stderr
    assert (state(), (STATE / "half-migrated").exists()) == (before, False)
    assert_the_door_works()


def test_a_release_that_starts_but_sees_no_faces_is_rolled_back() -> None:
    before = state()
    with release_with("app/facelatch/vision/__init__.py", "import os\nos.abort()\n"):
        failed = attempt(INSTALL)
    assert (failed.returncode, "Error: vision:" in failed.stderr) == (1, True), failed.stderr
    assert state() == before
    assert_the_door_works()


def test_a_removal_during_an_upgrade_is_refused_and_ctrl_c_rolls_back() -> None:
    before = state()
    with subprocess.Popen([INSTALL], stderr=subprocess.PIPE, text=True, env=SUDO) as installer:
        assert any(line.startswith("Starting") for line in installer.stderr)
        removal = ("facelatch", "people", "remove", "Ana", "--yes")
        refusals = attempt(*as_user("bob", *removal)).stderr + attempt(*removal).stderr
        installer.send_signal(signal.SIGINT)
        assert "as they were" in installer.stderr.read()
    assert (refusals.count("an upgrade is under way"), installer.returncode, state()) == (2, 1, before)
    assert_the_door_works()


def test_uninstalling_keeps_the_data_for_a_later_install() -> None:
    run(UNINSTALL)
    assert (unit("LoadState"), CURRENT.parent.exists(), shutil.which("facelatch")) == (
        "not-found",
        False,
        None,
    )
    run(INSTALL, "--models", MODELS, "--timezone", "Asia/Tokyo")
    assert "Asia/Tokyo" in facelatch("config", "show", "clock.timezone")
    assert_the_door_works()


def test_a_purge_leaves_only_the_line_that_keeps_the_door_locked() -> None:
    run(UNINSTALL, "--purge")
    run(UNINSTALL, "--purge")
    left = run("find", "/etc", "/opt", "/usr/local", "/var/lib", "-name", "facelatch*")
    # The drop-in is the bench's.
    assert left == "/etc/systemd/system/facelatch.service.d"
    assert "facelatch" not in Path("/etc/passwd").read_text() + Path("/etc/group").read_text()
    assert [line for line in BOOT_CONFIG.read_text().split() if line.startswith("gpio=")] == [
        "gpio=17=op,dh,pu"
    ]
    assert pins.history(LOCK) == {"1"}
