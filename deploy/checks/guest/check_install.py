"""The first boot, in order: a first install onto an active-low relay, its people, and a second run."""

import json
import re
import time
from pathlib import Path

from bench import LOCK, pins
from machine import (
    BOOT_CONFIG,
    INSTALL,
    MODELS,
    PHOTOS,
    PYTHON,
    as_user,
    attempt,
    facelatch,
    people,
    report,
    run,
    seconds_until,
    status,
    systemctl,
    unit,
)

# The harder case: this pin's power-on pull would unlock.
DOOR = ("--relay", "active-low", "--set", "lock.pin=17", "--models", MODELS)


def test_it_does_not_guess_the_relay() -> None:
    refused = attempt(INSTALL)
    assert (refused.returncode, "--relay" in refused.stderr) == (2, True)


def test_a_first_install_that_fails_leaves_no_terminal() -> None:
    boot_config = BOOT_CONFIG.read_text()
    failed = attempt(INSTALL, *DOOR, "--set", "pins.chip=absent")
    assert (failed.returncode, "no GPIO chip is labelled absent" in failed.stderr) == (1, True), failed.stderr
    left = [*Path("/opt/facelatch/releases").iterdir(), *Path("/etc/facelatch").iterdir()]
    assert left + list(Path("/var/lib/facelatch").iterdir()) == []
    assert (unit("LoadState"), BOOT_CONFIG.read_text()) == ("not-found", boot_config)


def test_a_first_install_never_drives_the_unlock_level() -> None:
    started = time.monotonic()
    run(INSTALL, *DOOR, "--timezone", "Europe/Berlin", "--admin", "bob")
    report(
        f"first install {time.monotonic() - started:.0f} s, {run('du', '-sm', '/opt/facelatch').split()[0]} MB"
    )
    assert pins.history(LOCK) == {"1"}
    assert (status()["pins"], status()["source"]) == ("lgpio", "picamera")
    assert "gpio=17=op,dh,pu" in BOOT_CONFIG.read_text()
    assert run("systemctl", "show", "--value", "--property=RuntimeWatchdogUSec") == "14s"


def test_the_sandbox_is_tight_and_the_order_ignores_the_clock() -> None:
    for name in ("facelatch", "facelatch-upkeep", "facelatch-backup", "facelatch-hub"):
        verdict = run("systemd-analyze", "security", "--threshold=25", name)
        report(f"{name} exposure {re.findall(r': ([0-9.]+) ', verdict)[-1]}")
    for name in ("facelatch.service", "facelatch-upkeep.timer"):
        assert not {"time-sync.target", "network-online.target"} & set(unit("After", name).split())
    assert "Uid:\t0\t" not in Path(f"/proc/{unit('MainPID')}/status").read_text()


def test_picamera2_imports_beside_the_pinned_numpy() -> None:
    versions = "import picamera2, numpy; print(numpy.__version__)"
    report(f"picamera2 imports with NumPy {run('python3', '-c', versions)} and {run(PYTHON, '-c', versions)}")


def test_administrators_need_no_sudo_and_others_get_nothing() -> None:
    facelatch("enroll", "Ana", *sorted(PHOTOS.iterdir())[:3], "--consent", "research data")
    assert json.loads(facelatch("identify", "--json", PHOTOS / "04.jpg", user="bob"))["person"] == "Ana"
    facelatch("config", "set", "door.unlock_s", "4", user="bob")
    facelatch("config", "set", "door.unlock_s", "5")
    for command in (["people", "list"], ["unlock"], ["config", "show"]):
        assert attempt(*as_user("mallory", "facelatch", *command)).returncode == 1
    systemctl("stop")
    assert facelatch("relock", user="bob") == "Locked."
    systemctl("start")


def test_the_worker_runs_its_networks_in_the_sandbox() -> None:
    facelatch("config", "set", "camera.source", PHOTOS / "04.jpg")
    seconds_until(lambda: status()["faces_work"])
    facelatch("config", "set", "camera.source", "none")


def test_upkeep_runs() -> None:
    assert unit("SubState", "facelatch-upkeep.timer") == "waiting"
    run("systemctl", "start", "facelatch-upkeep.service")


def test_the_timer_backs_up_and_another_administrator_restores() -> None:
    def with_passphrase(user: str, *words: str | Path) -> tuple[str | Path, ...]:
        return as_user(user, "env", "FACELATCH_PASSPHRASE=five words make it long", "facelatch", *words)

    disk = Path("/mnt/usb")
    run("install", "--directory", "--owner=alice", disk)
    assert "facelatch may not write" in attempt(*with_passphrase("alice", "backups", "schedule", disk)).stderr
    run("install", "--directory", "--owner=facelatch", "--group=facelatch", "--mode=2770", disk)
    run(*with_passphrase("alice", "backups", "schedule", disk))
    facelatch("people", "add", "Leaver")
    assert unit("SubState", "facelatch-backup.timer") == "waiting"
    run("systemctl", "start", "facelatch-backup.service")
    _, by_timer = sorted(disk.glob("*.backup"))
    facelatch("people", "remove", "Leaver", "--yes")

    systemctl("stop")
    Path("/var/lib/facelatch/facelatch.db").write_bytes(b"")
    run(*with_passphrase("bob", "restore", by_timer, "--yes"))
    systemctl("start")
    assert (people(), status()["warnings"], "store" in status()["faults"]) == ({"Ana"}, [], False)

    disk.rename("/mnt/unplugged")
    assert attempt("systemctl", "start", "facelatch-backup.service").returncode
    assert "backup disk" in status()["warnings"][0]
    Path("/mnt/unplugged").rename(disk)
    run("systemctl", "start", "facelatch-backup.service")


def test_the_extras_are_installed_and_the_hub_is_off() -> None:
    run(PYTHON, "-c", "import nats, osdp, paho.mqtt")
    assert unit("UnitFileState", "facelatch-hub.service") == "disabled"


def test_a_second_run_changes_nothing() -> None:
    files = (BOOT_CONFIG, Path("/etc/facelatch/facelatch.toml"), Path("/opt/facelatch/current/finished"))
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]
    run(INSTALL)
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in files] == before
    assert (people(), pins.history(LOCK)) == ({"Ana"}, {"1"})
