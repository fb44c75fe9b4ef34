"""Whether a terminal that has just started may stay."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from installer.system import InstallError

Status = Mapping[str, Any]

SOUND_FOR_S = 10.0
# The worker may have to prepare its networks anew.
SOUND_WITHIN_S = 90.0
POLL_S = 1.0
# These come and go with what is outside the terminal. A camera that used to work is checked apart.
OUTSIDE_PARTS = {"camera", "card reader", "clock", "keypad", "scene"}
# So may these, and only a terminal that ran a moment ago can show that their far ends are there.
LINKS = {"feeds", "fleet", "mqtt", "osdp"}


def complaint(before: Status, now: Status) -> str | None:
    """What is worse than it was. An empty status is a terminal that does not answer."""
    if not now:
        return "the terminal does not answer"
    excused = OUTSIDE_PARTS | set(before.get("faults", LINKS))
    for part, problem in now["faults"].items():
        if part not in excused:
            return f"{part}: {problem}"
    if now["source"] != "none" and not now["faces_work"]:
        camera_fault = now["faults"].get("camera")
        if before.get("faces_work") and before["source"] == now["source"]:
            return f"faces worked before, and do not now ({camera_fault or 'the worker is silent'})"
        if not now["faults"].keys() & {"camera", "store", "vision"}:
            return "the worker has not reported"
    return None


def wait_until_sound(
    before: Status,
    status: Callable[[], Status],
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Status:
    """One process must run for a while with nothing to complain of."""
    sound_since = started = clock()
    first_pid = None
    while True:
        now = status()
        first_pid = first_pid or now.get("pid")
        if now and now["pid"] != first_pid:
            raise InstallError("the terminal crashed soon after it started")
        if problem := complaint(before, now):
            sound_since = clock()
            if clock() - started > SOUND_WITHIN_S:
                raise InstallError(problem)
        elif clock() - sound_since >= SOUND_FOR_S:
            return now
        sleep(POLL_S)
