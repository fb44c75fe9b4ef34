"""What a door believes of its hub, and what the hub leaves in the server's files. None of it needs a server."""

import asyncio
from unittest.mock import AsyncMock

import pytest

from facelatch.door.events import Sample
from facelatch.door.rights import OUT_OF_DATE
from facelatch.fleet.subjects import Subjects
from facelatch.store import faces, people
from facelatch.store.fleet import leases, records, replica
from facelatch.store.fleet.replica import Grant, Parcel
from facelatch.store.holders import read_holder


@pytest.fixture
def door(site):
    """The store of a door that has Ana from its hub."""
    site.at("2027-03-01 09:00").ok("people", "add", "Ana")
    with site.store() as store:
        with store.change("test") as change:
            replica.join(change, b"the hub's salt!!")
        store.rows("DELETE FROM fleet_outbox")
        hear(store, grants=[records.read(store, people.require(store, "Ana").id)])
        yield store


def hear(store, grants=(), absent=()):
    replica.take(
        store, Parcel(tuple(Grant(record, 1) for record in grants), dict(absent), None, 0, 0.0), "front"
    )


def test_a_doors_roster_runs_out_without_its_hub(door):
    ana, barred = people.require(door, "Ana").id, []
    for past_s in (-1, 1):
        door.clock.elapsed = leases.offline_s(door) + past_s
        barred.append(read_holder(door, ana).barred)
    assert barred == [None, OUT_OF_DATE]


def test_an_update_from_the_hub_does_not_bring_back_somebody_removed(door):
    ana = people.require(door, "Ana")
    record = records.read(door, ana.id)
    hear(door, absent={ana.id: "removed"})
    hear(door, grants=[record])
    assert people.everyone(door) == []


def test_a_hub_that_knows_nobody_removes_nobody(door):
    ana = people.require(door, "Ana")
    hear(door)
    hear(door, absent={ana.id: "unknown"})
    assert people.everyone(door) == [ana]


def test_each_face_is_sealed_with_a_key_of_its_own_that_the_hub_can_forget(site):
    pytest.importorskip("nats", reason="needs the fleet extra")
    from facelatch.fleet.face_bucket import FaceBucket

    async def keys(store, enrolments):
        jetstream = AsyncMock()
        bucket = FaceBucket(store, Subjects("site"), jetstream, kept_s=3600)
        first = [await bucket.offer(enrolment, missed=False) for enrolment in enrolments]
        bucket.forget(enrolments[:1])
        again = [await bucket.offer(enrolment, missed=False) for enrolment in enrolments]
        assert not [call for call in jetstream.publish.call_args_list if b"portrait" in call.args[1]]
        return [face.key for face in first + again]

    with site.store() as store:
        with store.change("test") as change:
            for name in ("Ana", "Ben"):
                sample = Sample(b"portrait", (0.0,) * 14, "test/1", b"")
                faces.enrol(change, people.add(change, people.Details(name)), [sample], "form")
        ana, ben, ana_again, ben_again = asyncio.run(
            keys(store, [one for (one,) in store.rows("SELECT id FROM consents")])
        )
    assert len({ana, ben, ana_again}) == 3
    assert ben_again == ben
