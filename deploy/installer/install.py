"""A first install, a second run and an upgrade are one procedure: each step notes how to undo itself."""

import os
import signal
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from installer import accounts, boot_pins, database_users, packages, release, service, terminal, trial
from installer.backup import Backup
from installer.layout import (
    BOOT_CONFIG,
    COMMAND,
    CONFIG,
    CURRENT,
    DATABASE,
    HUB,
    SERVICE,
    UNIT_FILES,
    WATCHDOG,
    WATCHDOG_SOURCE,
)
from installer.system import content_of, put_file, put_link, say


@dataclass(frozen=True)
class Wishes:
    engine: str | None
    models: Path | None
    timezone: str | None
    settings: dict[str, str]
    administrators: list[str]


def install(wishes: Wishes) -> None:
    # The slow steps come first, while the door still works.
    packages.install_missing()
    accounts.create()
    database_users.require_none(DATABASE)
    boot_config = content_of(BOOT_CONFIG)
    try:
        new_release = release.build()
        with accounts.administrators_shut_out(), ExitStack() as undo:
            try:
                status = _switch_to(new_release, wishes, undo)
            except BaseException:
                _roll_back(undo)
                raise
            undo.pop_all()
    finally:
        release.remove_unused()
        os.sync()
    for user in wishes.administrators:
        accounts.add_administrator(user)
    say(f"facelatch {new_release.name} is running, with {status['pins']} pins and camera {status['source']}.")
    for part, problem in status["faults"].items():
        say(f"Fault in the {part}: {problem}")
    if content_of(BOOT_CONFIG) != boot_config:
        say(f"Reboot now: the pins' boot state in {BOOT_CONFIG} has changed.")
    say("Then run `facelatch doctor`. A new administrator must log in again first.")


def _switch_to(new_release: Path, wishes: Wishes, undo: ExitStack) -> trial.Status:
    # Again, now that nobody else can open it.
    database_users.require_none(DATABASE)
    before = terminal.status()
    hub = [HUB] if service.is_running(HUB) else []
    # Each by itself, so that a terminal that will not start keeps nothing else down.
    for unit in (*hub, *(reversed(service.ALWAYS_ON) if service.is_running(SERVICE) else ())):
        undo.callback(service.start, unit)
    service.stop()

    with accounts.as_service():
        undo.callback(_restore, Backup(CONFIG, DATABASE))

    undo.callback(put_link, CURRENT, release.current())
    put_link(CURRENT, new_release)
    if not COMMAND.exists():
        undo.callback(put_link, COMMAND, None)
    put_link(COMMAND, CURRENT / "bin/facelatch")

    terminal.configure(wishes.engine, wishes.models, wishes.timezone, wishes.settings)
    settings = terminal.settings()
    _set_boot_pins(settings, undo)

    undo.callback(service.reload)
    drives_a_lock = settings["pins.driver"] != "simulated"
    _replace(WATCHDOG, WATCHDOG_SOURCE.read_bytes() if drives_a_lock else None, undo)
    for place, source in UNIT_FILES.items():
        _replace(place, source.read_bytes(), undo)
    service.reload()
    undo.callback(service.disable, *service.not_enabled())
    service.enable()

    say("Starting the terminal, and watching it")
    undo.callback(service.stop)
    service.start(*service.ALWAYS_ON)
    status = trial.wait_until_sound(before, terminal.status)
    # Only now, so that a rollback takes back nothing that the hub has told its doors.
    service.start(*hub)
    return status


def _set_boot_pins(settings: dict[str, Any], undo: ExitStack) -> None:
    if text := content_of(BOOT_CONFIG):
        # Latin-1 carries any bytes through unchanged.
        _replace(BOOT_CONFIG, boot_pins.with_block(text.decode("latin-1"), settings).encode("latin-1"), undo)
    else:
        say(f"There is no {BOOT_CONFIG}, so nothing holds the pins during boot.")


def _replace(path: Path, content: bytes | None, undo: ExitStack) -> None:
    undo.callback(put_file, path, content_of(path))
    put_file(path, content)


def _restore(backup: Backup) -> None:
    with accounts.as_service():
        backup.restore()


def _roll_back(undo: ExitStack) -> None:
    # A second Ctrl-C must not leave it half done.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    say("Rolling back")
    undo.close()
    say("The code, the config and the database are as they were.")
