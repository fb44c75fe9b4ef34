"""The process that a joined terminal keeps beside itself: `python -m facelatch.fleet.door_link [HOME]`."""

import asyncio
import sys
from contextlib import suppress

from facelatch import config_file
from facelatch.clocks import SystemClock
from facelatch.errors import Problem
from facelatch.fleet import addresses, files, tasks, tickets
from facelatch.fleet.link import Link
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch.store.fleet import leases, membership
from facelatch.store.problems import StoreProblem
from facelatch.terminal import side

BUSY_WAIT_S = 2.0


async def keep_linked(home: Home) -> None:
    with files.sole(home, "link"), Store.open(home.database, SystemClock(), BUSY_WAIT_S) as store:
        if membership.role(store) != "door":
            raise Problem(
                "this door was removed, or never joined; run `facelatch fleet join` or `fleet leave`"
            )
        # First, since a link that cannot start is the same as a hub that is away.
        with suppress(StoreProblem):
            leases.count_down(store)
        hub = addresses.parse_list(config_file.load(home).fleet.hub)
        link = Link(home, store, tickets.require(home), hub, side.report)
        await tasks.until_first_ends(link.run(), tasks.signalled())


def main() -> None:
    try:
        asyncio.run(keep_linked(Home.of_side_process()))
    except Problem as problem:
        side.report(str(problem))
        sys.exit(1)


if __name__ == "__main__":
    main()
