"""Reading the feeds that are due. The terminal runs this in a short-lived process."""

from facelatch import config_file
from facelatch.batches import Tally
from facelatch.clocks import SystemClock
from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.hotel import fetching
from facelatch.hotel.bookings import read_listing
from facelatch.hotel.following import follow
from facelatch.store import feeds
from facelatch.store.database import Store
from facelatch.store.feeds import Feed
from facelatch.text import counted
from facelatch_enroll.errors import Unusable


def read_feed(store: Store, config: Config, feed: Feed) -> Tally:
    """A feed that fails changes no stay. The outcome is kept for `status` and the desk."""
    feeds.note_try(store, feed)
    try:
        content = fetching.fetch(feed.address)
        listing = read_listing(content, config, store.clock.unix(), feed.room, feed.date_order)
    except (Problem, Unusable, OSError) as failure:
        cause = f"{feed.address}: {failure.strerror}" if isinstance(failure, OSError) else str(failure)
        feeds.note_outcome(store, feed, read=False, problem=cause)
        return Tally(complaints=[cause])
    tally = follow(store, f"feed {feed.name}", listing, f"feed {feed.name}")
    refused = f"{counted(len(tally.complaints), 'booking')} refused; `facelatch feed sync` says why"
    # Such as the last booking of a calendar being cancelled, which only a person can tell from a fault.
    doubt = next(iter(tally.notes), None) if not listing.bookings else None
    feeds.note_outcome(store, feed, read=True, problem=refused if tally.complaints else doubt)
    return tally


def main() -> None:
    home = Home.of_side_process()
    config = config_file.load(home)
    with Store.open(home.database, SystemClock()) as store:
        for feed in feeds.due(store):
            read_feed(store, config, feed)
        store.flush_erasures()


if __name__ == "__main__":
    main()
