"""A door fetching the portraits of the people whom it holds: keys from the hub, pictures from the bucket."""

import asyncio
from collections import OrderedDict
from itertools import islice

from nats.errors import NoRespondersError

from facelatch.fleet import messages
from facelatch.fleet.hub_line import HubLine
from facelatch.fleet.messages import FACES_PER_FETCH, FaceKeys, SealedFace
from facelatch.fleet.sealing import Seal, Unreadable
from facelatch.store.database import Store
from facelatch.store.fleet import records
from facelatch.store.fleet.membership import HUB
from facelatch.store.fleet.records import Portrait
from facelatch.store.fleet.replica import Parcel

GET_WITHIN_S = 10.0
# The hub's answers wait behind the pictures, so a door asks for only as many as its line carries in about this long.
BATCH_S = 1.0


class FaceSync:
    def __init__(self, store: Store) -> None:
        self._store = store
        # A queue, of enrolments. True for one that was not in the bucket last time.
        self._wanted = OrderedDict.fromkeys(records.lacking_portraits(store), False)
        self._batch = 1

    @property
    def waiting(self) -> int:
        return len(self._wanted)

    def look_over(self, parcel: Parcel) -> None:
        """Somebody who has just been enrolled goes to the front of the queue."""
        for person in (grant.record.id for grant in parcel.grants if grant.record.enrolments):
            for enrolment in records.lacking_portraits(self._store, person):
                self._wanted.setdefault(enrolment, False)
                self._wanted.move_to_end(enrolment, last=False)

    async def fetch_some(self, line: HubLine) -> bool:
        """False if none of them came. Those that did not go to the back of the queue."""
        store, wanted = self._store, self._wanted
        # If this batch fails, the next starts small.
        asked, self._batch = tuple(islice(wanted, self._batch)), 1
        keys = await line.ask(messages.FindFaces(asked, tuple(filter(wanted.get, asked))), FaceKeys)
        began = store.clock.steady()
        fetched = await asyncio.gather(
            *(_get(line, face) for face in keys.found.values()), return_exceptions=True
        )
        quick = store.clock.steady() - began < BATCH_S
        self._batch = min(2 * len(asked), FACES_PER_FETCH) if quick else max(len(asked) // 2, 1)
        arrived = {}
        for enrolment, portraits in zip(keys.found, fetched, strict=True):
            if isinstance(portraits, list):
                arrived[enrolment] = portraits
            elif isinstance(portraits, Unreadable | NoRespondersError | TimeoutError):
                wanted[enrolment] = True
            else:
                raise portraits
        if arrived:
            with store.change(HUB) as change:
                for enrolment, portraits in arrived.items():
                    records.add_portraits(change, enrolment, portraits)
        done = {one for one in asked if one in arrived or not records.owner_of(store, one)}
        for enrolment in asked:
            if enrolment in done:
                del wanted[enrolment]
            else:
                wanted.move_to_end(enrolment)
        return bool(done)


async def _get(line: HubLine, face: SealedFace) -> list[Portrait]:
    """An entry that is gone comes back empty, and so unreadable."""
    seal, portraits = Seal(face.key), []
    for entry in face.entries:
        stored = await line.nats.request(line.subjects.get_face(entry), timeout=GET_WITHIN_S)
        portraits.append(seal.open(entry.encode(), stored.data, Portrait))
    return portraits
