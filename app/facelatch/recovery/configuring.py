"""Choosing the config of a restored home."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from facelatch import config_file
from facelatch.config import Config
from facelatch.config_strictness import HARMLESS, STRICTER
from facelatch.errors import Problem
from facelatch.home import Home

Whose = Literal["backup", "current"]


@dataclass(frozen=True)
class Configured:
    """`changed` is against the home's config, and `kept` against the backup's. `loosened` has both values."""

    config: Config
    changed: list[str]
    kept: list[str]
    loosened: dict[str, tuple[Any, Any]]
    later_ones_known: bool


def readable_config(home: Home) -> Config | None:
    with suppress(Problem):
        return config_file.load(home)
    return None


def configure(
    home: Home, draft: Home, whose: Whose | None, *, same_door: bool, from_ledger: Mapping[str, str]
) -> Configured:
    """Edit the unpacked backup's config. With nobody's chosen, it loosens nothing that was set since."""
    if whose == "current":
        draft.config.unlink()
        return Configured(config_file.load(home), [], [], {}, later_ones_known=True)
    backed_up, current = config_file.load(draft), readable_config(home)
    if not whose and current and not same_door:
        _check_wiring(current, backed_up)
    now, then = _values(current) if current else {}, _values(backed_up)
    later = now if current and same_door else _checked(from_ledger)
    safe = {} if whose else {key: _safer(key, then[key], value) for key, value in later.items()}
    if kept := {key: value for key, value in safe.items() if value != then[key]}:
        home.write(draft.config, config_file.edited_text(draft, kept).encode())
    config = config_file.load(draft)
    new = _values(config)
    return Configured(
        config,
        changed=[key for key, value in now.items() if value != new[key]],
        kept=list(kept),
        loosened={
            key: (value, new[key])
            for key, value in (now | later).items()
            if key in STRICTER and STRICTER[key](value, new[key]) != new[key]
        },
        later_ones_known=later is now,
    )


def _safer(key: str, backed_up: Any, later: Any) -> Any:
    if key in STRICTER:
        return STRICTER[key](backed_up, later)
    return backed_up if key in HARMLESS else later


def _values(config: Config) -> dict[str, Any]:
    return {key: config_file.value_of(config, key) for key in config_file.settings()}


def _checked(texts: Mapping[str, str]) -> dict[str, Any]:
    return {key: config_file.setting(key).checked(text) for key, text in texts.items() if key in STRICTER}


def _check_wiring(current: Config, backed_up: Config) -> None:
    """An exit button or fire relay with the wrong contact reads as active for good."""

    def wiring(config: Config) -> tuple[object, ...]:
        return config.pins.driver, config.lock.pin, config.lock.active_high, config.exit_button, config.fire

    if current.real_pins and wiring(current) != wiring(backed_up):
        raise Problem(
            "the backup's lock, exit button or fire input has another pin, polarity or driver than this door's, "
            "and the wrong one can hold the door open; add --config current or --config backup"
        )
