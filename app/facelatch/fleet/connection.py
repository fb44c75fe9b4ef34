"""One connection to NATS. It never reconnects by itself: whoever uses it starts afresh, with nothing queued."""

import asyncio
import logging
import random
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from nats.aio.client import Client
from nats.errors import Error as NatsError

from facelatch.errors import Problem
from facelatch.fleet import tasks
from facelatch.fleet.addresses import Address
from facelatch.fleet.tickets import Login, Trust

CONNECT_WITHIN_S = 4
CLOSE_WITHIN_S = 1.0
# A ping waits behind whatever is being sent, and the library hangs up when two go unanswered.
PING_EVERY_S = 30
# OpenSSL's codes for a certificate that is not valid yet, and for one that has expired.
OUT_OF_ITS_DATES = (9, 10)
RETRY_S = (0.2, 2.0)
# What any call on a connection may raise when the network or the server fails.
NETWORK_ERRORS = (NatsError, OSError, TimeoutError)

# Python 3.11 warns of this each time that a server hangs up, for any stream that was upgraded to TLS.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received" not in str(record.msg))


class Unreachable(Problem):
    pass


class Rejected(Unreachable):
    """A server answered, and refused the login."""


class Connection:
    def __init__(self) -> None:
        self.nats = Client()
        self.last_error: Exception | None = None
        self._closed = asyncio.Event()

    async def carry(self, *work: Coroutine[Any, Any, Any]) -> None:
        """Until one of them ends, or the connection does."""
        try:
            await tasks.until_first_ends(self._lost(), *work)
        except NETWORK_ERRORS as error:
            raise Unreachable("the connection failed") from error

    async def open(self, address: Address, trust: Trust, login: Login, inbox: str, ping_every_s: int) -> None:
        secure = address.scheme == "tls"
        try:
            async with asyncio.timeout(CONNECT_WITHIN_S):
                await self.nats.connect(
                    address.url,
                    user=login.user,
                    password=login.password,
                    tls=context_for(trust) if secure or trust.certificates else None,
                    tls_hostname=trust.server_name,
                    inbox_prefix=inbox,
                    allow_reconnect=False,
                    max_reconnect_attempts=1,
                    reconnect_time_wait=0,
                    connect_timeout=CONNECT_WITHIN_S,
                    ping_interval=ping_every_s,
                    error_cb=self._note_error,
                    closed_cb=self._note_closed,
                )
        except (*NETWORK_ERRORS, ValueError) as error:
            raise _explained(address, self.last_error or error) from error

    async def close(self) -> None:
        # On a cut link, TLS would wait half a minute to say goodbye.
        with suppress(*NETWORK_ERRORS):
            async with asyncio.timeout(CLOSE_WITHIN_S):
                await self.nats.close()

    async def _lost(self) -> None:
        # The library skips its callback if the last bytes cannot be flushed.
        while not self.nats.is_closed:
            await tasks.pause(CLOSE_WITHIN_S, self._closed)
        raise Unreachable("the connection failed")

    async def _note_error(self, error: Exception) -> None:
        self.last_error = error

    async def _note_closed(self) -> None:
        self._closed.set()


@asynccontextmanager
async def connected(
    addresses: Sequence[Address], trust: Trust, login: Login, inbox: str, ping_every_s: int = PING_EVERY_S
) -> AsyncIterator[Connection]:
    """To the first that answers. They are tried in any order, which spreads doors over a cluster."""
    failures = []
    for address in random.sample(addresses, len(addresses)):
        connection = Connection()
        try:
            try:
                await connection.open(address, trust, login, inbox, ping_every_s)
            except Unreachable as failure:
                failures.append(failure)
                continue
            yield connection
            return
        finally:
            await connection.close()
    # The same one each time, since a door logs every change of its fault.
    raise min(failures, key=lambda failure: (not isinstance(failure, Rejected), str(failure)))


async def keep_trying(
    attempt: Callable[[], Coroutine[Any, Any, None]], on_failure: Callable[[Unreachable], None]
) -> None:
    """Until an attempt returns. The pauses grow and are uneven, so that doors do not all come back at once."""
    loop, (wait_s, longest_s) = asyncio.get_running_loop(), RETRY_S
    while True:
        began = loop.time()
        try:
            return await attempt()
        except Unreachable as failure:
            on_failure(failure)
        wait_s = RETRY_S[0] if loop.time() - began > 2 * CONNECT_WITHIN_S else min(wait_s * 1.5, longest_s)
        await asyncio.sleep(wait_s * random.uniform(0.5, 1))


def context_for(trust: Trust) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cadata=trust.certificates or None)
    except (ssl.SSLError, ValueError, TypeError):
        raise Problem("the token holds no usable certificate; get another") from None
    # Python 3.13 would refuse an authority that a plain `openssl req -x509` made.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _explained(address: Address, error: Exception) -> Unreachable:
    if "authorization violation" in str(error).lower():
        return Rejected(f"{address} refuses the login")
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in OUT_OF_ITS_DATES:
            return Unreachable(f"{address} shows a certificate that is not valid by this machine's clock")
        return Unreachable(f"{address} shows a certificate that is not the expected one")
    if "secure connection" in str(error):
        return Unreachable(f"{address} does not offer TLS")
    return Unreachable(f"{address} cannot be reached")
