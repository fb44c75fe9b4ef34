"""One connection to a broker, driven from the caller's own loop. Whatever goes wrong is a `Problem`."""

import socket
import ssl
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.integrations.settings import MqttSection, broker_address

# The broker gives up on a silent door, and sends its last will, after one and a half times this.
KEEPALIVE_S = 10
ANSWER_WITHIN_S = 5.0
# The broker drops anything larger rather than send it.
MAX_PACKET_BYTES = 8192
NEVER_SUBSCRIBED = "facelatch/ping"
ADVICE = {
    "Not authorized": "check the user and password in mqtt.url, and their rights",
    "Bad user name or password": "check them in mqtt.url",
    "Unsupported protocol version": "the door needs MQTT 5",
    "Session taken over": "give each door its own mqtt.door_id",
}


class Delivery(NamedTuple):
    topic: str
    payload: bytes
    retained: bool


class Pong(NamedTuple):
    """The broker's answer to the ping that was sent at this monotonic time."""

    sent_at: float


class Broker:
    def __init__(
        self, home: Home, settings: MqttSection, client_id: str, will: tuple[str, str] | None = None
    ) -> None:
        self.address = address = broker_address(settings.url)
        self._arrived: deque[Delivery | Pong] = deque()
        self._pings: dict[int | None, float] = {}
        self._refusal: str | None = None
        self._unconfirmed = 0
        # Version 5, because no earlier one says that a live message was published as retained.
        client = self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=MQTTProtocolVersion.MQTTv5,
            reconnect_on_failure=False,
        )
        client.connect_timeout = ANSWER_WITHIN_S
        # paho ignores a broker's Receive Maximum, and a broker may hang up on a client that exceeds it.
        client.max_inflight_messages = 1
        client.on_connect, client.on_disconnect = self._on_verdict, self._on_disconnect
        client.on_subscribe, client.on_unsubscribe = self._on_subscribed, self._on_pong
        client.on_message, client.on_publish = self._on_message, self._on_published
        if address.user is not None:
            client.username_pw_set(address.user, address.password)
        if address.tls:
            client.tls_set_context(_tls(home, settings))
        if will:
            client.will_set(*will, qos=1, retain=True)
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        try:
            # Clean, and with no session kept afterwards, so that the broker never queues a command.
            client.connect(address.host, address.port, KEEPALIVE_S, clean_start=True, properties=limits)
            self._wait_until(client.is_connected)
        except ssl.SSLCertVerificationError as error:
            raise self._problem(f"has a certificate that is not trusted: {error.verify_message}") from None
        except OSError as error:
            raise self._problem(f"cannot be reached: {error.strerror or error}") from None
        except Problem:
            self.close()
            raise

    @property
    def socket(self) -> socket.socket | None:
        return cast(socket.socket | None, self._client.socket())

    @property
    def has_work(self) -> bool:
        """Whether there is more to take than a look at the socket would show."""
        return bool(self._arrived) or (isinstance(self.socket, ssl.SSLSocket) and self.socket.pending() > 0)

    def subscribe(self, topic: str) -> None:
        self._client.subscribe(topic, options=SubscribeOptions(qos=0, noLocal=True, retainAsPublished=True))

    def retain(self, topic: str, payload: str, for_s: int | None = None) -> None:
        """At QoS 1, so that a broker that refuses it says so. An empty payload clears the topic."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if for_s:
            properties.MessageExpiryInterval = for_s
        self._unconfirmed += 1
        self._client.publish(topic, payload, qos=1, retain=True, properties=properties)

    def announce(self, topic: str, payload: bytes) -> None:
        """At QoS 0 and not retained, so that the broker keeps no copy."""
        self._unconfirmed += 1
        self._client.publish(topic, payload)

    def ping(self) -> None:
        """A round trip that needs no rights and that no subscriber sees: leaving a topic that was never joined."""
        sent_at = time.monotonic()
        self._pings[self._client.unsubscribe(NEVER_SUBSCRIBED)[1]] = sent_at

    def take(self) -> list[Delivery | Pong]:
        """Whatever has come, in the order of the wire. Never waits."""
        self._turn(0)
        return [self._arrived.popleft() for _ in range(len(self._arrived))]

    def flush(self) -> None:
        """Wait until the broker has taken everything that was published."""
        self._wait_until(lambda: not self._unconfirmed)

    def close(self) -> None:
        """With no farewell, so the broker sends the last will."""
        if self.socket:
            self.socket.close()

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + ANSWER_WITHIN_S
        while not condition():
            if time.monotonic() > deadline:
                raise self._problem("does not answer")
            self._turn(0.1)

    def _turn(self, seconds: float) -> None:
        was_connected = self._client.is_connected()
        try:
            failed = bool(self._client.loop(seconds))
        # paho lets out whatever a malformed packet causes, as from a port that is not a broker's.
        except Exception:
            raise self._problem("sent something that is not MQTT 5") from None
        if self._refusal:
            advice = ADVICE.get(self._refusal)
            raise self._problem(f"says: {self._refusal.lower()}" + (f"; {advice}" if advice else ""))
        if failed and was_connected:
            raise self._problem("has gone away")
        if failed:
            raise self._problem("hung up; check the port, whether it wants TLS, and mqtt.cert_file")

    def _problem(self, what: str) -> Problem:
        return Problem(f"the broker at {self.address!r} {what}")

    def _note(self, *reasons: ReasonCode) -> None:
        self._refusal = self._refusal or next((str(reason) for reason in reasons if reason.is_failure), None)

    def _on_verdict(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        self._note(reason)

    def _on_disconnect(self, _client: Client, _data: Any, flags: Any, reason: ReasonCode, _more: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self._note(reason)

    def _on_subscribed(
        self, _client: Client, _data: Any, _id: int, reasons: list[ReasonCode], _more: Any
    ) -> None:
        self._note(*reasons)

    def _on_published(self, _client: Client, _data: Any, _id: int, reason: ReasonCode, _more: Any) -> None:
        self._unconfirmed -= 1
        self._note(reason)

    def _on_pong(self, _client: Client, _data: Any, packet_id: int, _reasons: Any, _more: Any) -> None:
        if packet_id in self._pings:
            self._arrived.append(Pong(self._pings.pop(packet_id)))

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._arrived.append(Delivery(message.topic, bytes(message.payload), bool(message.retain)))


def _tls(home: Home, settings: MqttSection) -> ssl.SSLContext:
    """The broker's certificate and name are always checked."""

    def path(name: str) -> Path:
        return home.config_dir / name

    setting, name = "mqtt.ca_file", settings.ca_file
    try:
        context = ssl.create_default_context(cafile=path(name) if name else None)
        # From Python 3.13 the default refuses most home-made authorities, for lack of optional extensions.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        setting, name = "mqtt.cert_file", settings.cert_file
        if name:
            # A key that is encrypted must fail here, and not prompt.
            context.load_cert_chain(path(name), password="")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) and not isinstance(error, ssl.SSLError) else None
        raise Problem(f"{setting}: {path(name)}: {cause or 'not the PEM file that this needs'}") from None
    return context
