"""The commands that need a camera, a bus, a broker or a screen, by the size of the roster. `make timings` runs it."""

import subprocess
import time

import pytest
from time_commands import FACELATCH, fill, timed

from parsers import huge
from ptys import OnScreen
from running import Running, eventually
from support import Site

pytestmark = pytest.mark.parametrize("size", [10, 1000, 50_000])


def show(line, size, seconds):
    print(f"\n{line:<32} {size:>7,} {seconds:6.2f} s", end="")


def time_each(site, size, *lines):
    for line in lines:
        seconds, _, status = timed(f"{line} --home {site.folder}")
        assert status == 0, line
        show(line, size, seconds)


def test_camera(neural, size, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(neural.home, size)
    empty = data / "visits/live/n07_2/empty.jpg"
    neural.ok("config", "set", "camera.source", empty)
    time_each(neural, size, "camera aim --once", "camera learn", "camera snapshot view.jpg")
    began = time.monotonic()
    with Running(neural, source=str(empty)):
        show("run, until it answers", size, time.monotonic() - began)
        eventually(lambda: neural.run("camera", "snapshot", "view.jpg").exit_code == 0)
        show("run, until it sees", size, time.monotonic() - began)


def test_broker(site, size, broker):
    fill(site.home, size)
    site.ok("config", "set", "mqtt.url", broker.start().url)
    time_each(site, size, "mqtt check", "mqtt forget")


def test_bus(site, size, wires, tmp_path):
    reader = Site.copy_of(site.folder, tmp_path / "reader")
    fill(site.home, size)
    for end, role, port in ((site, "panel", wires.ours), (reader, "reader", wires.theirs)):
        end.ok("config", "set", "osdp.port", port)
        end.ok("config", "set", "osdp.role", role)
    with subprocess.Popen(
        [*FACELATCH, "osdp", "pair", "--home", reader.folder], stderr=subprocess.PIPE
    ) as far:
        far.stderr.readline()
        time_each(site, size, "osdp pair")
    with Running(reader):
        time_each(site, size, "osdp watch --seconds 1")


def test_hotel(site, size, tmp_path):
    (tmp_path / "stays.csv").write_bytes(huge.bookings_csv(size))
    site.ok("stay", "import", tmp_path / "stays.csv")
    time_each(site, size, "stay list", "stay add 9Z Ana --nights 1", "stay check-out 9Z")
    began = time.monotonic()
    with OnScreen(site.folder, "desk") as desk:
        desk.shows(f"Later ({size})")
        show("desk, until it lists", size, time.monotonic() - began)
        began = time.monotonic()
        desk.type(b"w")
        desk.shows("Nights")
        show("desk, a dialog", size, time.monotonic() - began)
