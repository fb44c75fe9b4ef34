"""A live door and a real mosquitto."""

import datetime
import ipaddress
import json
import select
import socket
import subprocess
import threading
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from facelatch.integrations.freshness import SETTLE_S, STALLED_AFTER_S
from facelatch.terminal.terminal import ACT_WITHIN_S
from running import ENROL, EXIT, Running, eventually
from support import Site

NAME = 'Ana "#+/" {{ 1 }} Sïlva'
CONTACT = 23
LATE = "remote unlock arrived too late"


def configure(site, **settings):
    for key, value in settings.items():
        site.ok("config", "set", key.replace("__", "."), value)


def remote(door, event):
    return [row["reason"] for row in door.logged(event) if row["actor"] == "mqtt"]


def test_the_url_alone_shows_the_door_and_offers_no_way_in(site, broker, assistant, stopped, type_keys):
    configure(site, mqtt__url=broker.url, wiegand__fitted=True, door_contact__fitted=True)
    configure(site, door_contact__contact="normally-open")
    site.ok("people", "add", NAME, "--card", "4242")
    duress = site.rows("pin", "new", NAME, "--duress")[0]["pin"]
    home = assistant(broker.start())
    with Running(site) as door:
        home.wait_for("Connection", "online")
        assert {entity["component"] for entity in home.entities} == {"binary_sensor", "event"}
        assert len({entity["unique_id"] for entity in home.entities}) == len(home.entities)
        home.publish(home.entity("Connection")["state_topic"].replace("status", "lock/set"), "UNLOCK")

        door.ground(CONTACT)
        for name in ("Door", "Forced open", "Alarm"):
            home.wait_for(name, "ON")
        door.press(ENROL)
        door.show_card(4242)
        home.wait_for("Latch", "ON")
        assert home.heard("Duress") == ["OFF"]
        type_keys(door, duress + "#")
        home.wait_for("Duress", "ON")
        eventually(lambda: len(home.events("Entry")) == 2)
        told = {
            name: [(event["event_type"], event["person"], event["reason"]) for event in home.events(name)]
            for name in ("Doorbell", "Entry", "Alert")
        }
        assert told == {
            "Doorbell": [("ring", None, None)],
            "Entry": [("granted", NAME, "card"), ("granted", NAME, "PIN")],
            "Alert": [("door_forced", None, None), ("duress", NAME, None)],
        }
        for name, events in told.items():
            assert {event[0] for event in events} <= set(home.entity(name)["event_types"])
        assert not remote(door, "granted")

        newcomer = assistant(broker)
        newcomer.wait_for("Connection", "online")
        newcomer.wait_for("Duress", "ON")
        assert len(newcomer.entities) == len(home.entities)
        assert "Ana" not in str(newcomer.messages)

        home.messages.clear()
        home.publish("homeassistant/status", "online")
        home.wait_for("Door", "ON")

        with stopped(door.process.pid):
            home.wait_for("Connection", "offline")
        home.wait_for("Connection", "online")
        door.process.kill()
        home.wait_for("Connection", "offline")

    assert assistant(broker).entity("Door")
    site.ok("mqtt", "forget")
    eventually(lambda: not home.entities)
    assert not any(
        payload
        for topic, payload in dict(newcomer.messages).items()
        if "status" in topic and "facelatch" in topic
    )


def test_the_broker_forgets_an_online_that_is_not_repeated(site, broker):
    from paho.mqtt import subscribe
    from paho.mqtt.enums import MQTTProtocolVersion

    configure(site, mqtt__url=broker.start().url)
    status = site.rows("mqtt", "topics")[0]["topic"]
    with Running(site):
        message = subscribe.simple(
            status, hostname="127.0.0.1", port=broker.port, protocol=MQTTProtocolVersion.MQTTv5
        )
    assert (message.payload, 0 < message.properties.MessageExpiryInterval <= 180) == (b"online", True)


