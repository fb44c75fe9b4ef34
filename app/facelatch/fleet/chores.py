"""What a terminal does by the clock, done by a hub, which may have no terminal."""

import subprocess
import sys
from collections.abc import Callable

from facelatch.config import Config
from facelatch.door.clock_trust import ClockTrust
from facelatch.home import Home
from facelatch.store import door_memory, feeds, invitations, retention, settled_time
from facelatch.store.database import Store
from facelatch.store.fleet import intake, presence

SLOW_EVERY_S = 60.0
# Each note is a write to the SD card.
NOTE_TIME_EVERY_S = 3600.0


class Chores:
    """`complain` gets a part's name and what is wrong with it, or None."""

    def __init__(self, home: Home, store: Store, complain: Callable[[str, str | None], None]) -> None:
        self._home, self._store, self._complain = home, store, complain
        self._slow_at = store.clock.steady()
        self._reading_feeds: subprocess.Popen[bytes] | None = None

    def do(self, config: Config) -> None:
        """Call it about once a second."""
        store = self._store
        if store.clock.steady() >= self._slow_at:
            self._slow_at = store.clock.steady() + SLOW_EVERY_S
            presence.forget_before(store, store.clock.unix() - config.fleet.passback_hours * 3600)
            self._keep_time(config)
            self._read_feeds()
        store.flush_erasures()

    def close(self) -> None:
        if self._reading_feeds:
            self._reading_feeds.kill()
            self._reading_feeds.wait()

    def _keep_time(self, config: Config) -> None:
        """Tokens and invitations expire by the last trusted time, and only that erases anything for its age."""
        store, ruling = self._store, door_memory.clock_ruling(self._store)
        trust = ClockTrust(door_memory.clock_is_set(store, config), door_memory.trusted_until(store))
        unix = store.clock.unix()
        self._complain("clock", problem := trust.problem(unix))
        if not problem:
            if unix - trust.latest >= NOTE_TIME_EVERY_S or invitations.any_ran_out(store, trust.latest, unix):
                with store.writing():
                    door_memory.advance_trusted_time(store, unix, ruling)
            retention.erase_due(store, config.privacy, unix)
            intake.forget_old_verdicts(store, settled_time.at(store, unix))

    def _read_feeds(self) -> None:
        """In a process of its own: a booking site may be slow, and doors must not wait for it."""
        busy = self._reading_feeds is not None and self._reading_feeds.poll() is None
        if not busy and feeds.any_due(self._store):
            command = [sys.executable, "-P", "-m", "facelatch.hotel.feeds", self._home.folder]
            self._reading_feeds = subprocess.Popen([*filter(None, command)], stdin=subprocess.DEVNULL)
