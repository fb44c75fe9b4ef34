"""A side process's end of its line to the door, and the launcher that every side process starts through.

The door runs `python -m facelatch.terminal.side MODULE [HOME]`, and MODULE then runs as it would under
`python -m MODULE [HOME]`. A `Problem` that escapes it becomes the fault that `facelatch status` shows.
"""

import ctypes
import os
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import cache

import msgspec

from facelatch.errors import Problem
from facelatch.integrations import extras
from facelatch.terminal.messages import DOOR_VARIABLE, LINE_VARIABLE, Fault, FromSide

MAX_FAULT_CHARACTERS = 500
PR_SET_PDEATHSIG = 1

_sending = threading.RLock()
_reported: Fault | None = None


def report(problem: str | None) -> None:
    """Say what is wrong with this process's work, or (None) that all is well. Repeats cost nothing.

    The text reaches the log, so it must hold no name and no password.
    """
    global _reported
    fault = Fault(problem and problem[:MAX_FAULT_CHARACTERS])
    with _sending:
        if fault != _reported:
            _reported = fault
            send(fault)
            if problem and line() is None:
                print(problem, file=sys.stderr)


def send(message: FromSide) -> None:
    """Safe from any thread. If the door has hung up, it is about to end this process."""
    if door := line():
        with _sending, suppress(OSError):
            door.sendall(msgspec.json.encode(message) + b"\n")


@cache
def line() -> socket.socket | None:
    """None in a process that was started by hand."""
    descriptor = os.environ.pop(LINE_VARIABLE, None)
    return None if descriptor is None else socket.socket(fileno=int(descriptor))


def launch() -> None:
    # Ctrl-C and a hang-up reach the whole process group, but stopping is the door's job.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _die_with_the_door()
    line()
    del sys.argv[0]
    try:
        with extras.explained():
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except Problem as problem:
        report(str(problem))
        # Not a normal exit, which would wait for threads.
        os._exit(1)


def _die_with_the_door() -> None:
    """The kernel sees to it, so it holds for a door that is killed and for a side process that is stuck."""
    if prctl := getattr(ctypes.CDLL(None), "prctl", None):
        prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != int(os.environ.pop(DOOR_VARIABLE)):
        sys.exit(1)


if __name__ == "__main__":
    # Under its own name, so that the module that is launched shares this one's line.
    from facelatch.terminal import side

    side.launch()
