"""A door's way of asking its hub."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from nats.errors import Error as NatsError

from facelatch.errors import Problem
from facelatch.fleet import connection, messages, parts, sealing
from facelatch.fleet.addresses import Address
from facelatch.fleet.connection import Connection, Unreachable
from facelatch.fleet.sealing import Seal, Unreadable
from facelatch.fleet.subjects import Lane, Subjects
from facelatch.fleet.tickets import Credentials

T = TypeVar("T")
ANSWER_WITHIN_S = {"roster": 6.0, "faces": 30.0}
# Time for a large request to go up a slow line.
SLOWEST_BYTES_PER_S = 30_000
NO_RESPONDERS = "503"


class HubAway(Problem):
    """The server is there, but the hub is not, or cannot answer just now."""


class Refused(Problem):
    """The hub will not deal with this door."""


class HubLine:
    def __init__(self, link: Connection, credentials: Credentials) -> None:
        self.connection, self.nats = link, link.nats
        self.door, self.subjects = credentials.ticket.door, Subjects(credentials.ticket.site)
        self.name, self.seal = credentials.ticket.name, credentials.seal
        self._credentials = credentials

    async def claim(self) -> None:
        claim = messages.Claim(sealing.public_key(self._credentials.private_key))
        await self._exchange("roster", Seal(self._credentials.ticket.secret), claim, messages.Welcome)

    async def ask(self, request: messages.Request, kind: type[T]) -> T:
        lane: Lane = "faces" if isinstance(request, messages.FindFaces) else "roster"
        return await self._exchange(lane, self.seal, request, kind)

    async def say_goodbye(self) -> None:
        with suppress(*connection.NETWORK_ERRORS):
            sealed = self.seal.close(messages.ASK, messages.Goodbye())
            await parts.send(self.nats, self.subjects.ask(self.door, "roster"), sealed, self.nats.new_inbox())

    async def _exchange(self, lane: Lane, seal: Seal, request: object, kind: type[T]) -> T:
        sealed, inbox = seal.close(messages.ASK, request), self.nats.new_inbox()
        answers, joiner, whole = await self.nats.subscribe(inbox), parts.Joiner(), None
        try:
            await parts.send(self.nats, self.subjects.ask(self.door, lane), sealed, inbox)
            while whole is None:
                async with asyncio.timeout(ANSWER_WITHIN_S[lane] + len(sealed) / SLOWEST_BYTES_PER_S):
                    part = await answers.next_msg(None)
                if part.headers and part.headers.get("Status") == NO_RESPONDERS:
                    raise HubAway("the hub is not running, or does not know this door")
                whole = joiner.add(inbox, part.data)
            answer = seal.open(sealing.answering(sealed), whole, messages.Answer)
        except (TimeoutError, Unreadable):
            raise Unreachable("the hub does not answer") from None
        finally:
            with suppress(NatsError):
                await answers.unsubscribe()
        if isinstance(answer, messages.Refusal):
            raise (Refused if answer.final else HubAway)(answer.reason)
        if not isinstance(answer, kind):
            raise Unreachable("the hub does not answer")
        return answer


@asynccontextmanager
async def dialled(addresses: Sequence[Address], credentials: Credentials) -> AsyncIterator[HubLine]:
    ticket = credentials.ticket
    inbox = Subjects(ticket.site).inbox(ticket.door)
    async with connection.connected(addresses, ticket.trust, ticket.login, inbox) as link:
        yield HubLine(link, credentials)
