"""Through each fault: no event lost or doubled, no removed person back, and no roster wiped."""

import asyncio
import os
import shutil
import signal
from pathlib import Path

import pytest

from facelatch.door.actions import Record
from facelatch.door.events import Sample
from facelatch.door.rights import OUT_OF_DATE
from facelatch.fleet import connection, files, hub_keys, hub_line
from facelatch.fleet.addresses import Address
from facelatch.fleet.settings import FleetSection
from facelatch.fleet.subjects import Subjects
from facelatch.store import credentials, faces, log, people
from facelatch.store.fleet import leases
from fleets import free_port, happen, sample, verdict
from running import eventually
from support import card

DAY_S = 86400


class Ledger:
    """What was done at a door and on the hub, to hold both to afterwards."""

    def __init__(self, fleet, door):
        self.fleet, self.door = fleet, door
        self.events, self.cards, self.last_card = [], [], 0

    def ring(self, times=1):
        new = [str(len(self.events) + number) for number in range(times)]
        self.events += new
        happen(self.door, *new)

    def enrol(self, count=1):
        with self.fleet.hub.store() as store, store.change("test") as change:
            for _ in range(count):
                self.last_card += 1
                self.cards.append(self.last_card)
                person = people.add(change, people.Details(f"Member {self.last_card}"))
                credentials.add_card(change, person, str(self.last_card))
                faces.enrol(change, person, [sample()], "signed form")

    def remove(self):
        with self.fleet.hub.store() as store, store.change("test") as change:
            people.remove(change, people.require(store, f"Member {self.cards[0]}"))
        return self.cards.pop(0)

    def churn(self):
        self.ring(3)
        self.enrol()
        return self.remove()

    def settles(self):
        def roster(site):
            return sorted((int(row["cards"][0]), row["faces"]) for row in site.rows("people", "list"))

        wanted = [(number, 1) for number in self.cards]
        eventually(lambda: roster(self.door) == roster(self.fleet.hub) == wanted, 90)
        eventually(lambda: not self.door.rows("fleet", "status")[0]["events_waiting"], 90)
        eventually(lambda: len(self.fleet.logged("front")) >= len(self.events))
        assert self.fleet.logged("front") == self.events


def linked(fleet, **options):
    ledger = Ledger(fleet, fleet.door("front", **options))
    ledger.enrol(3)
    ledger.link = fleet.link(ledger.door)
    ledger.settles()
    return ledger


def is_gone(pid):
    status = Path(f"/proc/{pid}/stat")
    return not status.exists() or status.read_text().rpartition(")")[2].split()[0] == "Z"


def test_a_killed_hub_or_link(fleet):
    ledger = linked(fleet)
    # Killed with thousands of events on their way.
    ledger.ring(5000)
    eventually(lambda: fleet.hub.rows("log", "--last", "1")[0]["event"] == "doorbell")
    (server,) = fleet.serving.children()
    fleet.serving.kill()
    eventually(lambda: is_gone(server))
    assert "Pending at 1 door: front. The hub is not running" in fleet.hub.ok("card", "remove", "1")
    removed = ledger.churn()
    assert verdict(ledger.door, removed) == "granted"
    fleet.serve()
    ledger.ring(3000)
    ledger.link.kill()
    fleet.link(ledger.door)
    ledger.settles()


def test_a_cut_link(fleet):
    cable = fleet.cable()
    ledger = linked(fleet, through=cable)
    cable.is_cut = True
    ledger.churn()
    eventually(lambda: "the hub is away" in ledger.link.said, 60)
    assert ledger.door.names() == ["Member 1", "Member 2", "Member 3"]
    cable.is_cut = False
    ledger.settles()
    assert len(cable.carried) > 10_000 and b"facelatch." not in cable.carried.partition(b"\r\n")[2].replace(
        b"hub.facelatch.", b""
    )


def test_a_wiped_bucket_and_a_killed_server(fleet):
    ledger = linked(fleet)
    shutil.rmtree(fleet.hub.folder / "fleet/jetstream")
    ledger.churn()
    ledger.settles()
    eventually(lambda: "well again" in fleet.serving.said)
    os.kill(fleet.serving.children()[0], signal.SIGKILL)
    ledger.churn()
    ledger.settles()
    assert fleet.door("back").rows("people", "list") == fleet.hub.rows("people", "list")


