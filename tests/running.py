"""A live terminal in a process of its own, with test leads clipped to its simulated pins."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from support import json_lines

LEADS = Path(__file__).with_name("leads.py")
LOCK, ENROL, EXIT, FIRE = 17, 27, 22, 24


def eventually(condition, within_s=30):
    deadline = time.monotonic() + within_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Running:
    def __init__(self, site, *options, source="none"):
        self.site, self.lock_levels = site, []
        self.printed, self.trouble = [], []
        levels, their_end = os.pipe()
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                LEADS,
                str(their_end),
                "--home",
                site.folder,
                "run",
                "--json",
                "--source",
                source,
                *options,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[their_end],
            cwd="/",
            text=True,
        )
        os.close(their_end)
        streams = {
            self.process.stdout: self.printed,
            self.process.stderr: self.trouble,
            os.fdopen(levels): self.lock_levels,
        }
        self._readers = [threading.Thread(target=_collect, args=pair) for pair in streams.items()]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        try:
            eventually(lambda: any(line.startswith("running") for line in self.trouble))
            eventually(lambda: self.lock_changes)
        except AssertionError:
            self.__exit__()
            raise AssertionError("".join(self.trouble)) from None
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)
        self.process.stdin.close()
        for reader in self._readers:
            reader.join(30)
        assert "Traceback" not in "".join(self.trouble), "".join(self.trouble)

    @property
    def status(self):
        return json_lines(self.site.run("status", "--json").stdout)[0]

    @property
    def lock_changes(self):
        """The monotonic time and level of each change of the lock's pin."""
        changes = []
        for at, level in map(str.split, list(self.lock_levels)):
            if not changes or changes[-1][1] != (level == "1"):
                changes.append((float(at), level == "1"))
        return changes

    @property
    def unlocked(self):
        return self.lock_changes[-1][1]

    def logged(self, event):
        return [row for row in self.site.rows("log") if row["event"] == event]

    def said(self, words):
        return any(words in line for line in self.trouble)

    def ground(self, pin, closed=True):
        """Close or open the contact between a pin and ground."""
        print(pin, int(closed), file=self.process.stdin, flush=True)

    def press(self, pin, seconds=0.1):
        self.ground(pin)
        time.sleep(seconds)
        self.ground(pin, closed=False)
        # A shorter release would be taken for contact bounce.
        time.sleep(0.2)

    def show_card(self, number):
        data = f"{number:024b}"
        bits = f"{data[:12].count('1') % 2}{data}{1 - data[12:].count('1') % 2}"
        print(
            "".join(f"{20 + int(bit)} 1\n{20 + int(bit)} 0\n" for bit in bits),
            end="",
            file=self.process.stdin,
            flush=True,
        )


def _collect(stream, lines):
    with stream:
        for line in stream:
            lines.append(line)
