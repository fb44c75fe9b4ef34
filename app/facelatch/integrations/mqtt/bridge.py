"""Between the door and a broker, for as long as one connection lasts."""

import time
from contextlib import suppress
from typing import Any, NoReturn

import msgspec

from facelatch.clocks import SystemClock
from facelatch.errors import Problem
from facelatch.integrations.door_line import DoorLine
from facelatch.integrations.mqtt.broker import Broker, Delivery, Pong
from facelatch.integrations.mqtt.commands import PING_EVERY_S, Commands
from facelatch.integrations.mqtt.entities import (
    EVENTS,
    OFFLINE,
    ONLINE,
    ONLINE_LASTS_S,
    STATUS_EVERY_S,
    Device,
)
from facelatch.store import people
from facelatch.store.database import Store
from facelatch.terminal import side
from facelatch.terminal.messages import Happened
from facelatch.times import local_text

# Later than this, a chime or a greeting would mislead. The door's log has them all.
EVENTS_LAST_S = 10.0
DESCRIBE_AT_MOST_EVERY_S = 1.0
# A connection that has lasted this long has been refused nothing, and no other door has its ID.
SOUND_AFTER_S = 3.0
SLOW_AFTER_S = 5.0
TOO_SLOW = "the broker answers too slowly for a remote unlock to be believed"
NAME_WITHIN_S = 0.2


class Bridge:
    def __init__(self, door: DoorLine, device: Device, broker: Broker) -> None:
        self._door, self._device, self._broker = door, device, broker
        self._commands = Commands(broker, device.command_topic) if door.config.mqtt.allow_unlock else None
        self._retained: dict[str, str] = {}
        self._waiting: list[Happened] = []
        self._introduced, self._asked_to_describe = False, True
        self._connected_at = self._prompt_at = time.monotonic()
        self._describe_at = self._status_at = 0.0
        self._withdrawn = device.withdrawn_topics()
        for topic in (device.birth_topic, *sorted(self._withdrawn)):
            broker.subscribe(topic)

    def run(self) -> NoReturn:
        """Ends with a `Problem`."""
        while True:
            news = self._door.listen(0 if self._broker.has_work else PING_EVERY_S, self._broker.socket)
            self._waiting += [item for item in news if isinstance(item, Happened)]
            for arrival in self._broker.take():
                self._on_arrival(arrival, time.monotonic())
            now = time.monotonic()
            if self._commands:
                self._commands.keep_time(now)
            if not self._commands or self._commands.are_taken(now):
                self._prompt_at = now
            is_sound = now - self._connected_at >= SOUND_AFTER_S
            # Whoever sees the door appear may send a command at once, and it should work.
            self._introduced |= is_sound or (self._door.is_turning and self._prompt_at == now)
            if self._introduced:
                self._publish(now)
            if is_sound:
                side.report(TOO_SLOW if now - self._prompt_at > SLOW_AFTER_S else None)

    def _on_arrival(self, arrival: Delivery | Pong, now: float) -> None:
        match arrival:
            case Pong() if self._commands:
                self._commands.on_pong(arrival, now)
            case Delivery(self._device.command_topic) if self._commands:
                self._commands.on_command(arrival, now)
            case Delivery(self._device.birth_topic, payload, retained=False) if payload == ONLINE.encode():
                self._asked_to_describe = True
            case Delivery(topic, payload) if payload and topic in self._withdrawn:
                self._broker.retain(topic, "")

    def _publish(self, now: float) -> None:
        device = self._device
        if self._asked_to_describe and now >= self._describe_at:
            self._asked_to_describe, self._describe_at = False, now + DESCRIBE_AT_MOST_EVERY_S
            self._retained.clear()
            self._retain(device.discovery())
        if now >= self._status_at:
            self._status_at = now + STATUS_EVERY_S
            self._retained.pop(device.status_topic, None)
        self._retain(device.states(self._door.condition))
        self._retain({device.status_topic: ONLINE if self._door.is_turning else OFFLINE})
        while self._waiting:
            happened = self._waiting.pop(0)
            if happened.record.event in EVENTS and now - happened.at <= EVENTS_LAST_S:
                key, event_type = EVENTS[happened.record.event]
                payload = {"event_type": event_type, **self._details(happened)}
                self._broker.announce(device.topic(key), msgspec.json.encode(payload))

    def _retain(self, payloads: dict[str, str]) -> None:
        for topic, payload in payloads.items():
            if self._retained.get(topic) != payload:
                self._retained[topic] = payload
                self._broker.retain(topic, payload, ONLINE_LASTS_S if payload == ONLINE else None)

    def _details(self, happened: Happened) -> dict[str, Any]:
        record, config = happened.record, self._door.config
        details = {"time": local_text(happened.unix, config.zone), "reason": record.reason}
        if config.mqtt.names:
            details |= {"person": self._name_of(record.person), "actor": record.actor}
        return details

    def _name_of(self, person: str | None) -> str | None:
        """Read afresh, so that nobody who has been erased is named. A broken store must not silence an alert."""
        if person:
            with (
                suppress(Problem),
                Store.open(self._door.home.database, SystemClock(), NAME_WITHIN_S) as store,
            ):
                return people.name_of(store, person)
        return None