def test_only_a_fresh_unlock_opens_and_only_once(site, broker, link, assistant, stopped, side_pid):
    configure(site, mqtt__url=link.url, mqtt__allow_unlock=True)
    home = assistant(broker.start())
    (topic,) = [row["commands"] for row in site.rows("mqtt", "topics") if row["commands"]]
    home.publish(topic, "UNLOCK", retain=True, qos=1)
    stall_s = STALLED_AFTER_S + 0.1
    with Running(site) as door:
        home.wait_for("Connection", "online")
        home.command(retain=True)
        for junk in ("", "unlock", "OPEN", b"\xff", "UNLOCK" * 100_000):
            home.publish(topic, junk)

        for count, pid in enumerate([side_pid(door), broker.process.pid], 1):
            with stopped(pid, seconds=stall_s):
                home.command()
            eventually(lambda count=count: remote(door, "denied") == [LATE] * count)
        time.sleep(2 * SETTLE_S)
        with stopped(door.process.pid, seconds=ACT_WITHIN_S + 0.2):
            passed_on = home.messages.count((topic, "UNLOCK"))
            home.command()
            eventually(lambda: home.messages.count((topic, "UNLOCK")) > passed_on)
        eventually(lambda: len(remote(door, "denied")) == 3)
        link.held = True
        time.sleep(0.05)
        home.command()
        time.sleep(stall_s)
        link.held = False
        eventually(lambda: len(remote(door, "denied")) == 4)
        assert [level for _, level in door.lock_changes] == [False]

        time.sleep(2 * SETTLE_S)
        for _ in range(3):
            home.command()
        home.wait_for("Lock", "UNLOCKED")
        home.command("lock")
        eventually(lambda: door.logged("relocked"))
        assert remote(door, "granted") == ["remote"]
        assert [level for _, level in door.lock_changes] == [False, True, False]

        site.ok("config", "set", "mqtt.allow_unlock", "false")
        eventually(lambda: "lock" not in {entity["component"] for entity in home.entities})


def test_a_broker_that_is_absent_or_restarts_is_a_passing_fault(site, broker, assistant):
    configure(site, mqtt__url=broker.url, mqtt__allow_unlock=True, door__unlock_s=1)
    with Running(site) as door:
        eventually(lambda: "cannot be reached" in door.status["faults"].get("mqtt", ""))
        door.press(EXIT)
        eventually(lambda: door.logged("exit"))
        assistant(broker.start()).wait_for("Connection", "online")
        broker.kill()

        # `wait_for` gives up after the 30 s that a door has to come back.
        home = assistant(broker.start())
        home.wait_for("Connection", "online")
        home.command()
        assert eventually(lambda: remote(door, "granted")) == ["remote"]
        home.wait_for("Health", "OFF")
        assert [row["reason"] for row in door.logged("recovered")] == ["mqtt"]


def test_two_doors_made_from_one_home_are_told_apart(site, broker, assistant, tmp_path):
    configure(site, mqtt__url=broker.url, mqtt__allow_unlock=True, mqtt__names=False)
    twin = Site.copy_of(site.folder, tmp_path / "twin")
    configure(twin, mqtt__door_name="Back door")
    home = assistant(broker.start())
    with Running(site) as front, Running(twin) as back:
        eventually(lambda: list(dict(list(home.messages)).values()).count("online") == 2)
        (lock,) = [
            e for e in home.entities if e["component"] == "lock" and e["device"]["name"] == "Back door"
        ]
        home.publish(lock["command_topic"], lock["payload_unlock"])
        entry = eventually(
            lambda: [payload for topic, payload in list(home.messages) if topic.endswith("/entry")]
        )
        assert json.loads(entry[0]).keys() == {"event_type", "time", "reason"}
        eventually(lambda: back.unlocked)
        assert not front.unlocked


def certify(path, name):
    """A certificate that is its own authority, and then its key."""
    key, today = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    day = datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, today - day, today + day)
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


