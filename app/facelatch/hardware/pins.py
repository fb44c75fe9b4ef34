"""The lock, lights, buzzer and switches, through gpiozero."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

from gpiozero import DigitalInputDevice, OutputDevice

from facelatch.config import Config
from facelatch.door.events import Edge, Input
from facelatch.errors import Problem
from facelatch.hardware.lgpio_pins import lgpio_factory

# Keeps a storm of spikes out of Python. The door's own, longer filter decides what counts.
GLITCH_S = 0.002


def simulated_factory(config: Config) -> Any:
    from gpiozero.pins.mock import MockFactory, MockPin

    closed_at_rest = {f"GPIO{s.pin}" for s in config.switches.values() if s.contact == "normally-closed"}

    class RestingPin(MockPin):  # type: ignore[misc]
        """With nothing to close it, a normally-closed contact would read as a fire."""

        def _set_pull(self, value: str) -> None:
            super()._set_pull(value)
            if self.info.name in closed_at_rest:
                self.drive_low()

    return MockFactory(pin_class=RestingPin)


class Pins:
    """Every output starts inactive, but for the lock during a fire: it starts released, and never blips."""

    def __init__(self, config: Config, factory: Any = None) -> None:
        self._switches = config.switches
        self._inputs: dict[Input, Any] = {}
        self._outputs: dict[str, Any] = {}
        self._resources = ExitStack()
        try:
            self.factory = factory or self._open_factory(config)
            for name, switch in self._switches.items():
                self._inputs[name] = self._claim(
                    DigitalInputDevice, switch.pin, pull_up=True, bounce_time=GLITCH_S
                )
            fire = "fire" in self.active_inputs()
            self._claim_output("unlock", config.lock.pin, config.lock.active_high, fire)
            for signal in ("green", "red", "buzzer"):
                self._claim_output(signal, getattr(config.pins, signal), True, False)
            if config.alarm.fitted:
                self._claim_output("alarm", config.alarm.pin, config.alarm.active_high, False)
        except BaseException:
            self._resources.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """However the terminal ends, the door locks, unless there is a fire."""
        with self._resources:
            for name in self._outputs:
                self.set(name, name == "unlock" and "fire" in self.active_inputs())

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self._outputs)

    def set(self, name: str, active: bool) -> None:
        if output := self._outputs.get(name):
            output.value = active

    def read(self) -> list[Edge]:
        """The present state of every switch."""
        return [self._edge(name, device.is_active) for name, device in self._inputs.items()]

    def active_inputs(self) -> frozenset[Input]:
        return frozenset(edge.input for edge in self.read() if edge.active)

    def watch(self, post: Callable[[Edge], None]) -> None:
        """`post` runs on the driver's one thread, where an exception would silence every input: only enqueue."""
        for name, device in self._inputs.items():
            device.when_activated = _calls(post, self._edge(name, True))
            device.when_deactivated = _calls(post, self._edge(name, False))

    def _edge(self, name: Input, closed: bool) -> Edge:
        return Edge(name, closed == (self._switches[name].contact == "normally-open"))

    def _open_factory(self, config: Config) -> Any:
        factory = lgpio_factory(config.pins.chip) if config.real_pins else simulated_factory(config)
        self._resources.callback(factory.close)
        return factory

    def _claim_output(self, name: str, pin: int, active_high: bool, active: bool) -> None:
        self._outputs[name] = self._claim(OutputDevice, pin, active_high=active_high, initial_value=active)

    def _claim(self, kind: Any, pin: int, **settings: Any) -> Any:
        try:
            return self._resources.enter_context(kind(pin, pin_factory=self.factory, **settings))
        # lgpio's own error shares no base with gpiozero's.
        except Exception as error:
            raise Problem(
                f"cannot use GPIO {pin} ({error}); is another program or an overlay using it?"
            ) from error


def _calls(post: Callable[[Edge], None], edge: Edge) -> Callable[[], None]:
    return lambda: post(edge)
