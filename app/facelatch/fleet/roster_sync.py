"""A door's rounds with its hub: hand in its own changes, compare rosters, and fetch what differs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from facelatch.fleet import messages, shelves
from facelatch.fleet.hub_line import HubLine
from facelatch.fleet.messages import PEOPLE_PER_FETCH, Comparison
from facelatch.store.database import Store
from facelatch.store.fleet import outbox, records, replica
from facelatch.store.fleet.doors import Health
from facelatch.store.fleet.proposals import Verdict
from facelatch.store.fleet.replica import Parcel
from facelatch.store.fleet.site_log import LATEST_UNIX

# Then the door looks for revocations again, however much it still has to hand in.
PROPOSALS_PER_ROUND = 50


class RosterSync:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Only a link changes the digests, and a home has one link.
        self._shelves = shelves.Shelves(replica.digests(store))

    async def propose(self, line: HubLine) -> bool:
        """True if more are due."""
        store = self._store
        for _ in range(PROPOSALS_PER_ROUND):
            if (due := outbox.next_due(store)) is None:
                return False
            number, proposal = due
            had, has = (record.enrolments if record else () for record in (proposal.before, proposal.after))
            portraits = {new.id: records.portraits(store, new.id) for new in has if new not in had}
            verdict = await line.ask(messages.Propose(proposal, portraits), Verdict)
            with self._changing(filter(None, [proposal.person])):
                replica.take_verdict(store, number, proposal, verdict)
        return True

    async def compare(self, line: HubLine, health: Health) -> Comparison:
        unix = min(max(self._store.clock.unix(), 0.0), LATEST_UNIX)
        hello = messages.Hello(self._shelves.packed(), replica.orders_digest(self._store), health, unix)
        return await line.ask(hello, Comparison)

    async def fetch(self, line: HubLine, comparison: Comparison, took: Callable[[Parcel], bool]) -> None:
        """A parcel at a time, for as long as `took` says so."""
        wanted = self._differing(comparison)
        for start in range(0, len(wanted) or 1, PEOPLE_PER_FETCH):
            people = tuple(wanted[start : start + PEOPLE_PER_FETCH])
            parcel = await line.ask(messages.Fetch(people, replica.orders_digest(self._store)), Parcel)
            with self._changing({*parcel.absent, *(grant.record.id for grant in parcel.grants)}):
                replica.take(self._store, parcel, line.name)
            if not took(parcel):
                return

    def _differing(self, comparison: Comparison) -> list[str]:
        """Those whom the door holds come first: a change to them may be a revocation."""
        changed, new = [], []
        for shelf, listed in comparison.listings.items():
            held = replica.digests_starting(self._store, shelves.prefix_of(shelf))
            changed += [person for person, digest in held.items() if listed.get(person) != digest]
            new += [person for person in listed if person not in held]
        return changed + new

    @contextmanager
    def _changing(self, people: Iterable[str]) -> Iterator[None]:
        among = list(people)
        before = replica.digests(self._store, among)
        yield
        after = replica.digests(self._store, among)
        self._shelves.toggle(before)
        self._shelves.toggle(after)
