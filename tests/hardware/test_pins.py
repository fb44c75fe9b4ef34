import sys

import pytest
from gpiozero.pins.mock import MockFactory, MockPin

from facelatch.config import Config, LockSection, PinsSection, Switch
from facelatch.door.events import Edge
from facelatch.errors import Problem
from facelatch.hardware.pins import Pins

polarities = pytest.mark.parametrize("active_high", [True, False])
FIRE = Switch(pin=24, contact="normally-closed")


@pytest.fixture
def driven():
    """Every level that the lock's pin is driven to, the first one included."""
    return []


@pytest.fixture
def factory(driven):
    class Recorded(MockPin):
        def _set_state(self, value):
            driven.extend([bool(value)] * (self.info.name == "GPIO17"))
            super()._set_state(value)

    factory = MockFactory(pin_class=Recorded)
    yield factory
    factory.close()


@polarities
def test_twenty_starts_and_stops_never_unlock(factory, driven, active_high):
    for _ in range(20):
        with Pins(Config(lock=LockSection(active_high=active_high)), factory):
            pass
    assert set(driven) == {not active_high}


@polarities
def test_an_exception_during_an_unlock_locks(factory, driven, active_high):
    with (
        pytest.raises(ZeroDivisionError),
        Pins(Config(lock=LockSection(active_high=active_high)), factory) as pins,
    ):
        pins.set("unlock", True)
        raise ZeroDivisionError
    assert driven == [not active_high, active_high, not active_high]


@polarities
def test_starting_and_stopping_during_a_fire_never_locks(factory, driven, active_high):
    # Nothing closes the contact, which is how a fire or a cut wire looks.
    with Pins(Config(lock=LockSection(active_high=active_high), fire=FIRE), factory):
        pass
    assert set(driven) == {active_high}


@pytest.mark.parametrize(("contact", "active"), [("normally-open", True), ("normally-closed", False)])
def test_a_closing_contact_means_what_the_config_says(factory, contact, active):
    edges = []
    with Pins(Config(exit_button=Switch(pin=22, contact=contact)), factory) as pins:
        pins.watch(edges.append)
        factory.pin(22).drive_low()
        factory.pin(22).drive_high()
    assert edges == [Edge("exit_button", active), Edge("exit_button", not active)]


def test_simulated_contacts_start_at_rest():
    with Pins(Config(fire=FIRE)) as pins:
        assert pins.active_inputs() == set()


def test_real_pins_without_their_driver_are_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "lgpio", None)
    with pytest.raises(Problem, match="python3-lgpio"):
        Pins(Config(pins=PinsSection(driver="lgpio")))
