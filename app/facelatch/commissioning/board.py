"""The health of the board itself: disk, heat and power. `root` is where /sys is found."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from facelatch.commissioning.findings import Finding

LOW_DISK_MB, FULL_DISK_MB = 500, 20
# A Pi starts to slow itself at 80 °C.
WARM_C, HOT_C = 70, 80
UNDER_VOLTAGE_NOW, UNDER_VOLTAGE_SINCE_BOOT = 1 << 0, 1 << 16
POWER_FIX = "use the official power supply, and give the lock a supply of its own"


def disk(folder: Path) -> Iterator[Finding]:
    free_mb = shutil.disk_usage(folder).free // 10**6
    if not os.access(folder, os.W_OK):
        yield Finding(
            "disk", "fail", f"{folder} cannot be written", "check `dmesg` for card errors, and your groups"
        )
    elif free_mb < LOW_DISK_MB:
        yield Finding(
            "disk", "fail" if free_mb < FULL_DISK_MB else "warn", f"{free_mb} MB free", "delete something"
        )
    else:
        yield Finding("disk", "ok", f"{free_mb:,} MB free")


def heat(root: Path) -> Iterator[Finding]:
    sensor = root / "sys/class/thermal/thermal_zone0/temp"
    if sensor.exists():
        celsius = int(sensor.read_text()) / 1000
        if celsius < WARM_C:
            yield Finding("heat", "ok", f"{celsius:.0f} °C")
        else:
            fix = "shade the case, and fit a heat sink or vents"
            yield Finding("heat", "fail" if celsius >= HOT_C else "warn", f"{celsius:.0f} °C", fix)


def power(root: Path) -> Iterator[Finding]:
    flags = [
        int(file.read_text(), 16) for file in root.glob("sys/devices/platform/*/*firmware/get_throttled")
    ]
    flags += [
        int(alarm.read_text())
        for alarm in root.glob("sys/class/hwmon/*/in0_lcrit_alarm")
        if alarm.with_name("name").read_text().strip() == "rpi_volt"
    ]
    if any(value & UNDER_VOLTAGE_NOW for value in flags):
        yield Finding("power", "fail", "the supply voltage is too low", POWER_FIX)
    elif any(value & UNDER_VOLTAGE_SINCE_BOOT for value in flags):
        yield Finding("power", "warn", "the supply voltage has dipped since boot", POWER_FIX)
    elif flags:
        yield Finding("power", "ok", "no under-voltage")
