"""Stands in for lgpio where the kernel has no GPIO. Like a Pi without strict_gpiod, a freed pin keeps its level.

It reports no edges, so the terminal sees an input only when it next reads them all.
"""

from pathlib import Path
from types import SimpleNamespace

PINS = Path("/dev/shm/pins")
SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = 32, 64, 128
RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
_OUTPUT = 2

error = OSError
_modes: dict[int, int] = {}


def gpiochip_open(chip: int) -> int:
    return chip


def gpio_get_chip_info(_handle: int) -> list[object]:
    return [0, 28, "gpiochip0", "pinctrl-bcm2711"]


def gpio_claim_input(_handle: int, pin: int, flags: int = 0) -> None:
    _modes[pin] = flags
    _note(pin, "input")


def gpio_claim_output(handle: int, pin: int, level: int = 0) -> None:
    _modes[pin] = _OUTPUT
    gpio_write(handle, pin, level)


def gpio_get_mode(_handle: int, pin: int) -> int:
    return _modes.get(pin, 0)


def gpio_read(_handle: int, pin: int) -> int:
    return int((PINS / f"{pin}.level").read_text())


def gpio_write(_handle: int, pin: int, level: int) -> None:
    with (PINS / f"{pin}.level").open("r+") as file:
        file.write(str(int(level)))
    _note(pin, str(int(level)))


def _note(pin: int, what: str) -> None:
    with (PINS / f"{pin}.history").open("a") as history:
        history.write(f"{what}\n")


def _nothing(*_: object) -> SimpleNamespace:
    return SimpleNamespace(cancel=lambda: None)


gpiochip_close = gpio_free = gpio_claim_alert = gpio_set_debounce_micros = callback = _nothing
