"""The door as Home Assistant sees it: topics, discovery messages, and what each entity shows."""

import hashlib
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from facelatch.config import Config
from facelatch.home import Home
from facelatch.terminal.messages import Condition

ONLINE, OFFLINE = "online", "offline"
LOCK, UNLOCK = "LOCK", "UNLOCK"
# The status is repeated, so that a stale `online` expires even if the broker lost the door's last will. It must
# expire on the broker too: Home Assistant takes a retained one for new each time that it connects.
STATUS_EVERY_S = 60
ONLINE_LASTS_S = 3 * STATUS_EVERY_S
# A Pi's serial number comes first: the other is copied along with an SD card.
MACHINE_IDS = (Path("/proc/device-tree/serial-number"), Path("/etc/machine-id"))

ENTRIES = ("granted", "denied", "handed_over", "exit")
ALERTS = ("door_forced", "door_held", "duress", "fire", "tamper", "keypad_slowed")
# For each event in the door's log that is published: the entity, and its event type.
EVENTS = {
    "doorbell": ("doorbell", "ring"),
    **{event: ("entry", event) for event in ENTRIES},
    **{event: ("alert", event) for event in ALERTS},
}


@dataclass(frozen=True)
class Entity:
    """`state` gives its retained payload, if it has one."""

    component: str
    key: str
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    state: Callable[[Condition], str] | None = None
    offered: bool = True


class Device:
    def __init__(self, home: Home, config: Config) -> None:
        self._settings = config.mqtt
        self.id = config.mqtt.door_id or _own_id(home)
        self.status_topic = self.topic("status")
        self.command_topic = self.topic("lock/set")
        self.birth_topic = f"{config.mqtt.discovery_prefix}/status"
        self._all = self._catalogue(config)
        self.entities = [entity for entity in self._all if entity.offered]

    def topic(self, key: str) -> str:
        return f"facelatch/{self.id}/{key}"

    def discovery(self) -> dict[str, str]:
        """Payloads by topic."""
        return {self._discovery_topic(entity): _json(self._describe(entity)) for entity in self.entities}

    def states(self, condition: Condition) -> dict[str, str]:
        """Payloads by topic."""
        states = {self.topic(entity.key): entity.state(condition) for entity in self.entities if entity.state}
        return states | {self.topic("faults"): _json(dict(condition.faults))}

    def retained_topics(self) -> set[str]:
        """Every topic that this door may have left on a broker, under these settings or earlier ones."""
        per_entity = ((self._discovery_topic(entity), self.topic(entity.key)) for entity in self._all)
        return {self.topic("faults"), *(topic for topics in per_entity for topic in topics)}

    def withdrawn_topics(self) -> set[str]:
        withdrawn = (entity for entity in self._all if not entity.offered)
        return {
            topic for entity in withdrawn for topic in (self._discovery_topic(entity), self.topic(entity.key))
        }

    def _catalogue(self, config: Config) -> list[Entity]:
        fitted, faults = config.switches, self.topic("faults")
        # QoS 0 and not retained: Home Assistant must never keep a command for later.
        commands = {
            "command_topic": self.command_topic,
            "payload_lock": LOCK,
            "payload_unlock": UNLOCK,
            "qos": 0,
            "retain": False,
        }
        status = {
            "device_class": "connectivity",
            "payload_on": ONLINE,
            "payload_off": OFFLINE,
            "expire_after": ONLINE_LASTS_S,
        }
        contact = "door_contact" in fitted
        return [
            Entity("binary_sensor", "status", "Connection", status),
            Entity("lock", "lock", "Lock", commands, _lock_state, offered=config.mqtt.allow_unlock),
            _flag("unlocked", "Latch", "lock", lambda door: door.unlocked),
            _flag("door", "Door", "door", lambda door: "door_contact" in door.active_inputs, offered=contact),
            _flag("alarm", "Alarm", "safety", lambda door: door.alarm),
            _flag("forced", "Forced open", "safety", lambda door: door.forced, offered=contact),
            _flag("held", "Held open", "problem", lambda door: door.held, offered=contact),
            _flag(
                "fire",
                "Fire release",
                "safety",
                lambda door: "fire" in door.active_inputs,
                offered="fire" in fitted,
            ),
            _flag(
                "tamper",
                "Case",
                "tamper",
                lambda door: "tamper" in door.active_inputs,
                offered="tamper" in fitted,
            ),
            _flag("duress", "Duress", "safety", lambda door: door.duress),
            _flag("lockdown", "Lockdown", None, lambda door: door.lockdown),
            _flag(
                "health", "Health", "problem", lambda door: bool(door.faults), json_attributes_topic=faults
            ),
            _event("doorbell", "Doorbell", device_class="doorbell"),
            _event("entry", "Entry"),
            _event("alert", "Alert"),
        ]

    def _unique_id(self, entity: Entity) -> str:
        return f"facelatch_{self.id}_{entity.key}"

    def _discovery_topic(self, entity: Entity) -> str:
        return f"{self._settings.discovery_prefix}/{entity.component}/{self._unique_id(entity)}/config"

    def _describe(self, entity: Entity) -> dict[str, Any]:
        software = {"sw_version": version("facelatch")}
        name = self._settings.door_name or socket.gethostname()
        # The connection itself stays available, so that it can show a silent door as disconnected.
        availability = {} if entity.key == "status" else {"availability_topic": self.status_topic}
        return {
            "name": entity.name,
            "unique_id": self._unique_id(entity),
            "state_topic": self.topic(entity.key),
            **availability,
            **entity.options,
            "device": {
                "identifiers": [f"facelatch_{self.id}"],
                "name": name,
                "model": "facelatch",
                **software,
            },
            "origin": {"name": "facelatch", **software},
        }


def _flag(
    key: str,
    name: str,
    kind: str | None,
    is_on: Callable[[Condition], bool],
    *,
    offered: bool = True,
    **options: Any,
) -> Entity:
    options |= {"device_class": kind} if kind else {}
    return Entity("binary_sensor", key, name, options, lambda door: "ON" if is_on(door) else "OFF", offered)


def _event(key: str, name: str, **options: Any) -> Entity:
    types = [event_type for entity, event_type in EVENTS.values() if entity == key]
    return Entity("event", key, name, {"event_types": types, **options})


def _lock_state(door: Condition) -> str:
    return "UNLOCKED" if door.unlocked else "LOCKED"


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _own_id(home: Home) -> str:
    """Nothing in the home goes into it: two doors made from one backup must never share a command topic."""
    machine = b""
    for path in MACHINE_IDS:
        with suppress(OSError):
            machine = machine or path.read_bytes().strip()
    place = bytes(home.state_dir.resolve())
    return hashlib.sha256(
        b"facelatch\0%b\0%b" % (machine or socket.gethostname().encode(), place)
    ).hexdigest()[:12]
