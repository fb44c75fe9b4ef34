"""The drivers against their real libraries and a real kernel's simulated devices."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from queue import SimpleQueue

import pytest
from bench import EXIT_BUTTON, LOCK, pins
from evdev import InputDevice, UInput, ecodes
from machine import facelatch, report, run, seconds_until, status, systemctl

from facelatch.config import CameraSection, Config, LockSection, PinsSection, WiegandSection
from facelatch.door.events import CardRead, Edge, Health, KeyPressed
from facelatch.errors import Problem
from facelatch.hardware import cameras, readers
from facelatch.hardware.cameras import open_camera
from facelatch.hardware.pins import Pins
from facelatch.hardware.usb_readers import CardTyping, UsbReader

WIRES = WiegandSection(fitted=True)
CONFIG = Config(pins=PinsSection(driver="lgpio"), wiegand=WIRES)
WAIT_S = 10
SLOWEST_BIT_S = 0.02


@pytest.fixture
def heard() -> Iterator[SimpleQueue[object]]:
    """What real pins and a Wiegand reader post, with the service out of the way."""
    systemctl("stop")
    posted: SimpleQueue[object] = SimpleQueue()
    with Pins(CONFIG) as claimed, readers.listening(CONFIG, claimed, posted.put):
        claimed.watch(posted.put)
        yield posted


def send_wiegand(bits: str) -> float:
    """Gives the longest time from one bit to the next."""
    moments = [time.monotonic()]
    for bit in bits:
        wire = WIRES.d1 if bit == "1" else WIRES.d0
        pins.pull(wire, 0)
        moments.append(time.monotonic())
        pins.pull(wire, 1)
        time.sleep(0.002)
    return max(later - earlier for earlier, later in pairwise(moments))


def reads_of(bits: str, heard: SimpleQueue[object]) -> list[object]:
    """A busy host stretches the emulator's sleeps. A frame that the bench itself tore is sent again."""
    for _ in range(10):
        gap_s = send_wiegand(bits)
        time.sleep(0.3)
        reads = [heard.get() for _ in range(heard.qsize())]
        if gap_s <= SLOWEST_BIT_S:
            return reads
        report(f"the bench paused for {gap_s:.3f} s in a frame")
    pytest.fail("the host is too busy to send a whole frame")


def card_bits(number: int, length: int) -> str:
    data = f"{number:0{length - 2}b}"
    half = len(data) // 2
    return f"{data[:half].count('1') % 2}{data}{1 - data[half:].count('1') % 2}"


def test_a_switch_gives_one_edge_each_way(heard: SimpleQueue[object]) -> None:
    for _ in range(20):
        for level in (0, 1):
            pins.pull(EXIT_BUTTON, level)
            assert heard.get(timeout=WAIT_S) == Edge("exit_button", not level)


@pytest.mark.parametrize("locked", [0, 1], ids=["active-high", "active-low"])
def test_twenty_starts_and_stops_drive_only_the_locked_level(locked: int) -> None:
    systemctl("stop")
    pins.forget()
    for _ in range(20):
        with Pins(Config(pins=CONFIG.pins, lock=LockSection(active_high=not locked))):
            pass
    assert pins.history(LOCK) == {str(locked)}


def test_a_pin_in_use_is_explained() -> None:
    systemctl("start")
    with pytest.raises(Problem, match="cannot use GPIO"):
        Pins(CONFIG)


@pytest.mark.parametrize("length", [26, 34])
def test_wiegand_cards(heard: SimpleQueue[object], length: int) -> None:
    for number in (n * 2_654_435_761 % (1 << length - 2) for n in range(1, 26)):
        assert reads_of(card_bits(number, length), heard) == [CardRead(str(number))]


