"""Keeping a terminal's whole screen up to date until its user has had enough."""

import os
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.segment import Segment

from facelatch.terminal import keyboard

REDRAW_EVERY_S = 0.2
HINT = "q quits"
QUIT_KEYS, REDRAW_KEY = b"qQ\x04", b"\x0c"
# Terminals disagree on the width of some characters. Without wrapping, that can spoil one line only.
WRAP_OFF, WRAP_ON = "\x1b[?7l", "\x1b[?7h"

Lines = list[list[Segment]]


def can_draw(console: Console) -> bool:
    """Variables such as FORCE_COLOR can make rich take a pipe for a terminal, or the reverse."""
    return console.file.isatty() and console.is_terminal and not console.is_dumb_terminal


def keep_showing(console: Console, draw: Callable[[], Lines]) -> None:
    """Only lines that changed are sent. A slow connection gets fewer screens, and never a backlog from here."""
    shown: Lines = []
    with suppress(KeyboardInterrupt), _whole_screen(console), _keys() as typed_within:
        while True:
            began, size = time.monotonic(), os.get_terminal_size(console.file.fileno())
            # A serial line may report no size at all.
            if all(size) and tuple(size) != tuple(console.size):
                console.size, shown = size, []
            lines = draw()
            with console:
                for row, line in enumerate(lines):
                    if shown[row : row + 1] != [line]:
                        console.update_screen_lines([line], 0, row)
            typed = typed_within(max(began + REDRAW_EVERY_S - time.monotonic(), 0))
            if set(typed) & set(QUIT_KEYS):
                return
            shown = [] if REDRAW_KEY in typed else lines


@contextmanager
def _whole_screen(console: Console) -> Iterator[None]:
    # Being killed or suspended would leave the terminal in this state, with the camera's picture on it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    with console.screen():
        console.file.write(WRAP_OFF)
        try:
            yield
        finally:
            console.file.write(WRAP_ON)


@contextmanager
def _keys() -> Iterator[Callable[[float], bytes]]:
    """A function that waits up to so many seconds for keys. A terminal that has gone counts as a q."""

    def typed_within(seconds: float) -> bytes:
        ready = select.select(sources, [], [], seconds)[0]
        return (os.read(ready[0], 64) or b"q") if ready else b""

    sources = [sys.stdin.fileno()] if keyboard.is_available() else []
    settings = {source: termios.tcgetattr(source) for source in sources}
    for source in sources:
        tty.setcbreak(source)
    try:
        yield typed_within
    finally:
        for source, before in settings.items():
            with suppress(termios.error):
                termios.tcsetattr(source, termios.TCSAFLUSH, before)
