"""`make latency`: the time from an input to the lock's pin, with the worker stopped and the store locked."""

import os
import signal
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from running import EXIT, FIRE, Running, eventually
from support import Site

ROUNDS = 20


with tempfile.TemporaryDirectory() as folder:
    site, wall = Site(Path(folder, "home")), Path(folder, "wall.png")
    cv2.imwrite(str(wall), np.full((480, 640, 3), 128, np.uint8))
    site.ok("init", "--engine", "classic")
    for key, value in {"door.unlock_s": 1, "fire.fitted": "true", "wiegand.fitted": "true"}.items():
        site.ok("config", "set", key, value)
    site.ok("people", "add", "Ana", "--card", 1234)
    with Running(site, source=wall) as door, closing(sqlite3.connect(site.home.database)) as writer:
        eventually(lambda: door.status["faces_work"])
        writer.execute("BEGIN EXCLUSIVE")
        for name, cause in {
            "exit": lambda: door.press(EXIT),
            "fire": lambda: (
                door.ground(FIRE, closed=False),
                eventually(lambda: door.unlocked),
                door.ground(FIRE),
            ),
            "Wiegand card": lambda: door.show_card(1234),
        }.items():
            delays = []
            for _ in range(ROUNDS):
                eventually(lambda: not door.unlocked)
                # A stopped worker is replaced after five seconds, so each successor is stopped too.
                os.kill(eventually(lambda: door.status["worker_pid"]), signal.SIGSTOP)
                seen, began = len(door.lock_changes), time.monotonic()
                cause()
                delays.append(1000 * (eventually(lambda seen=seen: door.lock_changes[seen:])[0][0] - began))
                time.sleep(0.2)
            print(f"{name}: median {median(delays):.0f} ms, worst {max(delays):.0f} ms, of {ROUNDS}")
        writer.rollback()