def test_a_bucket_that_is_deleted_under_a_running_hub(fleet):
    ledger = linked(fleet)
    keys = files.read_json(fleet.hub.home, hub_keys.FILE, hub_keys.HubKeys)
    subjects = Subjects(keys.site)

    async def delete_streams():
        hub = [Address("127.0.0.1", fleet.port)]
        async with connection.connected(hub, keys.trust(FleetSection()), keys.login(), "_INBOX") as admin:
            for stream in (subjects.face_stream, subjects.log_stream):
                assert await admin.nats.jetstream().delete_stream(stream)

    ledger.ring(3000)
    asyncio.run(delete_streams())
    ledger.churn()
    # The hub still takes the earlier faces to be in the bucket.
    assert fleet.door("back").rows("people", "list") == fleet.hub.rows("people", "list")
    ledger.settles()


def test_a_door_that_cannot_write_stays_pending_and_says_why(fleet):
    ledger = linked(fleet)
    with ledger.door.store() as store, store.writing():
        ledger.remove()
        eventually(lambda: any("locked" in fault for fault in fleet.status("front")["faults"]))
        assert fleet.status("front")["pending"]
    ledger.settles()


def test_a_revocation_reaches_a_door_whose_own_change_the_hub_cannot_store(fleet):
    ledger = Ledger(fleet, fleet.door("front"))
    ledger.enrol(3)
    ledger.door.ok("fleet", "sync")
    ledger.door.ok("people", "remove", f"Member {ledger.cards.pop()}", "--yes")
    removed = ledger.remove()
    with fleet.hub.store() as store, store.writing():
        fleet.link(ledger.door)
        eventually(lambda: verdict(ledger.door, removed) == "unknown")
    eventually(lambda: fleet.hub.names() == ["Member 2"])


def test_a_door_that_cannot_write_when_it_is_removed_erases_its_people_afterwards(fleet):
    ledger = linked(fleet)
    with ledger.door.store() as store, store.writing():
        fleet.hub.ok("fleet", "remove-door", "front")
        eventually(lambda: "locked" in ledger.link.said)
    assert ledger.link.popen.wait(30) and ledger.door.names() == []


def test_faces_get_through_a_slow_line(fleet):
    cable = fleet.cable()
    door = fleet.door("front", through=cable)
    with fleet.hub.store() as store, store.change("test") as change:
        for number in range(12):
            person = people.add(change, people.Details(f"Member {number}"))
            faces.enrol(change, person, [Sample(bytes(25_000), (), "test", b"")], "signed form")
    cable.bytes_per_s = hub_line.SLOWEST_BYTES_PER_S
    door.ok("fleet", "sync")
    assert [row["faces"] for row in door.rows("people", "list")] == [1] * 12


def test_a_door_that_was_off_for_a_week(fleet):
    ledger = Ledger(fleet, fleet.door("front"))
    ledger.enrol(3)
    ledger.door.ok("fleet", "sync")
    with ledger.door.store() as store:
        now = store.clock.unix()
        # As a week leaves it: events from before the power went, and a week less on its lease.
        ledger.events = ["before"]
        log.append(store, [(now - 7 * DAY_S, Record("doorbell", None, "before"))])
        store.set_state("fleet_good_until", store.state("fleet_good_until") - 7 * DAY_S)
    for _ in range(3):
        ledger.enrol(100)
        ledger.remove()
    # No stream or marker that it could catch up from survives this.
    fleet.serving.stop()
    fleet.serve()

    def days_left():
        with ledger.door.store() as store:
            return round(leases.roster_left_s(store, clock_trusted=True) / DAY_S)

    assert days_left() == 7
    fleet.link(ledger.door)
    ledger.settles()
    eventually(lambda: days_left() == 14)


def test_past_the_offline_age_nobody_enters_until_the_hub_is_heard(fleet):
    fleet.hub.ok("people", "add", "Ana", "--card", "1")
    front = fleet.door("front")
    fleet.hub.ok("config", "set", "fleet.offline_days", "2")
    with front.store() as store:
        # The hub takes up its config at its next round.
        eventually(lambda: front.ok("fleet", "sync") and leases.offline_s(store) == 2 * DAY_S)
        story = front.replay(card(1, 1), {"t": 10, "clock": "2027-03-03T09:30:00+01:00"}, card(11, 1))
        store.set_state("fleet_running_left_s", 0)
    assert story.verdicts == [("granted", "Ana", "card"), ("denied", "Ana", OUT_OF_DATE)]
    assert (verdict(front, 1), front.rows("fleet", "status")[0]["admitting"]) == (OUT_OF_DATE, False)
    front.ok("fleet", "sync")
    assert verdict(front, 1) == "granted"


