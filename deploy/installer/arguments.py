"""The command lines of deploy/install and deploy/uninstall."""

import argparse
import os
import pwd
from functools import partial
from pathlib import Path

from installer.install import Wishes

RELAYS = {
    "active-high": {"lock.active_high": "true", "pins.driver": "lgpio"},
    "active-low": {"lock.active_high": "false", "pins.driver": "lgpio"},
    "none": {"pins.driver": "simulated"},
}


def wishes_from(words: list[str], *, first_install: bool) -> Wishes:
    parser = argparse.ArgumentParser(
        prog="deploy/install",
        description="Install or upgrade facelatch from this clone. What is not named stays as it is.",
        epilog="Example: sudo deploy/install --relay active-high --timezone Europe/Berlin",
    )
    add = parser.add_argument
    add("--relay", choices=RELAYS, help="the level of the lock's pin that unlocks; none simulates the pins")
    add("--engine", help="neural (the default), or classic, which needs no download")
    add("--models", type=_folder, metavar="DIR", help="take the model files from here")
    add("--timezone", metavar="ZONE", help="such as Europe/Berlin; the default is this machine's")
    add_many = partial(add, action="append", default=[])
    add_many("--set", type=_setting, metavar="KEY=VALUE", help="a setting, such as lock.pin=18; repeat it")
    add_many("--admin", type=_user, metavar="USER", help="an administrator, besides whoever runs sudo")
    given = parser.parse_args(words)

    if first_install and not given.relay:
        parser.error("a first install needs --relay, because a wrong guess would hold the door open")
    relay, named = RELAYS.get(given.relay, {}), dict(given.set)
    for key in relay.keys() & named.keys():
        parser.error(f"--relay sets {key}; leave out one of the two")
    if given.relay == "active-low" and "lock.pin" not in named:
        parser.error("an active-low relay on the default pin would unlock at power-on; add --set lock.pin=4")
    sudoer = os.environ.get("SUDO_USER", "root")
    administrators = given.admin + ([] if sudoer == "root" else [sudoer])
    return Wishes(given.engine, given.models, given.timezone, named | relay, administrators)


def wants_purge(words: list[str]) -> bool:
    parser = argparse.ArgumentParser(
        prog="deploy/uninstall", description="Remove facelatch.", allow_abbrev=False
    )
    parser.add_argument("--purge", action="store_true", help="also the config, the log and every face")
    return bool(parser.parse_args(words).purge)


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or key.startswith("-"):
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value


def _user(name: str) -> str:
    try:
        return pwd.getpwnam(name).pw_name
    except KeyError:
        raise argparse.ArgumentTypeError(f"there is no user {name}") from None
