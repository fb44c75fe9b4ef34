import re
from pathlib import Path
from typing import Any

import pytest
from installer.boot_pins import BEGIN, END, with_block, without_block
from installer.layout import CLONE
from installer.system import InstallError

from facelatch import config_file
from facelatch.clocks import SystemClock
from facelatch.commissioning.doctor import Doctor
from facelatch.config import CameraSection, Config, PinsSection
from facelatch.home import Home

STOCK = "camera_auto_detect=1\n\n[cm5]\ndtoverlay=dwc2,dr_mode=host\n"


def settings(**changes: Any) -> dict[str, Any]:
    defaults = {key: setting.default for key, setting in config_file.settings().items()}
    return (
        defaults
        | {"pins.driver": "lgpio"}
        | {key.replace("__", "."): value for key, value in changes.items()}
    )


def gpio_lines(text: str) -> list[str]:
    return re.findall(r"^gpio=(\S+)", text, re.MULTILINE)


@pytest.mark.parametrize(("active_high", "line"), [(True, "17=op,dl,pd"), (False, "17=op,dh,pu")])
def test_the_lock_is_driven_and_pulled_to_locked_on_every_model(active_high: bool, line: str) -> None:
    text = with_block(STOCK, settings(lock__active_high=active_high))
    assert text.startswith(f"{STOCK}{BEGIN}\n[all]\n")
    assert line in gpio_lines(text)
    assert "\ndtparam=strict_gpiod\n" in text


@pytest.mark.parametrize("fitted", [True, False])
def test_it_sets_exactly_the_pins_that_the_terminal_uses(fitted: bool) -> None:
    chosen = settings(**{key: fitted for key in config_file.settings() if key.endswith(".fitted")})
    used = config_file.parse(config_file.first_text(chosen)).used_pins.values()
    named = [int(pin) for line in gpio_lines(with_block("", chosen)) for pin in line.split("=")[0].split(",")]
    assert sorted(named) == sorted(used)


@pytest.mark.parametrize("text", ["", STOCK, STOCK.rstrip(), STOCK.replace("\n", "\r\n")])
def test_a_second_run_changes_nothing(text: str) -> None:
    once = with_block(text, settings())
    assert with_block(once, settings()) == once
    assert f"\n{BEGIN}\n" in f"\n{once}"


def test_new_wiring_replaces_the_old_where_it_stands() -> None:
    edited = (with_block(STOCK, settings()) + "arm_boost=1\n").replace("\n", "\r\n")
    text = with_block(edited, settings(lock__pin=18))
    assert ("gpio=17" in text, "gpio=18" in text, text.endswith(f"{END}\narm_boost=1\r\n")) == (
        False,
        True,
        True,
    )


def test_removal_restores_the_file() -> None:
    text = with_block(STOCK, settings())
    assert without_block(text) == with_block(text, settings(pins__driver="simulated")) == STOCK


def test_removal_does_not_put_later_lines_under_an_earlier_filter() -> None:
    assert without_block(with_block(STOCK, settings()) + "arm_boost=1\n") == f"{STOCK}[all]\narm_boost=1\n"


@pytest.mark.parametrize(
    ("pin", "active_high", "kept"),
    [(17, False, ["17=op,dh,pu"]), (8, True, ["8=op,dl,pd"]), (8, False, []), (9, True, [])],
)
def test_removal_never_leaves_the_door_to_a_pull_that_opens_it(
    pin: int, active_high: bool, kept: list[str]
) -> None:
    text = with_block(STOCK, settings(lock__pin=pin, lock__active_high=active_high))
    assert gpio_lines(without_block(without_block(text))) == kept


@pytest.mark.parametrize("marks", [[BEGIN], [END], [END, BEGIN], [BEGIN, BEGIN, END], [BEGIN, END] * 2])
def test_damaged_marks_cost_nobody_their_lines(marks: list[str]) -> None:
    with pytest.raises(InstallError, match="do not pair up"):
        with_block("\narm_boost=1\n".join(marks), settings())


def test_the_guide_lists_every_pin_at_its_default() -> None:
    listed = re.findall(r"^\| `([\w.]+)` \| (\d+) \|", (CLONE / "docs/install.md").read_text(), re.MULTILINE)
    everything = settings(**{key: True for key in config_file.settings() if key.endswith(".fitted")})
    used = config_file.parse(config_file.first_text(everything)).used_pins
    assert {key: int(pin) for key, pin in listed} == used


@pytest.mark.parametrize(
    ("installed", "level"), [({}, "ok"), ({"lock.active_high": False}, "fail"), ({"lock.pin": 1}, "fail")]
)
def test_doctor_sees_a_block_that_the_settings_have_left_behind(
    tmp_path: Path, installed: dict[str, object], level: str
) -> None:
    boot_config = tmp_path / "boot/firmware/config.txt"
    boot_config.parent.mkdir(parents=True)
    boot_config.write_text(with_block("", settings(**installed)))
    home = Home(tmp_path / "etc", tmp_path, tmp_path)
    config = Config(camera=CameraSection(source="none"), pins=PinsSection(driver="lgpio", chip="absent"))
    findings = Doctor(home, config, SystemClock(), None, tmp_path).examine()
    assert [finding.level for finding in findings if finding.check == "boot state"] == [level]
