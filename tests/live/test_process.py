"""The door process itself: signals, faults in everything around it, and its control socket."""

import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
import pytest
from gpiozero import Button
from gpiozero.pins.mock import MockFactory

from facelatch.terminal.control_client import ask
from facelatch.terminal.requests import Unlock
from running import EXIT, FIRE, Running, eventually
from support import Site


@pytest.fixture
def site(site):
    for key, value in {"door.unlock_s": 1, "fire.fitted": "true", "wiegand.fitted": "true"}.items():
        site.ok("config", "set", key, value)
    site.ok("people", "add", "Ana", "--card", 1234)
    return site


@pytest.fixture
def wall(tmp_path):
    cv2.imwrite(
        str(tmp_path / "wall.png"), np.random.default_rng(0).integers(90, 160, (240, 320, 3), np.uint8)
    )
    return tmp_path / "wall.png"


def assert_exit_and_fire_work(door):
    seen = len(door.lock_changes)
    door.press(EXIT)
    eventually(lambda: len(door.lock_changes) == seen + 2)
    door.ground(FIRE, closed=False)
    eventually(lambda: door.unlocked)
    door.ground(FIRE)
    eventually(lambda: not door.unlocked)


def test_unlock_status_and_log(site):
    assert "not running" in site.refusal("status")
    with Running(site) as door:
        assert "already running" in site.run("run", "--source", "none").stderr
        site.ok("unlock")
        assert [(row["reason"], bool(row["actor"])) for row in door.logged("granted")] == [("remote", True)]
        eventually(lambda: len(door.lock_changes) == 3)
        assert (door.status["running"], door.status["unlocked"], door.status["faults"]) == (True, False, {})
        assert not site.home.socket.stat().st_mode & 0o077
    assert door.process.returncode == 0
    assert [level for _, level in door.lock_changes] == [False, True, False]
    assert sum('"granted"' in line for line in door.printed) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("active_high", [True, False])
def test_a_signal_during_an_unlock_locks(site, number, active_high):
    site.ok("config", "set", "door.unlock_s", 30)
    site.ok("config", "set", "lock.active_high", str(active_high).lower())
    with Running(site) as door:
        site.ok("unlock")
        door.process.send_signal(number)
        door.process.wait(10)
    assert [level == active_high for _, level in door.lock_changes] == [False, True, False]


def test_stopping_during_a_fire_leaves_the_door_open(site):
    with Running(site) as door:
        door.ground(FIRE, closed=False)
        eventually(lambda: door.unlocked)
    assert door.unlocked
    assert door.logged("fire")


def test_changes_hold_at_the_very_next_card(site):
    with Running(site) as door:
        for words, verdict in (
            (["lockdown", "on"], "lockdown"),
            (["lockdown", "off"], "card"),
            (["people", "remove", "Ana", "--yes"], "unknown card"),
        ):
            site.ok(*words)
            door.show_card(1234)
            eventually(lambda verdict=verdict: site.rows("log")[-1]["reason"] == verdict)
        assert not site.holds(b"Ana")


def test_exit_fire_and_cards_need_neither_the_worker_nor_a_writable_store(site, wall):
    with Running(site, source=wall) as door, closing(sqlite3.connect(site.home.database)) as writer:
        eventually(lambda: door.status["faces_work"])
        stopped = door.status["worker_pid"]
        os.kill(stopped, signal.SIGSTOP)
        writer.execute("BEGIN EXCLUSIVE")
        assert_exit_and_fire_work(door)
        door.show_card(1234)
        eventually(lambda: door.unlocked)
        assert eventually(lambda: "locked by another program" in door.status["faults"].get("log", ""))
        assert "keeps this event" in site.run("unlock").stderr
        writer.rollback()
        eventually(lambda: door.status["worker_pid"] not in (stopped, None) and not door.status["faults"])
        kinds = [row["event"] for row in site.rows("log")]
    assert [kind for kind in kinds if kind in ("exit", "fire", "granted")] == [
        "exit",
        "fire",
        "granted",
        "granted",
    ]
    assert door.said("the worker fell silent")


