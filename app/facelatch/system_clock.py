"""What the operating system knows of its own clock."""

import subprocess
from pathlib import Path

TIMESYNCD_FLAG = Path("/run/systemd/timesync/synchronized")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def is_synchronised() -> bool:
    if TIMESYNCD_FLAG.exists():
        return True
    try:
        # This asks the kernel, so it covers chrony and ntpd too.
        query = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        return subprocess.run(query, capture_output=True, timeout=5, check=False).stdout.strip() == b"yes"
    except (OSError, subprocess.TimeoutExpired):
        return False


def boot_id() -> str:
    return BOOT_ID.read_text().strip() if BOOT_ID.exists() else "unknown"
