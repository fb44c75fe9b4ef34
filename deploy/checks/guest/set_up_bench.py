"""Runs at each boot, before the terminal: makes the pins, and a Pi 4's revision for gpiozero to find."""

import subprocess
from pathlib import Path

from bench import pins

Path("/run/cpuinfo").write_text(Path("/proc/cpuinfo").read_text() + "Revision\t: c03114\n")
subprocess.run(["mount", "--bind", "/run/cpuinfo", "/proc/cpuinfo"], check=True)
pins.create()
