"""The marked block of config.txt, which holds the pins at rest from the firmware's start until the service's."""

import re
from collections.abc import Mapping
from typing import Any

from installer.system import InstallError

BEGIN = "# BEGIN facelatch: deploy/install rewrites this block from facelatch.toml"
END = "# END facelatch"
# From power-on, GPIO 0 to 8 are pulled up and the others down.
LAST_PULLED_UP = 8

_BLOCK = re.compile(r"^# BEGIN facelatch\b.*?^# END facelatch\b[^\n]*\n?", re.MULTILINE | re.DOTALL)
_LOCK = re.compile(r"^# lock\s+gpio=(\d+)=op,d([hl])", re.MULTILINE)


def with_block(text: str, settings: Mapping[str, Any]) -> str:
    """`settings` are facelatch's, by dotted key. With simulated pins there is nothing to set."""
    if settings["pins.driver"] == "simulated":
        return without_block(text)
    lines = _output("lock", settings["lock.pin"], rests_high=not settings["lock.active_high"])
    if settings["alarm.fitted"]:
        lines += _output("alarm", settings["alarm.pin"], rests_high=not settings["alarm.active_high"])
    for signal in ("green", "red", "buzzer"):
        lines += _output(signal, settings[f"pins.{signal}"], rests_high=False)
    if inputs := _inputs(settings):
        lines += ["# switches and readers", f"gpio={','.join(map(str, inputs))}=ip,pu"]
    lines += ["# The pins of a killed process fall back to their pulls.", "dtparam=strict_gpiod"]
    return _replaced(text, lines)


def without_block(text: str) -> str:
    """The lock's own line stays if the pin's power-on pull would open the door without it."""
    if lock := _LOCK.search(_block_in(text)):
        pin, rests_high = int(lock[1]), lock[2] == "h"
        if rests_high != (pin <= LAST_PULLED_UP):
            return _replaced(text, _output("lock", pin, rests_high=rests_high))
    return _replaced(text, [])


def _output(name: str, pin: int, *, rests_high: bool) -> list[str]:
    # The pull is what holds the pin whenever no process does.
    return [f"# {name}", f"gpio={pin}=op,{'dh,pu' if rests_high else 'dl,pd'}"]


def _inputs(settings: Mapping[str, Any]) -> list[int]:
    switches = [key.removesuffix(".contact") for key in settings if key.endswith(".contact")]
    pins = [settings[f"{switch}.pin"] for switch in switches if settings[f"{switch}.fitted"]]
    if settings["wiegand.fitted"]:
        pins += [settings["wiegand.d0"], settings["wiegand.d1"]]
    return sorted(pins)


def _block_in(text: str) -> str:
    blocks = _BLOCK.findall(text)
    marks = re.findall(r"^# (?:BEGIN|END) facelatch\b", text, re.MULTILINE)
    if len(blocks) > 1 or len(marks) != 2 * len(blocks):
        raise InstallError(
            "the BEGIN and END marks of facelatch's block in config.txt do not pair up; mend them"
        )
    return "".join(blocks)


def _replaced(text: str, lines: list[str]) -> str:
    # [all] ends any filter above, such as [pi5]. Lines below the block have come to rely on that too.
    block = "\n".join([BEGIN, "[all]", *lines, END, ""]) if lines else ""
    if old := _block_in(text):
        before, _, after = text.partition(old)
        return before + (block or ("[all]\n" if after.strip() else "")) + after
    return text + ("\n" if block and text and not text.endswith("\n") else "") + block
