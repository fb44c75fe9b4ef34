"""Where an installed terminal's files go."""

from pathlib import Path

CLONE = Path(__file__).resolve().parents[2]

# Both the service's user and the administrators' group.
ACCOUNT = "facelatch"

PREFIX = Path("/opt/facelatch")
RELEASES = PREFIX / "releases"
CURRENT = PREFIX / "current"
COMMAND = Path("/usr/local/bin/facelatch")
# The receptionists' login shell, from deploy/add-receptionist.
DESK_SHELL = Path("/usr/local/bin/facelatch-desk")

CONFIG_DIR = Path("/etc/facelatch")
STATE_DIR = Path("/var/lib/facelatch")
RUN_DIR = Path("/run/facelatch")
CONFIG = CONFIG_DIR / "facelatch.toml"
DATABASE = STATE_DIR / "facelatch.db"

BOOT_CONFIG = Path("/boot/firmware/config.txt")
WATCHDOG = Path("/etc/systemd/system.conf.d/facelatch.conf")
WATCHDOG_SOURCE = CLONE / "systemd/watchdog.conf"

SERVICE = "facelatch.service"
# Installed, but left to the administrator to enable.
HUB = "facelatch-hub.service"
TIMERS = tuple(sorted(path.name for path in (CLONE / "systemd").glob("*.timer")))
SERVICES = tuple(sorted(path.name for path in (CLONE / "systemd").glob("*.service")))

# Each place, with its source in the clone.
UNIT_FILES = {Path("/etc/systemd/system", name): CLONE / "systemd" / name for name in (*SERVICES, *TIMERS)}
ACCOUNT_FILES = {
    Path(f"/etc/{kind}.d/facelatch.conf"): CLONE / "systemd" / f"facelatch.{kind}"
    for kind in ("sysusers", "tmpfiles")
}