def test_the_worker_does_not_outlive_a_killed_door(site, wall):
    with Running(site, source=wall) as door:
        eventually(lambda: door.status["faces_work"])
        worker = Path(f"/proc/{door.status['worker_pid']}/cmdline")
        door.process.kill()

        def is_gone():
            with suppress(OSError):
                return not worker.read_bytes()
            return True

        assert eventually(is_gone)
    with Running(site) as successor:
        assert successor.status["running"]


@pytest.mark.parametrize("keep_bytes", [0, 5000])
def test_a_damaged_database_is_reported_and_kept_and_admits_nobody(site, wall, keep_bytes):
    os.truncate(site.home.database, keep_bytes)
    damaged = site.home.database.read_bytes()
    with Running(site, source=wall) as door:
        assert "damaged" in eventually(lambda: door.status["faults"].get("store"))
        door.show_card(1234)
        assert_exit_and_fire_work(door)
    assert len(door.lock_changes) == 5
    assert site.home.database.read_bytes() == damaged
    assert "damaged" in site.refusal("people", "list")


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_reported_and_loses_no_event_once_there_is_room(site, tmp_path):
    with (
        small_disk(tmp_path / "disk") as disk,
        Running(site := Site.copy_of(site.folder, disk / "home")) as door,
    ):
        door.show_card(1234)
        eventually(lambda: door.logged("granted") and not door.unlocked)
        with suppress(OSError):
            (disk / "ballast").write_bytes(bytes(4_000_000))
        assert_exit_and_fire_work(door)
        assert "full" in eventually(lambda: door.status["faults"].get("log"))
        removal = site.run("people", "remove", "Ana", "--yes")
        assert (removal.exit_code, "full" in removal.stderr, site.names()) == (1, True, ["Ana"])
        (disk / "ballast").unlink()
        assert eventually(lambda: door.logged("exit") and not door.status["faults"])


def test_a_read_only_disk_is_reported_and_leaves_exit_and_fire_working(site, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        site = Site.copy_of(site.folder, disk / "home")
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        with Running(site) as door:
            assert_exit_and_fire_work(door)
            assert eventually(lambda: door.said("Read-only file system") and door.said("fault: log"))


def test_relock_needs_only_the_fire_input_and_refuses_beside_a_running_door(site, monkeypatch):
    with Running(site):
        assert "already running" in site.run("relock").stderr
    factory = MockFactory()
    monkeypatch.setattr("facelatch.hardware.pins.simulated_factory", lambda _: factory)
    factory.pin(17).output_with_state(True)
    with Button(EXIT, pin_factory=factory):
        site.ok("config", "set", "fire.contact", "normally-open")
        lock = factory.pin(17)
        assert site.ok("relock") == "Locked.\n"
    assert [state.state for state in lock.states][:3] == [False, True, False]


def test_a_late_unlock_opens_nothing(site):
    with Running(site) as door:
        assert "too late" in ask(site.home, Unlock("admin", time.monotonic() - 3)).problem
    assert len(door.lock_changes) == 1


def test_junk_and_silent_clients_do_not_shut_the_administrator_out(site):
    junk = [b"\xff\xfe\n", b"{}\n", b'{"type": "Unlock"}\n', b"[" * 4000 + b"\n", b"x" * 10_000, *[b""] * 100]
    with Running(site) as door:
        clients = [socket.socket(socket.AF_UNIX) for _ in junk]
        for client, sent in zip(clients, junk, strict=True):
            client.connect(str(site.home.socket))
            with suppress(BrokenPipeError):
                client.sendall(sent)
        assert door.status["running"]
        for client in clients:
            client.close()
    assert len(door.lock_changes) == 1


def test_a_home_with_a_long_path_has_a_socket_too(site, tmp_path):
    with Running(Site.copy_of(site.folder, tmp_path / ("deep" * 30))) as door:
        assert door.status["running"]


def test_a_running_door_takes_up_a_new_setting_and_says_what_needs_a_restart(site, wall):
    with Running(site) as door:
        assert site.run("config", "set", "door.mode", "face-plus").stderr == ""
        door.show_card(1234)
        assert eventually(lambda: door.logged("face_requested"))
        assert "restart" in site.run("config", "set", "lock.pin", 18).stderr


def test_systemd_hears_that_the_door_is_ready_and_alive(site, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0facelatch-test-{os.getpid()}")
        systemd.settimeout(10)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@facelatch-test-{os.getpid()}")
        with Running(site):
            assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
