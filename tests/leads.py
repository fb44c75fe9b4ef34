"""`facelatch`, with its simulated pins brought out: inputs are driven from stdin, and the lock is reported."""

import os
import sys
import threading
import time

from gpiozero.pins.mock import MockPin

from facelatch.cli import main
from facelatch.hardware import pins

report = int(sys.argv.pop(1))
make_factory, set_state = pins.simulated_factory, MockPin._set_state


def drive(factory):
    # Not sys.stdin, whose lock this thread would be holding when the interpreter exits.
    for line in open(0, closefd=False):  # noqa: SIM115
        number, closed = map(int, line.split())
        factory.pin(number).drive_low() if closed else factory.pin(number).drive_high()


def factory_with_leads(config):
    factory = make_factory(config)
    threading.Thread(target=drive, args=(factory,), daemon=True).start()
    return factory


def reported(pin, level):
    set_state(pin, level)
    if pin.info.name == "GPIO17":
        os.write(report, f"{time.monotonic()} {int(level)}\n".encode())


pins.simulated_factory, MockPin._set_state = factory_with_leads, reported
main()
