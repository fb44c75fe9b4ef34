"""The far side of the pins: gpio-sim in the virtual machine, and the stand-in's files in the container."""

import re
import subprocess
from pathlib import Path

LOCK, EXIT_BUTTON, FIRE = 17, 22, 24
PIN_COUNT = 28
IN_CONTAINER = Path("/run/systemd/container").exists()


class StandIn:
    keeps_level_when_freed = True
    _PINS = Path("/dev/shm/pins")

    def create(self) -> None:
        Path("/dev/gpiochip0").touch()
        self._PINS.mkdir()
        for pin in range(PIN_COUNT):
            for name, text in (("level", "1"), ("history", "")):
                (self._PINS / f"{pin}.{name}").write_text(text)
                (self._PINS / f"{pin}.{name}").chmod(0o666)

    def level(self, pin: int) -> int:
        return int((self._PINS / f"{pin}.level").read_text())

    def pull(self, pin: int, level: int) -> None:
        with (self._PINS / f"{pin}.level").open("r+") as file:
            file.write(str(level))

    def history(self, pin: int) -> set[str]:
        return set((self._PINS / f"{pin}.history").read_text().split())

    def forget(self) -> None:
        for history in self._PINS.glob("*.history"):
            history.write_text("")


class GpioSim:
    """A freed pin falls back to its pull, as on a Pi with strict_gpiod. The kernel's tracer gives the history."""

    keeps_level_when_freed = False
    _TRACING = Path("/sys/kernel/tracing")
    _LINES = Path("/sys/devices/platform/gpio-sim.0/gpiochip0")
    # The kernel numbers its first chip's lines from here.
    _FIRST_GPIO = 512

    def create(self) -> None:
        subprocess.run(["modprobe", "gpio-sim"], check=True)
        bank = Path("/sys/kernel/config/gpio-sim/pi/header")
        bank.mkdir(parents=True)
        (bank / "label").write_text("pinctrl-bcm2711")
        (bank / "num_lines").write_text(str(PIN_COUNT))
        (bank.parent / "live").write_text("1")
        for pin in range(PIN_COUNT):
            self.pull(pin, 1)
        (self._TRACING / "events/gpio/filter").write_text(f"gpio == {self._FIRST_GPIO + LOCK}")
        (self._TRACING / "events/gpio/enable").write_text("1")
        subprocess.run(["udevadm", "settle"], check=True)

    def level(self, pin: int) -> int:
        return int((self._LINES / f"sim_gpio{pin}/value").read_text())

    def pull(self, pin: int, level: int) -> None:
        (self._LINES / f"sim_gpio{pin}/pull").write_text("pull-up" if level else "pull-down")

    def history(self, pin: int) -> set[str]:
        trace, gpio = (self._TRACING / "trace").read_text(), self._FIRST_GPIO + pin
        levels = set(re.findall(rf"gpio_value: {gpio} set (\d)", trace))
        return levels | ({"input"} if re.search(rf"gpio_direction: {gpio} +in", trace) else set())

    def forget(self) -> None:
        (self._TRACING / "trace").write_text("")


pins = StandIn() if IN_CONTAINER else GpioSim()
