from collections.abc import Callable
from typing import Any

import pytest
from installer.system import InstallError
from installer.trial import SOUND_FOR_S, Status, wait_until_sound


def status(**changes: Any) -> Status:
    return {"pid": 1, "source": "picamera", "faces_work": True, "faults": {}} | changes


NO_CAMERA = status(faces_work=False, faults={"camera": "libcamera finds no camera"})
STARTING = status(faces_work=False)


def seconds_taken(before: Status, status_at: Callable[[float], Status]) -> float:
    naps: list[float] = []
    wait_until_sound(before, lambda: status_at(sum(naps)), lambda: sum(naps), naps.append)
    return sum(naps)


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ({}, NO_CAMERA),
        ({}, status(faults={"mqtt": "cannot be reached", "fleet": "the hub is away"})),
        (NO_CAMERA, NO_CAMERA),
        (status(source="0"), NO_CAMERA),
        (status(), status(faults={"clock": "not trusted"})),
        (status(faults={"wiegand": "busy"}), status(faults={"wiegand": "busy"})),
        ({}, status(source="none", faces_work=False)),
    ],
)
def test_a_fault_that_is_not_the_releases_lets_it_stay(before: Status, now: Status) -> None:
    assert seconds_taken(before, lambda _: now) == SOUND_FOR_S


def test_a_slow_worker_gets_time() -> None:
    assert 45 < seconds_taken(status(), lambda t: STARTING if t < 40 else status()) < 55


@pytest.mark.parametrize(
    ("before", "status_at", "why"),
    [
        (status(), lambda _: NO_CAMERA, "faces worked before"),
        (status(), lambda t: status(pid=1 if t < 8 else 2), "crashed"),
        (status(), lambda t: status() if t < 8 else {}, "does not answer"),
        (status(), lambda _: status(faults={"mqtt": "it fell silent"}), "mqtt: it fell silent"),
        ({}, lambda _: STARTING, "has not reported"),
        ({}, lambda _: status(faults={"store": "is damaged"}), "store: is damaged"),
    ],
)
def test_a_release_that_is_worse_fails(
    before: Status, status_at: Callable[[float], Status], why: str
) -> None:
    with pytest.raises(InstallError, match=why):
        seconds_taken(before, status_at)