def test_the_loss_of_one_node_of_three(idle_fleet):
    fleet, ports, routes = idle_fleet, [free_port() for _ in range(3)], [free_port() for _ in range(3)]
    fleet.serve("--cluster", ",".join(f"nats://127.0.0.1:{port}" for port in ports), wait=False)
    eventually(lambda: "cannot be reached" in fleet.serving.said)
    token = fleet.token("front")
    peers = ", ".join(f'"nats://127.0.0.1:{port}"' for port in routes)
    nodes = [
        fleet.nats(
            f"node{number}",
            f"""server_name: node{number}, listen: "127.0.0.1:{ports[number]}"
            jetstream {{ store_dir: "{fleet.folder}/node{number}" }}
            cluster {{ name: three, listen: "127.0.0.1:{routes[number]}", routes: [{peers}] }}
            accounts {{
              include "hub/fleet/accounts.conf"
            }}
            """,
        )
        for number in range(3)
    ]
    ledger = Ledger(fleet, fleet.home("front"))
    ledger.enrol(3)
    eventually(lambda: len(list(fleet.folder.glob("node*/jetstream/facelatch_*/streams/*"))) == 6, 90)
    ledger.door.ok("fleet", "join", token)
    fleet.link(ledger.door)
    ledger.ring(1000)
    ledger.settles()

    def leads_the_log(node):
        return [line for line in node.said.splitlines() if "new stream leader" in line and "_log" in line]

    ledger.ring(2000)
    max(
        nodes, key=lambda node: max((line.split(" ", 1)[1] for line in leads_the_log(node)), default="")
    ).kill()
    ledger.churn()
    ledger.settles()


@pytest.fixture
def passphrase(monkeypatch):
    monkeypatch.setenv("FACELATCH_PASSPHRASE", "seven green doors in a row")


def test_a_hub_restored_from_a_backup(fleet, passphrase, tmp_path):
    ledger, hub = linked(fleet), fleet.hub
    fleet.token("stolen")
    hub.ok("backup", tmp_path / "hub.backup")
    shutil.copytree(hub.folder, tmp_path / "image", ignore=shutil.ignore_patterns("jetstream"))
    hub.ok("fleet", "remove-door", "stolen")
    ledger.churn()
    ledger.settles()
    fleet.serving.stop()
    hub.ok("restore", tmp_path / "hub.backup", "--yes")
    assert [row["door"] for row in hub.rows("fleet", "status")] == ["front"]
    fleet.serve()
    ledger.settles()

    # Worse: an image of its disk, with no ledger. It takes the removal, the newcomer and the events from the door.
    fleet.serving.stop()
    shutil.rmtree(hub.folder)
    shutil.copytree(tmp_path / "image", hub.folder)
    assert "Member 1" in hub.names()
    fleet.serve()
    eventually(lambda: hub.names() == ["Member 2", "Member 3", "Member 4"])
    ledger.settles()


def test_a_door_restored_from_a_backup(fleet, passphrase, tmp_path):
    ledger, hub = Ledger(fleet, fleet.door("front")), fleet.hub
    door = ledger.door
    ledger.enrol(6)
    door.ok("fleet", "sync")
    door.ok("backup", tmp_path / "door.backup")
    shutil.copytree(door.folder, tmp_path / "image")
    ledger.churn()
    hub.ok("fleet", "allow", "--person", "Member 3", "none")
    hub.ok("people", "suspend", "Member 4")
    door.ok("fleet", "sync")
    hub.ok("fleet", "allow", "--person", "Member 3", "all")
    hub.ok("people", "resume", "Member 4")
    door.ok("people", "remove", f"Member {ledger.cards.pop(0)}", "--yes")
    door.ok("restore", tmp_path / "door.backup", "--yes")
    assert verdict(door, 6) == leases.RESTORED
    ledger.ring()
    door.ok("fleet", "sync")
    ledger.settles()
    assert [verdict(door, number) for number in (1, 2, 3, 4)] == ["unknown", "unknown", "granted", "granted"]

    # An image of its card gives new events the IDs of ones that the hub has.
    shutil.rmtree(door.folder)
    shutil.copytree(tmp_path / "image", door.folder)
    ledger.ring(20)
    door.ok("fleet", "sync")
    ledger.settles()
