"""gpiozero's lgpio driver, mended so that an output never passes through the wrong level."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import Any

from facelatch.errors import Problem

# The header's chip has a different number on different boards and kernels, but keeps its label.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


def lgpio_factory(label: str) -> Any:
    """Never falls back to another driver, least of all to simulated pins."""
    lgpio = _import_lgpio()
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

    class SteadyPin(LGPIOPin):  # type: ignore[misc]
        def __init__(self, factory: Any, info: Any) -> None:
            # gpiozero's own first makes the line an input with no pull. That lets the relay float,
            # and removes the pull from config.txt that locks the door after a kill.
            super(LGPIOPin, self).__init__(factory, info)
            self._pwm = self._bounce = self._callback = None
            self._edges = lgpio.BOTH_EDGES

        def output_with_state(self, state: bool) -> None:
            # gpiozero claims the line low and then writes, which pulses an active-low relay.
            lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

        def close(self) -> None:
            # gpiozero would leave the line floating. Freed as it is, it keeps its pull.
            if self.factory._handle is not None:
                self.when_changed = None
                # The factory closes each pin a second time, and one that was busy was never claimed.
                with contextlib.suppress(lgpio.error):
                    lgpio.gpio_free(self.factory._handle, self._number)

    chip = _find_chip(lgpio, (label,) if label else HEADER_LABELS)
    factory = LGPIOFactory(chip)
    if factory.chip != chip:
        factory.close()
        raise Problem(
            "this gpiozero ignores the GPIO chip that it is given; install gpiozero 2.0.1.post3 or later"
        )
    factory.pin_class = SteadyPin
    return factory


def _import_lgpio() -> Any:
    # Importing it makes a pipe in the working directory, which may be read-only. It keeps the pipe open.
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        contextlib.suppress(ImportError),
    ):
        os.environ["LG_WD"] = scratch
        import lgpio

        # PyPI also has an empty placeholder of this name.
        if hasattr(lgpio, "gpiochip_open"):
            return lgpio
    raise Problem(
        "real pins need lgpio; install python3-lgpio with apt, "
        "and make the virtual environment with --system-site-packages"
    )


def _find_chip(lgpio: Any, labels: tuple[str, ...]) -> int:
    seen = []
    for device in sorted(Path("/dev").glob("gpiochip*")):
        number = int(device.name.removeprefix("gpiochip"))
        try:
            handle = lgpio.gpiochip_open(number)
        except lgpio.error:
            seen.append(f"{device}, which cannot be opened: join the gpio group")
            continue
        found = lgpio.gpio_get_chip_info(handle)[3]
        lgpio.gpiochip_close(handle)
        if found in labels:
            return number
        seen.append(found)
    raise Problem(f"no GPIO chip is labelled {' or '.join(labels)} (found: {', '.join(seen) or 'none'})")
