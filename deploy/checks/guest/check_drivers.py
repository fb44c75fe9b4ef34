"""The drivers against their real libraries and a real kernel's simulated devices."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import pytest
from bench import EXIT_BUTTON, pins
from evdev import InputDevice, UInput, ecodes
from machine import facelatch, report, run, seconds_until, status, systemctl

from facelatch.config import CameraSection, Config, PinsSection, WiegandSection
from facelatch.door.events import CardRead, Edge, Health, KeyPressed
from facelatch.errors import Problem
from facelatch.hardware import readers
from facelatch.hardware.pins import Pins
from facelatch.hardware.usb_readers import CardTyping, UsbReader

WIRES = WiegandSection(fitted=True)
CONFIG = Config(pins=PinsSection(driver="lgpio"), wiegand=WIRES)
WAIT_S = 10


@pytest.fixture
def heard() -> Iterator[SimpleQueue[object]]:
    """What real pins and a Wiegand reader post, with the service out of the way."""
    systemctl("stop")
    posted: SimpleQueue[object] = SimpleQueue()
    with Pins(CONFIG) as claimed, readers.listening(CONFIG, claimed, posted.put):
        claimed.watch(posted.put)
        yield posted


def send_wiegand(bits: str) -> None:
    for bit in bits:
        wire = WIRES.d1 if bit == "1" else WIRES.d0
        pins.pull(wire, 0)
        pins.pull(wire, 1)
        time.sleep(0.002)


def card_bits(number: int, length: int) -> str:
    data = f"{number:0{length - 2}b}"
    half = len(data) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[half:].count('1') % 2}"


def test_a_switch_gives_one_edge_each_way(heard: SimpleQueue[object]) -> None:
    for _ in range(20):
        for level in (0, 1):
            pins.pull(EXIT_BUTTON, level)
            assert heard.get(timeout=WAIT_S) == Edge("exit_button", not level)


def test_a_pin_in_use_is_explained() -> None:
    systemctl("start")
    with pytest.raises(Problem, match="cannot use GPIO"):
        Pins(CONFIG)


@pytest.mark.parametrize("length", [26, 34])
def test_wiegand_cards(heard: SimpleQueue[object], length: int) -> None:
    numbers = [n * 2_654_435_761 % (1 << length - 2) for n in range(1, 51)]
    for number in numbers:
        send_wiegand(card_bits(number, length))
        time.sleep(0.4)
    reads = [heard.get() for _ in range(heard.qsize())]
    sent = [CardRead(str(number)) for number in numbers]
    report(f"{sum(read in sent for read in reads)} of {len(sent)} cards read, {len(reads)} reads in all")
    # The emulated sender itself stalls now and then, which spoils a frame. It must not become another card.
    assert all(read in sent for read in reads if isinstance(read, CardRead))
    assert sum(read in sent for read in reads) >= 40


def test_wiegand_keys_and_bad_parity(heard: SimpleQueue[object]) -> None:
    sound = card_bits(123456, 26)
    for bits in (sound[:-1] + str(1 - int(sound[-1])), "0111", "01001011"):
        send_wiegand(bits)
        time.sleep(0.4)
    assert [heard.get() for _ in range(heard.qsize())] == [KeyPressed("7"), KeyPressed("#")]


def plug_in(link: Path) -> UInput:
    run("modprobe", "--all", "uinput", "evdev")
    keyboard = UInput({ecodes.EV_KEY: range(1, 100)})
    run("udevadm", "settle")
    link.unlink(missing_ok=True)
    link.symlink_to(keyboard.device.path)
    return keyboard


def type_on(keyboard: UInput, number: str) -> None:
    for key in (*number, "ENTER"):
        for pressed in (1, 0):
            keyboard.write(ecodes.EV_KEY, ecodes.ecodes[f"KEY_{key}"], pressed)
            keyboard.syn()


def test_a_usb_reader_is_read_alone_and_again_after_replugging(tmp_path: Path) -> None:
    posted: SimpleQueue[object] = SimpleQueue()
    link, next_post = tmp_path / "reader", partial(posted.get, timeout=WAIT_S)
    with closing(UsbReader("card reader", str(link), CardTyping(hexadecimal=False), posted.put)):
        for _ in range(2):
            assert next_post().problem
            with plug_in(link) as keyboard, closing(InputDevice(link)) as console:
                while next_post() != Health("card reader", None):
                    pass
                type_on(keyboard, "0012345678")
                assert (next_post(), console.read_one()) == (CardRead("12345678"), None)


def test_a_usb_card_opens_the_door_through_the_sandbox() -> None:
    link = Path("/dev/input/reader")
    with plug_in(link) as keyboard:
        facelatch("people", "add", "Bo", "--card", "4242")
        facelatch("config", "set", "usb.card_reader", link)
        systemctl("restart")
        assert not status()["unlocked"]
        type_on(keyboard, "4242")
        seconds_until(lambda: status()["unlocked"], WAIT_S)


def assert_faces_work_with(source: str) -> None:
    systemctl("stop")
    facelatch("config", "set", "camera.source", source)
    systemctl("start")
    try:
        seconds_until(lambda: status().get("faces_work"), within_s=240, every_s=15)
    finally:
        systemctl("stop")


def test_a_webcam_through_v4l2() -> None:
    from facelatch.hardware.cameras import open_camera

    run("modprobe", "vivid", "node_types=0x1", "vid_cap_nr=9")
    run("udevadm", "settle")
    with closing(open_camera(CameraSection(source="9", width=640, height=360))) as camera:
        assert camera.read()[0].shape == (360, 640, 3)
    assert_faces_work_with("9")


needs_trixie = pytest.mark.skipif(
    "bookworm" in Path("/etc/os-release").read_text(), reason="Debian's libcamera for Bookworm is too old"
)
VIRTUAL_CAMERA = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")


@needs_trixie
def test_picamera2_with_no_camera() -> None:
    from facelatch.hardware.cameras import open_camera

    with pytest.raises(Problem, match="finds no camera"):
        open_camera(CameraSection(source="picamera"))


@needs_trixie
def test_picamera2_finds_a_camera_that_came_late_and_reopens_it_without_leaks() -> None:
    from facelatch.hardware.cameras import open_camera

    run("modprobe", "vimc")
    run("udevadm", "settle")
    counts = []
    for _ in range(20):
        with closing(open_camera(CameraSection(source="picamera", width=648, height=480))) as camera:
            camera.compensate(1.0)
            frame, _ = camera.read()
        counts.append((len(list(Path("/proc/self/fd").iterdir())), threading.active_count()))
    report(f"descriptors and threads after 2 and 20 openings: {counts[1]}, {counts[-1]}; frame {frame.shape}")
    report(str([frame[240, x].tolist() for x in range(40, 648, 81)]))
    assert counts[-1] <= counts[1]
