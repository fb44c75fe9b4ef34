"""After a reboot: what the lock's pin does when the service is restarted, frozen, killed and stopped."""

import os
import signal
import statistics
import time
from pathlib import Path

import pytest
from bench import EXIT_BUTTON, FIRE, IN_CONTAINER, LOCK, pins
from machine import facelatch, people, report, seconds_until, status, systemctl, unit

# Emulation starts Python slowly. check_drivers.py makes up the twenty starts there.
RESTARTS, TRIALS = (20, 5) if IN_CONTAINER else (2, 2)
WATCHDOG_S = 2
# How long systemd and the stop hook may take.
HOOK_S = 3


def wait_for_lock(level: int, within_s: float = 60) -> float:
    return seconds_until(lambda: pins.level(LOCK) == level, within_s, every_s=0.002)


def wait_for_restart(old_pid: str) -> None:
    seconds_until(lambda: unit("MainPID") != old_pid and unit("SubState") == "running")


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.3f} s, worst {max(seconds):.3f} s of {len(seconds)}"


def test_it_starts_at_boot_with_no_pulse_and_no_network() -> None:
    assert (unit("SubState"), unit("NRestarts"), pins.history(LOCK)) == ("running", "0", {"1"})
    assert (people(), status()["clock_trusted"]) == ({"Ana"}, False)


@pytest.fixture(scope="module", params=[0, 1], ids=["active-high", "active-low"])
def locked(request: pytest.FixtureRequest) -> int:
    """Rewires the door, and gives the level that locks it. The unlock is too long to end by itself."""
    systemctl("stop")
    facelatch("config", "set", "lock.active_high", "false" if request.param else "true")
    facelatch("config", "set", "fire.fitted", "true")
    facelatch("config", "set", "door.unlock_s", "30")
    pins.pull(LOCK, request.param)
    pins.pull(FIRE, 0)
    systemctl("start")
    return request.param


def test_restarts_drive_only_the_locked_level(locked: int) -> None:
    pins.forget()
    for _ in range(RESTARTS):
        systemctl("stop")
        assert unit("Result") == "success"
        systemctl("start")
    assert pins.history(LOCK) == {str(locked)}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSTOP"])
def test_a_signal_during_an_unlock_locks_the_door(locked: int, name: str) -> None:
    delays = []
    for trial in range(TRIALS):
        pid = unit("MainPID")
        pins.pull(EXIT_BUTTON, 0)
        wait_for_lock(1 - locked)
        pins.pull(EXIT_BUTTON, 1)
        # At different moments between two beats of the watchdog.
        time.sleep(1 + trial * 0.5 / TRIALS)
        assert pins.level(LOCK) != locked
        os.kill(int(pid), signal.Signals[name])
        delays.append(wait_for_lock(locked))
        pins.forget()
        wait_for_restart(pid)
        assert pins.history(LOCK) == {str(locked)}
    report(f"{name} to locked: {spread(delays)}")
    needs_hook = name != "SIGTERM" and pins.keeps_level_when_freed
    assert max(delays) < (WATCHDOG_S if name == "SIGSTOP" else 0) + (HOOK_S if needs_hook else 1)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_nothing_drives_the_lock_shut_during_a_fire(locked: int, name: str) -> None:
    pid = unit("MainPID")
    pins.pull(FIRE, 1)
    wait_for_lock(1 - locked)
    pins.forget()
    os.kill(int(pid), signal.Signals[name])
    wait_for_restart(pid)
    assert (pins.history(LOCK), pins.level(LOCK)) == ({str(1 - locked)}, 1 - locked)
    pins.pull(FIRE, 0)
    wait_for_lock(locked)


def test_the_stop_hook_sees_a_fire_that_began_while_the_door_was_frozen(locked: int) -> None:
    pid = unit("MainPID")
    os.kill(int(pid), signal.SIGSTOP)
    pins.forget()
    pins.pull(FIRE, 1)
    # With no restart, only the hook can have done it.
    seconds_until(lambda: unit("SubState") == "stop-post", every_s=0.01)
    systemctl("stop")
    assert pins.history(LOCK) == {str(1 - locked)}
    pins.pull(FIRE, 0)
    systemctl("start")
    wait_for_lock(locked)


@pytest.mark.skipif(IN_CONTAINER, reason="the stand-in reports no edges")
def test_the_fire_input_works_through_kernel_edges(locked: int) -> None:
    delays = []
    for _ in range(10):
        pins.pull(FIRE, 1)
        delays.append(wait_for_lock(1 - locked))
        pins.pull(FIRE, 0)
        wait_for_lock(locked)
    report(f"fire to unlocked: {spread(delays)}")
    # Reading the inputs twice a second would give 0.25 s.
    assert statistics.median(delays) < 0.15


@pytest.mark.skipif(not IN_CONTAINER, reason="slow, and needs no kernel")
def test_it_never_gives_up_on_a_config_that_is_broken_for_a_while(locked: int) -> None:
    config = Path("/etc/facelatch/facelatch.toml")
    text, pid, restarts = config.read_text(), unit("MainPID"), int(unit("NRestarts"))
    pins.forget()
    config.write_text("broken")
    os.kill(int(pid), signal.SIGKILL)
    seconds_until(lambda: int(unit("NRestarts")) > restarts + 6, within_s=300, every_s=1)
    config.write_text(text)
    wait_for_restart(pid)
    assert pins.history(LOCK) == {str(locked)}
