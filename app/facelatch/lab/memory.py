"""Refusing early what would not fit. Linux grants memory that it lacks, and then kills a process: maybe the door."""

import re
from pathlib import Path

from facelatch.errors import Problem

MEMINFO = Path("/proc/meminfo")

# The measured peak of training, in multiples of the features.
COPIES_TO_PROJECT, COPIES_TO_CLASSIFY = 9, 4
# As seen, as stored, and the copies that scoring makes.
TEMPLATES_A_PHOTO = 4
# The score of a photo against a person is held a few times over while a table is made.
BYTES_A_PAIR = 16


def require_memory(needed_bytes: float) -> None:
    available = re.search(r"MemAvailable: *([0-9]+)", MEMINFO.read_text()) if MEMINFO.exists() else None
    if available and needed_bytes > (free_bytes := 1024 * int(available[1])):
        raise Problem(
            f"these photos would take about {needed_bytes / 1e6:,.0f} MB of memory, and "
            f"{free_bytes / 1e6:,.0f} MB are free; take a part of them, or use a larger machine"
        )
