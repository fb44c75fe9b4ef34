"""Going through each output and input in turn, with a person at the door."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from facelatch.commissioning.findings import Finding
from facelatch.config import Config
from facelatch.door.events import CardRead, Edge, Health, Input, KeyPressed
from facelatch.hardware import readers
from facelatch.hardware.pins import Pins

ON_S = 2.0
OUTPUTS = {
    "green": (
        "the green light",
        "Did it light up?",
        "check pins.green, the resistor and the LED's direction",
    ),
    "red": ("the red light", "Did it light up?", "check pins.red, the resistor and the LED's direction"),
    "buzzer": ("the buzzer", "Did it sound?", "check pins.buzzer; it must be an active buzzer"),
    "alarm": ("the alarm output", "Did it sound, and then stop?", "check alarm.pin and alarm.active_high"),
    "unlock": ("the lock", "Did it release, and then lock again?", "check lock.pin and lock.active_high"),
}
INPUTS: dict[Input, str] = {
    "enroll_button": "Press the enrol button, and let go",
    "exit_button": "Press the exit button, and let go",
    "door_contact": "Open the door, and shut it",
    "fire": "Trip the fire input, and restore it",
    "tamper": "Open the case, and close it",
}

Heard = Edge | CardRead | KeyPressed | Health


class HardwareTest:
    """`confirm` asks a yes-or-no question. Exit and fire are wired to release the lock by themselves meanwhile."""

    def __init__(
        self,
        config: Config,
        pins: Pins,
        tell: Callable[[str], None],
        confirm: Callable[[str], bool],
        wait_s: float,
    ) -> None:
        self._config, self._pins, self._tell, self._confirm, self._wait_s = (
            config,
            pins,
            tell,
            confirm,
            wait_s,
        )
        self._heard: SimpleQueue[Heard] = SimpleQueue()
        # A card that lingers at the reader may be read again during the keypad's turn.
        self._card: str | None = None

    def run(self) -> Iterator[Finding]:
        config = self._config
        self._pins.watch(self._heard.put)
        for name in OUTPUTS:
            if name in self._pins.outputs:
                yield self._output(name)
        for switch in config.switches:
            yield self._input(switch)
        with readers.listening(config, self._pins, self._heard.put):
            if config.wiegand.fitted or config.usb.card_reader:
                yield self._reader("card reader", "Hold a card to the reader", CardRead)
            if config.wiegand.fitted or config.usb.keypad:
                yield self._reader("keypad", "Type 12345 and #, if there is a keypad", KeyPressed)

    def _output(self, name: str) -> Finding:
        what, question, fix = OUTPUTS[name]
        check = what.removeprefix("the ")
        if not self._confirm(f"Switch on {what} for {ON_S:g} seconds?"):
            return Finding(check, "warn", "skipped")
        self._pins.set(name, True)
        time.sleep(ON_S)
        self._pins.set(name, name == "unlock" and "fire" in self._pins.active_inputs())
        return (
            Finding(check, "ok", "works")
            if self._confirm(question)
            else Finding(check, "fail", "did not work", fix)
        )

    def _input(self, name: Input) -> Finding:
        check, switch = name.replace("_", " "), self._config.switches[name]
        if name in self._pins.active_inputs():
            fix = (
                f"check the wire on GPIO {switch.pin}, and whether {name}.contact really is {switch.contact}"
            )
            return Finding(check, "fail", "is active at rest", fix)
        self._prompt(INPUTS[name])
        for active in (True, False):
            if Edge(name, active) not in self._listen():
                detail = "did not change" if active else "did not return to rest"
                return Finding(
                    check, "fail", detail, f"check the contact between GPIO {switch.pin} and ground"
                )
        return Finding(check, "ok", "works")

    def _reader(self, check: str, prompt: str, kind: type) -> Finding:
        self._prompt(prompt)
        for heard in self._listen():
            if isinstance(heard, kind):
                self._card = heard.number if isinstance(heard, CardRead) else None
                return Finding(
                    check, "ok", f"read {heard.number}" if isinstance(heard, CardRead) else "read a key"
                )
            if isinstance(heard, CardRead):
                if heard.number != self._card:
                    fix = "set it to send each key by itself, as 4 or 8 bits"
                    return Finding(check, "fail", "sends digits as a card, so anybody could type one", fix)
            elif isinstance(heard, Health) and heard.problem:
                return Finding(heard.part, "fail", heard.problem)
        fix = "check its power and the level shifter, and that D0 and D1 are not swapped"
        return Finding(check, "warn" if kind is KeyPressed else "fail", "nothing was read", fix)

    def _prompt(self, instruction: str) -> None:
        # Whatever was touched before the instruction proves nothing.
        earlier = [self._heard.get() for _ in range(self._heard.qsize())]
        for heard in earlier:
            if isinstance(heard, Health):
                self._heard.put(heard)
        self._tell(f"{instruction} (waiting {self._wait_s:g} s).")

    def _listen(self) -> Iterator[Heard]:
        deadline = time.monotonic() + self._wait_s
        with suppress(Empty):
            while True:
                yield self._heard.get(timeout=max(deadline - time.monotonic(), 0))
