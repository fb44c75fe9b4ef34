"""Which of two values of a setting is the safer, and which settings a restore may put back without asking that."""

from collections.abc import Callable
from functools import partial
from typing import Any

from facelatch.door.rights import MODES

Choice = Callable[[Any, Any], Any]


def _first_of(*strictest_first: str) -> Choice:
    return partial(min, key=strictest_first.index)


STRICTER: dict[str, Choice] = {
    "door.unlock_s": min,
    "door.held_after_s": min,
    "door.extra_time_s": min,
    "door.alarm_s": max,
    "door.relock_on_close": max,
    "door.mode": _first_of(*reversed(MODES)),
    "recognition.stranger_rate": min,
    "recognition.near_face_share": max,
    "recognition.update_templates": min,
    "liveness.policy": _first_of("check", "photos may open this door"),
    "liveness.without_network": _first_of("ask for a card or PIN", "photos may open this door"),
    "clock.trust": _first_of("network", "auto", "always"),
    "mqtt.allow_unlock": min,
    "mqtt.names": min,
    "osdp.channel": _first_of("secure", "anyone on the wires may open this door"),
    "fleet.offline_days": min,
    "fleet.passback_hours": max,
}

# The older value of any other could open the door, leak or delete: think of wiring, a password or `privacy.log_days`.
HARMLESS = (
    # These two go with the database's templates and its place in a fleet.
    "recognition.engine",
    "fleet.hub",
    "recognition.precision",
    "recognition.classifier",
    "camera.width",
    "camera.height",
    "camera.fps",
    "camera.rotation",
    "mqtt.door_name",
    "backup.stale_after_days",
)
