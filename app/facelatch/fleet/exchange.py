"""The hub at work on one connection: it answers doors, stores their events, and tells them of changes."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from typing import assert_never

from nats.aio.msg import Msg

from facelatch.errors import Problem
from facelatch.fleet import messages, streams
from facelatch.fleet.connection import NETWORK_ERRORS, Connection
from facelatch.fleet.directory import Directory
from facelatch.fleet.face_bucket import FaceBucket
from facelatch.fleet.hub_keys import HubKeys
from facelatch.fleet.messages import Answer, Comparison, FaceKeys, Request
from facelatch.fleet.roll import Roll
from facelatch.fleet.sealing import Unreadable
from facelatch.fleet.subjects import Subjects
from facelatch.fleet.switchboard import Switchboard
from facelatch.store.database import Store
from facelatch.store.fleet import intake, leases, records, site_log
from facelatch.store.fleet.doors import Door
from facelatch.store.problems import StoreProblem

LOOK_EVERY_S = 0.05
DATABASE_RETRY_S = 1.0
CHECK_STREAMS_EVERY_S = 2.0
PASSBACK_HELLO_S = leases.PASSBACK_S / 4
STREAMS_ANSWER_WITHIN_S = 3.0


class Exchange:
    """`complain` gets a part's name and what is wrong with it, or None, as often as that is looked at."""

    def __init__(
        self,
        store: Store,
        keys: HubKeys,
        directory: Directory,
        roll: Roll,
        link: Connection,
        complain: Callable[[str, str | None], None],
    ) -> None:
        self._store, self._directory, self._roll, self._link = store, directory, roll, link
        self._subjects, self._complain = Subjects(keys.site), complain
        self._jetstream = link.nats.jetstream(timeout=STREAMS_ANSWER_WITHIN_S)
        self._switchboard = Switchboard(store, keys, link.nats, self._answer)
        self._faces = FaceBucket(store, self._subjects, self._jetstream, streams.FACES_KEPT_S / 2)
        self._to_nudge = set(directory.doors)
        self._enforced: set[str] = set()

    async def run(self, replicas: int, doors_changed: Callable[[], None]) -> None:
        await self._link.carry(self._follow_store(doors_changed), self._keep_streams(replicas))

    async def _follow_store(self, doors_changed: Callable[[], None]) -> None:
        served = None
        while True:
            try:
                self._catch_up()
                if served is not (wanted := self._directory.doors):
                    await self._switchboard.connect(wanted)
                    doors_changed()
                    served = wanted
                self._review_zones()
                nudged, self._to_nudge = self._to_nudge, set()
                await self._switchboard.tell(nudged, messages.Nudge())
                self._roll.write()
                self._complain("database", None)
            except StoreProblem as problem:
                self._complain("database", str(problem))
                # Each try holds up every door's answer for as long as it waits for the lock.
                await asyncio.sleep(DATABASE_RETRY_S)
            await asyncio.sleep(LOOK_EVERY_S)

    def _catch_up(self) -> None:
        directory = self._directory
        directory.refresh()
        self._faces.forget(directory.erased)
        self._roll.advance(directory.revision, directory.stirred)
        self._to_nudge |= directory.stirred
        directory.stirred, directory.erased = set(), set()

    def _review_zones(self) -> None:
        """Anti-passback holds only while each way out is reporting, or somebody who left would be kept out."""
        directory, before = self._directory, self._enforced
        self._enforced = {
            zone for zone, exits in directory.exits.items() if all(map(self._roll.is_reporting, exits))
        }
        if changed := before ^ self._enforced:
            self._to_nudge.update(door.id for door in directory.doors.values() if door.enters in changed)

    async def _keep_streams(self, replicas: int) -> None:
        """Rosters and revocations need no stream, and flow whatever happens here."""
        await self._link.nats.subscribe(self._subjects.log_delivery, cb=self._take_batch)
        while True:
            try:
                await streams.ensure(self._jetstream, self._subjects, replicas)
                self._complain("JetStream", None)
            except NETWORK_ERRORS as error:
                cause = getattr(error, "description", None) or "it is off for this account, or has no leader"
                self._complain("JetStream", f"faces and events wait at the doors: {cause}")
            await self._faces.sweep()
            await asyncio.sleep(CHECK_STREAMS_EVERY_S)

    async def _take_batch(self, delivery: Msg) -> None:
        """One that is not stored is acknowledged all the same: its door sends it again, in order."""
        door = self._directory.doors.get(delivery.subject.rpartition(".")[2])
        with suppress(Unreadable, StoreProblem):
            if door and (seal := self._switchboard.seal_of(door.id)):
                batch = seal.open(messages.LOG, delivery.data, site_log.Batch)
                if site_log.take(self._store, door, batch, self._roll.clock_ahead_s(door.id)):
                    self._to_nudge.add(door.id)
        if delivery.reply.startswith("$JS.ACK."):
            await delivery.ack()
        await asyncio.sleep(0)

    async def _answer(self, door_id: str, request: Request) -> Answer:
        match request:
            case messages.Hello():
                return self._compare(self._door(door_id), request)
            case messages.Fetch(people, orders_digest):
                with self._store.reading():
                    return self._directory.parcel(self._door(door_id).id, people, orders_digest)
            case messages.Propose(proposal, portraits):
                return intake.judge(self._store, self._door(door_id), proposal, portraits)
            case messages.FindFaces():
                return await self._find_faces(self._door(door_id), request)
            case messages.Goodbye():
                self._roll.lose(door_id)
                return messages.Welcome()
            case _:
                assert_never(request)

    def _door(self, door_id: str) -> Door:
        """As it is at this moment, so that a removed door is told nothing more."""
        self._catch_up()
        if door := self._directory.doors.get(door_id):
            return door
        raise Problem("the hub has removed this door")

    def _compare(self, door: Door, hello: messages.Hello) -> Comparison:
        directory, roll = self._directory, self._roll
        listings = directory.listings(door.id, hello.shelves)
        in_step = not listings and hello.orders_digest == directory.orders_digest(door.id)
        roll.hear(door.id, hello, in_step=in_step)
        mark = site_log.mark_of(self._store, door.id) or site_log.Mark()
        passback = door.enters in self._enforced
        again_in_s = min(
            roll.hello_every_s, directory.offline_s / 4, PASSBACK_HELLO_S if passback else math.inf
        )
        return Comparison(listings, in_step, mark, passback, again_in_s, self._store.clock.unix())

    async def _find_faces(self, door: Door, request: messages.FindFaces) -> FaceKeys:
        held = [
            enrolment
            for enrolment in request.enrolments
            if (person := records.owner_of(self._store, enrolment)) and self._directory.holds(door.id, person)
        ]
        offers = await asyncio.gather(*(self._faces.offer(one, missed=one in request.missed) for one in held))
        return FaceKeys({enrolment: face for enrolment, face in zip(held, offers, strict=True) if face})
