"""What the configured pins will do before the terminal runs, and after it has died."""

from collections.abc import Iterator
from pathlib import Path

from facelatch.commissioning.findings import Finding
from facelatch.config import Config

# From power-on until config.txt is read, these are pulled up, and the others down.
PULLED_UP = range(9)
SERIAL_CONSOLE = (14, 15)
FIXED_PULL_UP = (2, 3)
PIN_DRIVERS = ("pinctrl_bcm2835", "pinctrl_rp1")


def locking_line(pin: int | None, *, active_high: bool) -> str:
    """The line of config.txt that holds a relay on this pin locked during boot."""
    return f"gpio={pin}=op,{'dl' if active_high else 'dh'}"


def boot_pulls(config: Config) -> Iterator[Finding]:
    lock = config.lock
    free = [pin for pin in range(4, 28) if pin not in (*config.used_pins.values(), *SERIAL_CONSOLE)]
    safe = next((pin for pin in free if (pin in PULLED_UP) != lock.active_high), None)
    line = locking_line(safe, active_high=lock.active_high)
    fix = f"move the relay to GPIO {safe}, and have {line} in config.txt (the installer writes it)"
    if lock.pin in SERIAL_CONSOLE:
        yield Finding(
            "boot pull", "fail", f"GPIO {lock.pin} is the serial console, which would rattle the lock", fix
        )
    elif (lock.pin in PULLED_UP) == lock.active_high:
        pull = "up" if lock.active_high else "down"
        yield Finding(
            "boot pull", "fail", f"GPIO {lock.pin} is pulled {pull} at power-on, which unlocks the door", fix
        )
    else:
        yield Finding("boot pull", "ok", f"GPIO {lock.pin} rests at the locked level from power-on")
    for key, pin in config.used_pins.items():
        if key != "lock.pin" and pin in (*SERIAL_CONSOLE, *FIXED_PULL_UP):
            yield Finding(
                "boot pull", "warn", f"{key} is GPIO {pin}, which I²C or the serial console uses", "move it"
            )


def release_inputs(config: Config) -> Iterator[Finding]:
    """A strike leaves the inside handle working. A maglock holds the door against everybody."""
    for name in ("exit_button", "fire") if config.lock.kind == "maglock" else ():
        if name not in config.switches:
            fix = f"wire it into the lock's own circuit and to the Pi, then `facelatch config set {name}.fitted true`"
            yield Finding(
                "way out", "fail", f"a maglock is fitted with no {name.replace('_', ' ')} input", fix
            )


def output_after_a_kill(root: Path) -> Iterator[Finding]:
    for driver in PIN_DRIVERS:
        setting = root / f"sys/module/{driver}/parameters/persist_gpio_outputs"
        if setting.exists() and setting.read_text().strip() != "N":
            detail = "the kernel keeps a pin's level after its program is killed"
            yield Finding("pins", "warn", detail, "add dtparam=strict_gpiod to config.txt, and reboot")
            return
