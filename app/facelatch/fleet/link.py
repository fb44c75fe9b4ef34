"""A door's link to its hub: everything that runs while the door is joined, connected or not."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version

from nats.aio.msg import Msg

from facelatch.errors import Problem
from facelatch.fleet import connection, hub_line, leaving, messages, tasks
from facelatch.fleet.addresses import Address
from facelatch.fleet.connection import Rejected
from facelatch.fleet.face_sync import FaceSync
from facelatch.fleet.hub_line import HubAway, HubLine, Refused
from facelatch.fleet.log_sender import LogSender
from facelatch.fleet.roster_sync import RosterSync
from facelatch.fleet.sealing import Unreadable
from facelatch.fleet.tickets import Credentials
from facelatch.home import Home
from facelatch.store import people
from facelatch.store.database import Store
from facelatch.store.fleet import leases, membership, outbox, replica
from facelatch.store.fleet.doors import Health
from facelatch.store.fleet.membership import HUB
from facelatch.store.fleet.replica import Parcel
from facelatch.store.problems import StoreProblem
from facelatch.terminal import control_client
from facelatch.terminal.requests import DoorStatus, Refresh, Status

LOOK_EVERY_S = 0.2
RETRY_S = 1.0
ASK_TERMINAL_EVERY_S = 5.0
PUT_OFF_FOR_S = 600.0
# A hub that restarts is not worth two rows in every door's log.
FAULT_AFTER_S = 5.0
# Erasing rewrites the database, so a burst of removals shares one pass.
ERASE_AFTER_S = 0.3


class Link:
    """`report` gets what is wrong, or None, as often as it is looked at."""

    def __init__(
        self,
        home: Home,
        store: Store,
        credentials: Credentials,
        addresses: Sequence[Address],
        report: Callable[[str | None], None],
    ) -> None:
        self._home, self._store, self._report = home, store, report
        self._credentials, self._addresses = credentials, addresses
        self._roster, self._faces, self._log = RosterSync(store), FaceSync(store), LogSender(store)
        self._hello_due, self._faces_due, self._log_due = (asyncio.Event() for _ in range(3))
        self._refresh_due, self._dismissed = asyncio.Event(), asyncio.Event()
        self._version = version("facelatch")
        self._terminal: DoorStatus | None = None
        self._changed_at = self._tried_again_at = self._failing_since = store.clock.steady()
        self._behind_since: float | None = store.clock.steady()
        self._nudged = self._said_erasing = False
        self._differed: dict[int, dict[str, int]] | None = None
        self.erase_after_s = ERASE_AFTER_S
        self.failure: Problem | None = None
        # Set whenever nothing is left to send or fetch.
        self.settled = asyncio.Event()

    async def run(self) -> None:
        """For ever, unless the hub removes this door. It then erases the hub's people, and fails."""
        outbox.try_again(self._store)
        await tasks.until_first_ends(
            connection.keep_trying(self._connect, self._fail),
            self._watch_store(),
            self._watch_terminal(),
            self._dismissed.wait(),
        )
        # The hub says it only once.
        while not self._forget_hub():
            await asyncio.sleep(RETRY_S)
        raise Problem("the hub has removed this door")

    def _forget_hub(self) -> bool:
        try:
            leaving.forget_hub(self._home, self._store, HUB, keep_people=False)
        except StoreProblem as failure:
            self._report(str(failure))
            return False
        return True

    async def _connect(self) -> None:
        async with hub_line.dialled(self._addresses, self._credentials) as line:

            async def hear(news: Msg) -> None:
                with suppress(Unreadable):
                    self._hear(line.seal.open(messages.NEWS, news.data, messages.News))

            async def keep_in_step() -> None:
                await line.nats.subscribe(line.subjects.news(line.door), cb=hear)
                await self._keep_roster(line)

            try:
                await line.connection.carry(keep_in_step(), self._keep_faces(line), self._keep_log(line))
            except asyncio.CancelledError:
                await line.say_goodbye()
                with suppress(StoreProblem):
                    leases.end_passback(self._store)
                raise

    def _hear(self, news: messages.News) -> None:
        self._nudged = True
        (self._dismissed if isinstance(news, messages.Dismissal) else self._hello_due).set()

    async def _keep_roster(self, line: HubLine) -> None:
        claimed = False
        while True:
            self._hello_due.clear()
            try:
                if not claimed:
                    await line.claim()
                    claimed = True
                wait_s = await self._make_round(line)
                self.failure = None
            except (HubAway, Refused, StoreProblem) as failure:
                self._fail(failure)
                claimed, wait_s = False, RETRY_S
            await tasks.pause(wait_s, self._hello_due)

    async def _make_round(self, line: HubLine) -> float:
        """Returns how long to wait for the next."""
        try:
            more_to_propose = await self._roster.propose(line)
        except HubAway:
            # A hub that cannot store this door's change may still have a revocation for it.
            await self._catch_up(line, more_to_propose=True)
            raise
        return await self._catch_up(line, more_to_propose=more_to_propose)

    async def _catch_up(self, line: HubLine, *, more_to_propose: bool) -> float:
        store, orders = self._store, replica.orders_digest(self._store)
        self._nudged, health = False, self._health()
        comparison = await self._roster.compare(line, health)
        log_moved = self._log.heard(comparison.log_mark)
        self._log_due.set()
        if not comparison.passback:
            leases.end_passback(store)
        if not comparison.in_step:
            self._fall_behind()
            await self._roster.fetch(line, comparison, self._took)
            self._changed_at = store.clock.steady()
            if replica.orders_digest(store) != orders:
                self._refresh_due.set()
            # Whatever keeps a difference from closing must not keep the hub busy.
            stuck, self._differed = comparison.listings == self._differed, comparison.listings
            return RETRY_S if stuck else 0
        leases.renew_roster(store, comparison.unix)
        self._differed = self._behind_since = None
        if comparison.passback:
            leases.renew_passback(store)
        if more_to_propose or log_moved:
            return 0
        if not (health.events_waiting or health.faces_waiting or health.erasing):
            self.settled.set()
        return RETRY_S if self._log.in_flight else comparison.again_in_s

    def _took(self, parcel: Parcel) -> bool:
        """True to fetch on. Fresher news comes first, so that no revocation waits for a whole roster."""
        self._faces.look_over(parcel)
        self._faces_due.set()
        return not self._nudged

    async def _keep_faces(self, line: HubLine) -> None:
        while True:
            self._faces_due.clear()
            if not self._faces.waiting:
                await self._faces_due.wait()
                continue
            with suppress(HubAway, Refused, StoreProblem):
                if await self._faces.fetch_some(line):
                    if not self._faces.waiting:
                        self._hello_due.set()
                    continue
            await asyncio.sleep(RETRY_S)

    async def _keep_log(self, line: HubLine) -> None:
        while True:
            self._log_due.clear()
            with suppress(StoreProblem):
                if await self._log.send(line):
                    await self._log_due.wait()
                    continue
            await asyncio.sleep(RETRY_S)

    async def _watch_store(self) -> None:
        """Other processes write the log and the outbox. At rest this reads one number, and writes nothing."""
        store, seen, checked_at = self._store, None, float("-inf")
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            steady = store.clock.steady()
            try:
                written = seen != (seen := membership.data_version(store))
                if written:
                    self._log_due.set()
                    if outbox.next_due(store):
                        self._hello_due.set()
                if written or steady - checked_at >= RETRY_S or steady - self._changed_at < RETRY_S:
                    checked_at = steady
                    self._do_chores(steady)
            except StoreProblem as failure:
                self._fail(failure)
                if steady - self._failing_since >= FAULT_AFTER_S:
                    self._report(str(failure))

    def _do_chores(self, steady: float) -> None:
        store = self._store
        if self._said_erasing and steady - self._changed_at >= self.erase_after_s and store.flush_erasures():
            self._hello_due.set()
        if steady - self._tried_again_at >= PUT_OFF_FOR_S:
            self._tried_again_at = steady
            outbox.try_again(store)
        if self._behind_since is not None:
            leases.count_down(store)
        self._report(self._fault(steady))

    async def _watch_terminal(self) -> None:
        """On a thread, and apart from the rounds: a terminal that hangs must hold up no revocation."""
        while True:
            request = Refresh() if self._refresh_due.is_set() else Status()
            self._refresh_due.clear()
            try:
                reply = await asyncio.to_thread(control_client.ask, self._home, request)
                self._terminal = reply.status or self._terminal
            except Problem:
                self._terminal = None
            await tasks.pause(ASK_TERMINAL_EVERY_S, self._refresh_due)

    def _fail(self, failure: Problem) -> None:
        if self.failure is None:
            self._failing_since = self._store.clock.steady()
        self.failure = failure
        self._fall_behind()
        with suppress(StoreProblem):
            leases.end_passback(self._store)

    def _fall_behind(self) -> None:
        self.settled.clear()
        if self._behind_since is None:
            self._behind_since = self._store.clock.steady()

    def _fault(self, steady: float) -> str | None:
        """Few and fixed texts, because each new one is a row in the log."""
        if self._behind_since is not None and steady - self._behind_since >= FAULT_AFTER_S:
            trusted = self._terminal is None or self._terminal.clock_trusted
            if trouble := leases.roster_trouble(self._store, clock_trusted=trusted):
                return f"nobody is admitted: {trouble}"
        if self.failure is None or steady - self._failing_since < FAULT_AFTER_S:
            why = outbox.why_put_off(self._store)
            return why and f"a change made here is waiting: {why}"
        if isinstance(self.failure, Rejected):
            return "the hub refuses this door's login; it may have been removed there"
        if isinstance(self.failure, Refused | StoreProblem):
            return str(self.failure)
        return "the hub is away, so this door goes by its own copy; see `facelatch fleet status`"

    def _health(self) -> Health:
        store, terminal = self._store, self._terminal
        faults = dict(terminal.faults if terminal else {})
        # Of its own faults, the hub can hear only of this one.
        faults["fleet"] = str(self.failure) if isinstance(self.failure, StoreProblem) else ""
        self._said_erasing = bool(store.state("erasure_pending"))
        return Health(
            self._version,
            terminal.clock_trusted if terminal else None,
            tuple(f"{part}: {fault}"[:200] for part, fault in faults.items() if fault)[:20],
            people.count(store),
            self._log.waiting,
            outbox.count(store),
            self._faces.waiting,
            self._said_erasing,
        )
