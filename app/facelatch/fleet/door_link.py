"""The process that a joined terminal keeps beside itself: `python -m facelatch.fleet.door_link [HOME]`."""

import asyncio
import sys

from facelatch import config_file
from facelatch.clocks import SystemClock
from facelatch.errors import Problem
from facelatch.fleet import addresses, files, leaving, tasks, tickets
from facelatch.fleet.link import Dismissed, Link
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch.store.fleet import membership
from facelatch.store.fleet.membership import HUB
from facelatch.terminal import side

BUSY_WAIT_S = 2.0


async def keep_linked(home: Home) -> None:
    hub = addresses.parse_list(config_file.load(home).fleet.hub)
    with files.sole(home, "link"), Store.open(home.database, SystemClock(), BUSY_WAIT_S) as store:
        if membership.role(store) != "door":
            raise Problem(
                "this door was removed, or never joined; run `facelatch fleet join` or `fleet leave`"
            )
        link = Link(home, store, tickets.require(home), hub, side.report)
        try:
            await tasks.until_first_ends(link.run(), tasks.signalled())
        except Dismissed:
            leaving.forget_hub(home, store, HUB, keep_people=False)
            raise


def main() -> None:
    try:
        asyncio.run(keep_linked(side.home()))
    except Problem as problem:
        side.report(str(problem))
        sys.exit(1)


if __name__ == "__main__":
    main()
