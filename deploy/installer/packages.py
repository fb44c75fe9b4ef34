"""What has to come from apt."""

import os

from installer.system import attempt, run, say

VENV = "python3-venv"
# PyPI's lgpio is an empty placeholder on Python 3.13, its evdev needs a compiler, and it has no libcamera.
DRIVERS = {
    "python3-lgpio": "real pins",
    "python3-picamera2": "the Pi camera",
    "python3-evdev": "USB readers",
}


def install_missing() -> None:
    missing = [name for name in (VENV, *DRIVERS) if not _is_installed(name)]
    if not missing:
        return
    say(f"Installing from apt: {', '.join(missing)}")
    # One dead source makes this fail, and the others may do.
    attempt("apt-get", "update")
    for name in [
        name for name in missing if name in DRIVERS and not attempt("apt-cache", "show", name).stdout
    ]:
        say(f"apt does not offer {name}, so {DRIVERS[name]} will not work.")
        missing.remove(name)
    # The recommended packages of picamera2 are a desktop.
    options = ("--yes", "--no-install-recommends", "--option", "DPkg::Lock::Timeout=300")
    run("apt-get", "install", *options, *missing, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def _is_installed(name: str) -> bool:
    return attempt("dpkg-query", "--show", "--showformat=${db:Status-Status}", name).stdout == "installed"
