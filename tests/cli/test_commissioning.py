import os
import time

import cv2
import pytest

from facelatch import config_file
from facelatch.clocks import SystemClock
from facelatch.commissioning import hardware_test
from facelatch.commissioning.doctor import Doctor
from facelatch.config import Config, WiegandSection
from facelatch.hardware import wiegand
from facelatch.hardware.pins import Pins
from running import Running, eventually
from support import json_lines


def failures(site):
    result = site.run("doctor", "--json")
    failed = {row["check"]: row for row in json_lines(result.stdout) if row["level"] == "fail"}
    assert result.exit_code == bool(failed)
    return failed


@pytest.mark.parametrize(
    ("settings", "check", "fix"),
    [
        ({"lock.active_high": "false"}, "boot pull", "gpio=4=op,dh"),
        ({"lock.pin": 4}, "boot pull", "gpio=9=op,dl"),
        ({"lock.pin": 14}, "boot pull", "move the relay"),
        ({"lock.kind": "maglock"}, "way out", "fire.fitted"),
        ({"camera.source": "/dev/video99"}, "camera", "picamera"),
        ({"pins.driver": "lgpio", "pins.chip": "absent", "clock.trust": "always"}, "pins", ""),
    ],
)
def test_doctor_names_each_fault_with_its_fix(site, settings, check, fix):
    site.ok("config", "set", "camera.source", "none")
    assert failures(site) == {}
    for key, value in settings.items():
        site.ok("config", "set", key, value)
    ((found, row),) = failures(site).items()
    assert found == check
    assert fix in (row["fix"] or "")


def test_choosing_a_pin_that_unlocks_at_boot_warns_at_once(site):
    assert "unlocks the door" in site.run("config", "set", "lock.active_high", "false").stderr


def test_doctor_and_upkeep_find_damage_deep_in_the_database(site):
    with site.store() as store:
        page = store.value("SELECT rootpage FROM sqlite_master WHERE name = 'templates'")
    with site.home.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 100)
    assert "damaged" in failures(site)["database"]["detail"]
    assert "damaged" in site.refusal("upkeep")


def test_doctor_reads_heat_power_and_the_kernels_pin_setting(site, tmp_path):
    for path, value in (
        ("sys/class/thermal/thermal_zone0/temp", "81500"),
        ("sys/devices/platform/soc/soc:firmware/get_throttled", "50000"),
    ):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(f"{value}\n")
    site.ok("config", "set", "camera.source", "none")
    findings = Doctor(site.home, config_file.load(site.home), SystemClock(), None, tmp_path).examine()
    assert [(f.check, f.level) for f in findings if f.check in ("heat", "power")] == [
        ("heat", "fail"),
        ("power", "warn"),
    ]


def test_the_hardware_test_tells_working_parts_from_broken_ones(monkeypatch):
    monkeypatch.setattr(hardware_test, "ON_S", 0)
    with Pins(Config()) as pins:

        def press_only_the_exit(instruction):
            if "exit" in instruction:
                pins.factory.pin(22).drive_low()
                pins.factory.pin(22).drive_high()

        test = hardware_test.HardwareTest(
            Config(), pins, press_only_the_exit, lambda asked: "sound" not in asked, 0.05
        )
        levels = {finding.check: finding.level for finding in test.run()}
        assert [state.state for state in pins.factory.pin(17).states] == [False, True, False]
    assert [check for check, level in levels.items() if level != "ok"] == ["buzzer", "enroll button"]


@pytest.mark.parametrize(
    ("sent", "level"),
    [
        ([[0, 0, 0, 1]], "ok"),
        ([wiegand.encode(777, 26), [0, 0, 0, 1]], "ok"),
        ([wiegand.encode(12345, 26)], "fail"),
    ],
    ids=["each key", "the card lingers", "buffered"],
)
def test_the_hardware_test_fails_a_keypad_that_sends_digits_as_a_card(sent, level):
    config = Config(wiegand=WiegandSection(fitted=True))
    with Pins(config) as pins:

        def use_the_reader(instruction):
            frames = {"Hold": [wiegand.encode(777, 26)], "Type": sent}.get(instruction[:4], [])
            for frame in frames:
                for bit in frame:
                    wire = pins.factory.pin(config.wiegand.d1 if bit else config.wiegand.d0)
                    wire.drive_low()
                    wire.drive_high()
                time.sleep(0.1)

        test = hardware_test.HardwareTest(config, pins, use_the_reader, lambda asked: False, 0.3)
        assert {finding.check: finding.level for finding in test.run()}["keypad"] == level


def test_the_hardware_test_moves_nothing_unasked(site):
    result = site.run("hardware", "test", "--wait", 0.1, "--json", typed="n\n" * 4)
    assert [row["detail"] for row in json_lines(result.stdout)][:4] == ["skipped"] * 4


def test_camera_commands_with_the_terminal_stopped(site, data, tmp_path):
    clip = data / "visits/live/n07_2"
    site.ok("config", "set", "camera.source", clip / "frames")
    assert site.ok("camera", "aim").splitlines()[-1].startswith("Good")
    assert "step away" in site.refusal("camera", "learn")
    site.ok("config", "set", "camera.source", clip / "empty.jpg")
    site.ok("camera", "learn")
    assert "not learnt" not in site.ok("doctor")


def test_camera_commands_through_the_running_terminal(site, data, tmp_path):
    with Running(site, source=data / "visits/live/n07_2/empty.jpg") as door:
        eventually(lambda: door.status["faces_work"])
        site.ok("camera", "snapshot", tmp_path / "view.jpg")
        site.ok("camera", "learn")
        assert door.status["scene_known"]
        assert failures(site) == {}
    assert cv2.imread(os.fspath(tmp_path / "view.jpg")).shape == (480, 640, 3)
    assert door.logged("snapshot_taken")
