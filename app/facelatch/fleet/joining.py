"""Joining a door to a hub, and bringing it into step once."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from facelatch import config_file
from facelatch.errors import Problem
from facelatch.fleet import addresses, files, hub_line, sealing, tasks, tickets
from facelatch.fleet.addresses import Address
from facelatch.fleet.connection import Rejected, Unreachable
from facelatch.fleet.hub_line import HubAway, Refused
from facelatch.fleet.link import Link
from facelatch.fleet.tickets import Credentials, Login, Ticket
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch.store.fleet import doors, membership, replica

# A hub that has just started, or just been given this door, is ready well within this.
PATIENCE_S = 6.0
# Without a single write, while the hub answers: JetStream is down, most likely.
STUCK_AFTER_S = 20.0


def redirected(ticket: Ticket, hub: str | None, login: Login | None) -> Ticket:
    scheme = addresses.parse_list(ticket.urls)[0].scheme
    urls = ",".join(address.url for address in addresses.parse_list(hub or ticket.urls, scheme))
    return replace(ticket, urls=urls, login=login or ticket.login)


def join(home: Home, store: Store, actor: str, ticket: Ticket) -> Problem | None:
    """Returns why the hub could not be asked. The door has joined all the same, and its link goes on trying."""
    role, held = membership.role(store), tickets.load(home)
    # A home that only tried `fleet serve` may still become a door.
    if role == "hub" and (doors.every(store) or files.is_running(home, "hub")):
        raise Problem("this home is a hub, and its own terminal needs no token; join on the door")
    if role == "door" and held and held.ticket.site != ticket.site:
        raise Problem("this door belongs to another hub; run `facelatch fleet leave` first")
    hub = addresses.parse_list(ticket.urls)
    config_text = config_file.edited_text(home, {"fleet.hub": ticket.urls})
    again = held is not None and held.ticket.door == ticket.door
    credentials = Credentials(ticket, held.private_key if held and again else sealing.new_key())
    # On the disk before the hub hears of it, since a token takes only the first key that it is shown.
    tickets.save(home, credentials)
    try:
        away = asyncio.run(_claim(hub, credentials))
    except Problem:
        tickets.save(home, held)
        raise
    # The link first: a door that takes itself for joined and has none would stop admitting people in the end.
    home.write(home.config, config_text.encode())
    if role != "door":
        with store.change(actor) as change:
            replica.join(change, ticket.pin_salt)
    return away


def sync_once(home: Home, store: Store, hub: str) -> None:
    """Until nothing is left to send or fetch."""
    with files.sole(home, "link"):
        link = Link(home, store, tickets.require(home), addresses.parse_list(hub), lambda _: None)
        asyncio.run(tasks.until_first_ends(link.run(), link.settled.wait(), _give_up(link, store)))


async def _claim(hub: Sequence[Address], credentials: Credentials) -> Problem | None:
    clock = asyncio.get_running_loop().time
    deadline = clock() + PATIENCE_S
    while True:
        try:
            async with hub_line.dialled(hub, credentials) as line:
                await line.connection.carry(line.claim())
        except (Unreachable, HubAway) as failure:
            if clock() < deadline:
                await asyncio.sleep(0.3)
            elif isinstance(failure, Rejected):
                raise Problem(
                    f"{failure}; the token was replaced, or the server has yet to learn of it"
                ) from None
            else:
                return failure
        else:
            return None


async def _give_up(link: Link, store: Store) -> None:
    well_at = moved_at = store.clock.steady()
    written = membership.rows_written(store)
    while True:
        await asyncio.sleep(0.1)
        steady = store.clock.steady()
        if written != (written := membership.rows_written(store)):
            moved_at = steady
        if link.failure is None:
            well_at = steady
        elif isinstance(link.failure, Refused) or steady - well_at > PATIENCE_S:
            raise link.failure
        if steady - moved_at > STUCK_AFTER_S:
            raise Problem("faces or events are not getting through; see whether the hub says why")