def test_tls_and_passwords(site, broker, assistant, tmp_path):
    server = certify(tmp_path / "broker.pem", x509.IPAddress(ipaddress.ip_address("127.0.0.1")))
    client = certify(site.folder / "door.pem", x509.DNSName("door"))
    passwords, rights, port = tmp_path / "passwords", tmp_path / "rights", broker.free_port()
    passwords.write_text("door:s3cret/@#\nguest:s3cret\n")
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True)
    rights.write_text(
        "user door\ntopic readwrite facelatch/front/#\ntopic readwrite homeassistant/+/+/config\n"
        "topic read homeassistant/status\n"
    )
    broker.start(
        f"listener {port} 127.0.0.1", f"certfile {server}", f"keyfile {server}", f"cafile {client}",
        "require_certificate true", f"password_file {passwords}", f"acl_file {rights}",
    )  # fmt: skip
    url = f"mqtts://door:s3cret%2F%40%23@127.0.0.1:{port}"
    said = []
    for settings, refusal in [
        ({"url": url, "door_id": "front"}, "certificate that is not trusted"),
        ({"ca_file": "nowhere.pem"}, "No such file"),
        ({"ca_file": "facelatch.toml"}, "not the PEM file"),
        ({"ca_file": server}, "mqtt.cert_file"),
        ({"cert_file": "door.pem", "url": url.replace("127.0.0.1", "localhost")}, "mismatch"),
        ({"url": url.replace("mqtts", "mqtt")}, "whether it wants TLS"),
        ({"url": url.replace("%23", "")}, "not authorized"),
        ({"url": f"mqtts://guest:s3cret@127.0.0.1:{port}"}, "not authorized"),
    ]:
        said += [site.ok("config", "set", f"mqtt.{key}", value) for key, value in settings.items()]
        said.append(site.refusal("mqtt", "check"))
        assert refusal in said[-1]

    configure(site, mqtt__url=url, mqtt__allow_unlock=True)
    home = assistant(broker)
    with Running(site) as door:
        home.wait_for("Connection", "online")
        said.append(site.ok("mqtt", "check"))
        home.command()
        eventually(lambda: door.unlocked)
        broker.kill()
        eventually(lambda: door.status["faults"])
        said += [
            site.ok("status"),
            site.ok("log"),
            site.ok("config", "show"),
            *door.trouble,
            str(home.messages),
        ]
    assert "s3cret" not in "".join(said)


def test_a_port_that_is_not_a_brokers_is_named_as_such(site):
    pytest.importorskip("paho.mqtt", reason="needs the mqtt extra")
    with socket.create_server(("127.0.0.1", 0)) as server:

        def answer():
            with server.accept()[0] as connection:
                connection.recv(1000)
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n" * 10)

        threading.Thread(target=answer).start()
        configure(site, mqtt__url=f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        assert "the broker at 127.0.0.1" in site.refusal("mqtt", "check")


def test_a_broker_gets_no_more_unconfirmed_messages_than_it_allows(site):
    """HiveMQ allows ten, and hangs up on a client that sends more. This one allows the least that any may."""
    pytest.importorskip("paho.mqtt", reason="needs the mqtt extra")
    accepted_with_receive_maximum_1 = bytes.fromhex("20 06 00 00 03 21 00 01")
    receive_maximum_exceeded = bytes.fromhex("e0 01 93")
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as connection:
                connection.recv(1000)
                connection.sendall(accepted_with_receive_maximum_1)
                while head := connection.recv(2, socket.MSG_WAITALL):
                    publish = connection.recv(head[1], socket.MSG_WAITALL)
                    if select.select([connection], [], [], 0.01)[0]:
                        connection.sendall(receive_maximum_exceeded)
                        return
                    packet_id = publish[2 + int.from_bytes(publish[:2]) :][:2]
                    connection.sendall(b"\x40\x02" + packet_id)

        threading.Thread(target=serve).start()
        configure(site, mqtt__url=f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        assert "Removed" in site.ok("mqtt", "forget")
