"""With simulated pins, the keyboard stands in for the buttons, the door and the keypad."""

import os
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from facelatch.door.events import CardRead, Edge, Input, KeyPressed
from facelatch.terminal.loop import Loop

LEGEND = (
    "e hold the enrol button   b ring the bell   x exit button   d open/shut the door\n"
    "f fire   t tamper   digits then Enter: a PIN   digits then c: a card   q quit"
)
# A terminal cannot tell when a key is let go, so each key stands for a press of a fixed length.
PRESSES: dict[str, tuple[Input, float]] = {
    "e": ("enroll_button", 1.2),
    "b": ("enroll_button", 0.15),
    "x": ("exit_button", 0.15),
}
TOGGLES: dict[str, Input] = {"d": "door_contact", "f": "fire", "t": "tamper"}


def is_available() -> bool:
    """A job in the background would be stopped for touching the terminal."""
    try:
        return sys.stdin is not None and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, ValueError):
        return False


class Keyboard:
    def __init__(self, loop: Loop, stop: Callable[[], None]) -> None:
        self._loop, self._stop = loop, stop
        self._active: set[Input] = set()
        self._digits = ""

    @contextmanager
    def listening(self) -> Iterator[None]:
        keys = sys.stdin.fileno()
        before = termios.tcgetattr(keys)
        tty.setcbreak(keys)
        self._loop.on_readable(keys, lambda: self._take(os.read(keys, 64).decode(errors="ignore") or "q"))
        try:
            yield
        finally:
            termios.tcsetattr(keys, termios.TCSADRAIN, before)

    def _take(self, typed: str) -> None:
        post = self._loop.post
        for key in typed.lower().replace("\n", "#").replace("\x7f", "*"):
            digits, self._digits = self._digits, ""
            if key in PRESSES:
                name, seconds = PRESSES[key]
                post(Edge(name, True))
                threading.Timer(seconds, post, [Edge(name, False)]).start()
            elif key in TOGGLES:
                self._active ^= {TOGGLES[key]}
                post(Edge(TOGGLES[key], TOGGLES[key] in self._active))
            elif key in "0123456789*#":
                self._digits = (digits + key)[:20] if key.isdigit() else ""
                post(KeyPressed(key))
            elif key == "c" and digits:
                post(KeyPressed("*"))
                post(CardRead(str(int(digits))))
            elif key == "q":
                self._stop()
