"""Checks the machine, then installs or uninstalls."""

import fcntl
import os
import signal
import sys
from functools import partial
from pathlib import Path

from installer import arguments
from installer.install import install
from installer.layout import CONFIG
from installer.system import InstallError, run
from installer.uninstall import uninstall

LOCK = Path("/run/facelatch-install.lock")
PYTHONS = ((3, 11), (3, 13))


def main(command: str, words: list[str]) -> None:
    if command == "install":
        first_install = os.geteuid() == 0 and not CONFIG.exists()
        work = partial(install, arguments.wishes_from(words, first_install=first_install))
    else:
        work = partial(uninstall, purge=arguments.wants_purge(words))
    if os.geteuid() != 0:
        raise InstallError("run it with sudo")
    if not Path("/run/systemd/system").is_dir():
        raise InstallError("systemd is not running here; to try facelatch on a PC, see the README")
    if command == "install":
        _check_platform()
    os.umask(0o022)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with LOCK.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InstallError("another installer is running") from None
        work()


def _check_platform() -> None:
    # Not `uname`: the 32-bit system runs on a 64-bit kernel too.
    architecture = run("dpkg", "--print-architecture").strip()
    if architecture not in ("arm64", "amd64") or sys.version_info[:2] not in PYTHONS:
        raise InstallError("it needs 64-bit Raspberry Pi OS or Debian, Bookworm or Trixie")


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2:])
    except (InstallError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