def test_a_card_survives_a_stall_of_the_door_process(heard: SimpleQueue[object]) -> None:
    bits = card_bits(123456, 26)
    for split in (8, 13, 18, 22):
        if not (sender := os.fork()):
            send_wiegand(bits[:split])
            os.kill(os.getppid(), signal.SIGSTOP)
            send_wiegand(bits[split:])
            time.sleep(0.2)
            os.kill(os.getppid(), signal.SIGCONT)
            os._exit(0)
        os.waitpid(sender, 0)
        assert heard.get(timeout=WAIT_S) == CardRead("123456")


def test_wiegand_keys_and_bad_parity(heard: SimpleQueue[object]) -> None:
    sound = card_bits(123456, 26)
    frames = (sound[:-1] + str(1 - int(sound[-1])), "0111", "01001011")
    assert [reads_of(bits, heard) for bits in frames] == [[], [KeyPressed("7")], [KeyPressed("#")]]


def test_systemd_feeds_the_boards_watchdog() -> None:
    watchdog = Path("/sys/class/watchdog/watchdog0")
    assert [(watchdog / name).read_text().strip() for name in ("state", "timeout")] == ["active", "14"]


def test_the_sandboxed_door_takes_an_administrators_word_on_the_clock() -> None:
    """Not in the container, where a unit's own /proc shows the host's boot ID."""
    systemctl("start")
    assert not status()["clock_trusted"]
    facelatch("clock", "trust")
    seconds_until(lambda: status()["clock_trusted"], WAIT_S)


def load_driver(*name_and_options: str) -> None:
    run("modprobe", *name_and_options)
    run("udevadm", "settle")


def plug_in(link: Path) -> UInput:
    load_driver("--all", "uinput", "evdev")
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


def assert_the_service_sees_through(source: str) -> None:
    systemctl("stop")
    facelatch("config", "set", "camera.source", source)
    systemctl("start")
    try:
        seconds_until(lambda: status().get("faces_work"), within_s=60, every_s=5)
    finally:
        systemctl("stop")


PICAMERA = CameraSection(source="picamera", width=324, height=240)
# vimc's colour bars as R, G, B: white, yellow, cyan, green, magenta, red, blue and black.
BARS = [[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1], [0, 0, 0]]


@pytest.fixture(scope="module")
def vimc_format() -> None:
    """picamera2 cannot open libcamera's virtual camera, which has no raw stream, so the kernel's vimc serves.

    That streams only BGR888, the mirror of our format, so this disk's copy of the driver asks for that.
    """
    if "bookworm" in Path("/etc/os-release").read_text():
        pytest.skip("Debian's libcamera for Bookworm is far older than Raspberry Pi's")
    driver = Path(cameras.__file__).with_name("picamera.py")
    driver.write_text(driver.read_text().replace('"RGB888"', '"BGR888"'))


@pytest.mark.usefixtures("vimc_format")
def test_picamera2_finds_a_late_camera_and_reopens_it_without_leaks() -> None:
    systemctl("stop")
    with pytest.raises(Problem, match="finds no camera"):
        open_camera(PICAMERA)
    load_driver("vimc")
    time.sleep(1)
    counts = []
    for _ in range(6):
        with closing(open_camera(PICAMERA)) as camera:
            camera.compensate(1.0)
            frame, _ = camera.read()
        counts.append((len(list(Path("/proc/self/fd").iterdir())), threading.active_count()))
    report(f"descriptors and threads after each opening: {counts}")
    assert max(counts) <= counts[1]
    assert (frame[-10, PICAMERA.width // 16 :: PICAMERA.width // 8] > 100).tolist() == BARS


@pytest.mark.usefixtures("vimc_format")
def test_picamera2_works_in_the_sandbox() -> None:
    facelatch("config", "set", "camera.width", str(PICAMERA.width))
    facelatch("config", "set", "camera.height", str(PICAMERA.height))
    assert_the_service_sees_through("picamera")


def test_a_webcam_works_through_v4l2_and_in_the_sandbox() -> None:
    load_driver("vivid", "node_types=0x1", "vid_cap_nr=9")
    with closing(open_camera(CameraSection(source="9", width=640, height=360))) as camera:
        assert camera.read()[0].shape == (360, 640, 3)
    assert_the_service_sees_through("9")
