"""The hub's ends of its doors' lines. A door is whoever holds its key; the subject only says which to try."""

import asyncio
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from facelatch.errors import Problem
from facelatch.fleet import messages, parts, sealing
from facelatch.fleet.connection import NETWORK_ERRORS
from facelatch.fleet.hub_keys import HubKeys
from facelatch.fleet.messages import Answer, Claim, Refusal, Request
from facelatch.fleet.sealing import Seal, Unreadable
from facelatch.fleet.subjects import LANES, Subjects
from facelatch.store.database import Store
from facelatch.store.fleet import doors
from facelatch.store.fleet.doors import Door
from facelatch.store.problems import StoreProblem

# Each door has a queue of its own, so one that floods the hub loses only its own requests.
MAX_QUEUED = 2 * parts.MAX_BYTES // parts.PART_BYTES


class Switchboard:
    def __init__(
        self, store: Store, keys: HubKeys, nats: Client, answer: Callable[[str, Request], Awaitable[Answer]]
    ) -> None:
        self._store, self._keys, self._nats, self._answer = store, keys, nats, answer
        self._subjects = Subjects(keys.site)
        self._lines: dict[str, list[Subscription]] = {}
        self._seals: dict[str, Seal] = {}

    async def connect(self, wanted: Mapping[str, Door]) -> None:
        """Serve just these doors, and tell any other that it is out."""
        gone, new = self._lines.keys() - wanted.keys(), wanted.keys() - self._lines.keys()
        await self.tell(gone, messages.Dismissal())
        for door in gone:
            self._seals.pop(door, None)
            for line in self._lines.pop(door):
                await line.unsubscribe()
        for door in new:
            self._lines[door] = [
                await self._nats.subscribe(
                    self._subjects.ask(door, lane),
                    cb=partial(self._serve, wanted[door], parts.Joiner()),
                    pending_msgs_limit=MAX_QUEUED,
                    pending_bytes_limit=2 * parts.MAX_BYTES,
                )
                for lane in LANES
            ]
        if gone or new:
            await self._nats.flush()

    async def tell(self, door_ids: Iterable[str], news: messages.News) -> None:
        for door in door_ids:
            if seal := self.seal_of(door):
                await self._nats.publish(self._subjects.news(door), seal.close(messages.NEWS, news))

    def seal_of(self, door: str) -> Seal | None:
        """None until the door has used its token."""
        if door not in self._seals and (key := doors.public_key(self._store, door)):
            self._seals[door] = self._keys.seal_for(door, key)
        return self._seals.get(door)

    async def _serve(self, door: Door, joiner: parts.Joiner, part: Msg) -> None:
        # A door chooses where its answer goes, and must not aim the hub at anything but its own inbox.
        if not part.reply.startswith(f"{self._subjects.inbox(door.id)}."):
            return
        if (sealed := joiner.add(part.reply, part.data)) is None:
            return
        with suppress(Unreadable, StoreProblem, *NETWORK_ERRORS):
            seal, request = self._open(door.id, sealed)
            answer = seal.close(sealing.answering(sealed), await self._outcome(door, request))
            await parts.send(self._nats, part.reply, answer)
        # A queue that is never empty would otherwise keep every other door waiting.
        await asyncio.sleep(0)

    def _open(self, door: str, sealed: bytes) -> tuple[Seal, Request | Claim]:
        if seal := self.seal_of(door):
            with suppress(Unreadable):
                return seal, seal.open(messages.ASK, sealed, Request)
        seal = Seal(self._keys.token_secret(door))
        return seal, seal.open(messages.ASK, sealed, Claim)

    async def _outcome(self, door: Door, request: Request | Claim) -> Answer:
        try:
            return (
                self._welcome(door, request)
                if isinstance(request, Claim)
                else await self._answer(door.id, request)
            )
        except StoreProblem:
            return Refusal("the hub cannot use its database just now")
        except Problem as problem:
            return Refusal(str(problem), final=True)
        # Whatever one door's message may cause, the others must still be served.
        except Exception:
            traceback.print_exc(file=sys.stderr)
            return Refusal("the hub failed on this door's request")

    def _welcome(self, door: Door, claim: Claim) -> Answer:
        if claim.protocol != messages.PROTOCOL:
            raise Problem("this door and its hub are too far apart in version; upgrade the older one")
        try:
            self._keys.seal_for(door.id, claim.public_key)
        except ValueError:
            raise Problem("this door's key is not a usable one") from None
        doors.claim(self._store, door, claim.public_key)
        return messages.Welcome()
