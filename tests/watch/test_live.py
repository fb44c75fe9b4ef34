"""`facelatch watch` in a pseudo-terminal, against a live terminal."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import termios
from contextlib import closing

import cv2
import numpy as np
import pytest

from ptys import OnScreen
from running import Running, eventually

NAME = "[red]李[/] {0} %s"
LEAVE_SCREEN, SHOW_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"


@pytest.fixture
def far_face(data, tmp_path):
    """A still picture with a face that is half as wide as a near one."""
    photo = cv2.resize(cv2.imread(str(data / "gatech/s01/01.jpg")), (240, 180), interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(tmp_path / "far.png"), np.pad(photo, ((150, 150), (200, 200), (0, 0)), "edge"))
    return tmp_path / "far.png"


def test_a_visit_is_seen_and_the_view_outlives_the_terminal(neural, data, tmp_path):
    recording, camera = data / "visits/live/n07_2", tmp_path / "camera"
    camera.mkdir()
    for number, frame in enumerate([recording / "empty.jpg"] * 5 + sorted((recording / "frames").iterdir())):
        (camera / f"{number}.jpg").symlink_to(frame)
    neural.ok("config", "set", "liveness.policy", "photos may open this door")
    neural.enrol(NAME, sorted((data / "visits/people/n07").iterdir()))
    with OnScreen(neural.folder, "watch") as watch:
        watch.shows("NO TERMINAL", "not running", "enrolled")
        with Running(neural, source=camera) as door:
            watch.shows("UNLOCKED", f"let in: {NAME}", "┏", "granted", "liveness is off")
            for columns, lines in (120, 40), (40, 10):
                watch.resize(columns, lines)
                watch.until(lambda: re.search(r"quits  \d\d:\d\d:\d\d$", watch.text.splitlines()[0]))
            watch.shows("Events", without="▀")
            watch.resize(80, 24)
            neural.ok("people", "remove", NAME, "--yes")
            watch.shows("person_removed", "▀", without="李")
            door.process.send_signal(signal.SIGSTOP)
            try:
                watch.shows("NO TERMINAL", "answer", without="▀")
            finally:
                door.process.send_signal(signal.SIGCONT)
        with Running(neural) as door:
            watch.shows(" LOCKED", "no camera running")
            neural.ok("lockdown", "on")
            watch.shows("LOCKDOWN")
            assert len(door.logged("camera_viewed")) == 1
        watch.type(b"q")
        assert watch.exit_status() == 0
        assert LEAVE_SCREEN in watch.output[-100:] and SHOW_CURSOR in watch.output[-100:]
        assert termios.tcgetattr(watch.theirs)[3] & termios.ECHO
    assert not neural.holds(b"JFIF")


def test_each_kind_of_terminal_gets_what_it_can_show(neural, far_face):
    with Running(neural, source=far_face):
        with OnScreen(neural.folder, "watch", environment={"TERM": "xterm-256color"}) as watch:
            watch.shows("too far", "┏", "▀")
            assert b"38;5;" in watch.output and b"38;2;" not in watch.output
            watch.type(b"\x03")
            assert watch.exit_status() == 0
        plain = {"TERM": "xterm-256color", "NO_COLOR": "1", "PYTHONIOENCODING": "ascii"}
        neural.ok("people", "add", NAME)
        with OnScreen(neural.folder, "watch", environment=plain) as watch:
            watch.shows("too far", "###", "[red]?[/]")
            assert watch.output.isascii()
            assert not re.search(rb"\x1b\[(\d+;)*[349]\d(;\d+)*m", watch.output)
            watch.process.terminate()
            assert (watch.exit_status(), LEAVE_SCREEN in watch.output) == (0, True)


def test_without_a_terminal_to_draw_on_it_prints_one_moment(site, far_face):
    assert "not running" in site.refusal("watch")
    with Running(site, source=far_face) as door:
        eventually(lambda: door.status["faces_work"])
        with closing(sqlite3.connect(site.home.database)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            (moment,) = site.rows("watch")
            assert (moment["faces"], "who is watching" in moment["problem"]) == ([], True)
        (moment,) = site.rows("watch")
        assert (moment["door"]["unlocked"], moment["problem"]) == (False, None)
        assert moment["events"][-1]["event"] == "camera_viewed"
        command = [sys.executable, "-P", "-m", "facelatch", "--home", site.folder, "watch"]
        environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        piped = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment, input="")
    assert (piped.returncode, "ssh -t" in piped.stderr) == (0, True)
    assert "LOCKED" in piped.stdout and "\x1b" not in piped.stdout


def test_aiming_takes_the_whole_screen_and_gives_it_back(site, far_face):
    site.ok("config", "set", "camera.source", far_face)
    with OnScreen(site.folder, "camera", "aim") as aim:
        aim.shows("Ctrl-C ends this.")
        aim.type(b"\x03")
        assert (aim.exit_status(), LEAVE_SCREEN in aim.output) == (0, True)


@pytest.mark.parametrize("environment", [{"TERM": "dumb"}, {"TERM": "xterm", "TTY_COMPATIBLE": "0"}])
def test_a_terminal_that_cannot_be_drawn_on_gets_one_picture(site, far_face, environment):
    site.ok("config", "set", "camera.source", far_face)
    with OnScreen(site.folder, "camera", "aim", environment=environment) as aim:
        assert (aim.exit_status(), bool(aim.text.strip()), LEAVE_SCREEN in aim.output) == (0, True, False)
