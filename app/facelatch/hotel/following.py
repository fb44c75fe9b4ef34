"""Keeping stays in step with a source of bookings, without undoing what the desk has done.

Only what the source has changed since it was last read is applied.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from facelatch.batches import Tally, in_turns
from facelatch.hotel.bookings import Booking, Listing
from facelatch.store import bookings, people, stays
from facelatch.store.bookings import Seen
from facelatch.store.database import Change, Store
from facelatch.store.stays import Stay


def follow(
    store: Store,
    actor: str,
    listing: Listing,
    source: str,
    *,
    complete: bool = True,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Tally:
    """With `complete`, a booking that this source listed before and lists no longer counts as cancelled."""
    follower = _Follower(store, source)
    for where, why, _ in listing.unread:
        follower.tally.refuse(where, why)
    by_key: dict[str, list[Booking]] = defaultdict(list)
    for booking in listing.bookings:
        by_key[booking.key].append(booking)

    def take(change: Change, same: list[Booking]) -> None:
        for booking, seen in follower.paired(same):
            follower.tally.attempt(store, booking.where, partial(follower.take, change, booking, seen))
        on_progress(len(same))

    in_turns(store, actor, by_key.values(), take)
    spared = {follower.digest(unread.key) for unread in listing.unread if unread.key}
    missing = [seen for seen in follower.unlisted() if seen.reference not in spared] if complete else []
    # An empty list is more often a fault than an empty house.
    if listing.bookings and all(unread.key for unread in listing.unread):
        in_turns(store, actor, missing, partial(follower.drop, keep_if_begun=not listing.is_calendar))
    elif kept := [stay.label for seen in missing if (stay := stays.get(store, seen.stay)) and stay.is_open]:
        cause = "a line cannot be read" if listing.unread else "the list is empty"
        follower.tally.notes.append(f"Not listed, but kept because {cause}: {', '.join(kept[:20])}")
    return follower.tally


class _Follower:
    def __init__(self, store: Store, source: str) -> None:
        self.tally, self.digest = Tally(), lru_cache(4096)(bookings.digester(store))
        self._store, self._source = store, self.digest(source)
        self._listed: set[int | None] = set()
        self._closed = bookings.Closed(store)

    def paired(self, same: list[Booking]) -> list[tuple[Booking, Seen | None]]:
        """Bookings that share a key, as the rooms of a group do, each with its best match among the known."""
        reference = self.digest(same[0].key)
        known = bookings.with_reference(self._store, reference) + self._closed.under(reference)
        chosen = self._unchanged(same, known) if len(known) > 1 else {}
        left = [seen for seen in known if seen.id not in self._listed]
        pairs = [
            (self._likeness(booking, seen), at, seen)
            for at, booking in enumerate(same)
            if at not in chosen
            for seen in left
        ]
        for likeness, at, seen in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness and at not in chosen and seen.id not in self._listed:
                chosen[at] = seen
                self._listed.add(seen.id)
        return [(booking, chosen.get(at)) for at, booking in enumerate(same)]

    def unlisted(self) -> Iterator[Seen]:
        unfinished = bookings.unfinished(self._store, self._source, self._store.clock.unix())
        return (seen for seen in unfinished if seen.id not in self._listed)

    def take(self, change: Change, booking: Booking, seen: Seen | None) -> str:
        if seen is None:
            return self._add(change, booking)
        stay = stays.get(self._store, seen.stay)
        if stay is None or stay.state == "checked out":
            return "closed at the desk"
        if booking.cancelled:
            return "cancelled" if _cancel(change, stay) else "unchanged"
        amended = stays.amend(change, stay, "stay_changed", **_changes(stay, seen, booking))
        party = self._follow_party(change, amended, seen, booking)
        dated = replace(seen, room=booking.room, arrives=booking.arrives, leaves=booking.leaves)
        if (now_seen := replace(dated, source=self._source, party=party)) != seen:
            bookings.put(self._store, now_seen)
        return "changed" if amended != stay or party != seen.party else "unchanged"

    def drop(self, change: Change, seen: Seen, *, keep_if_begun: bool) -> None:
        """Many sources stop listing a stay once it has begun, so that alone turns nobody out."""
        stay = stays.get(self._store, seen.stay)
        if stay is None or not stay.is_open:
            return
        begun = stay.arrives <= change.at
        if begun and (keep_if_begun or stays.anybody_came(self._store, stay)):
            self.tally.notes.append(
                f"{stay.label}, {stay.place}, has begun and is no longer listed; it was kept"
            )
        else:
            self.tally.outcomes["cancelled"] += _cancel(change, stay)

    def _add(self, change: Change, booking: Booking) -> str:
        if booking.cancelled or booking.leaves <= change.at:
            return "past or cancelled"
        if not (names := [name for name in booking.names if not self._was_removed(booking, name)]):
            return "closed at the desk"
        stay = stays.add(change, booking.room, booking.arrives, booking.leaves, names)
        party = {self.digest(guest.name): guest.id for guest in stay.guests}
        dates = (booking.room, booking.arrives, booking.leaves)
        seen = Seen(None, self.digest(booking.key), self._source, stay.number, *dates, party)
        self._listed.add(bookings.put(self._store, seen))
        return "added"

    def _follow_party(self, change: Change, stay: Stay, seen: Seen, booking: Booking) -> dict[str, str]:
        """A name that was seen before is never added again, so a guest whom the desk removed stays removed."""
        booked, party = {self.digest(name): name for name in booking.names}, dict(seen.party)
        for digest, name in booked.items():
            if digest not in party and not self._was_removed(booking, name):
                stay = stays.add_guest(change, stay, name)
                party[digest] = stay.guests[-1].id
        dropped = {party[digest]: digest for digest in party if digest not in booked}
        staying = [guest for guest in stay.guests if guest.id not in dropped]
        for guest in stay.guests:
            if guest.id in dropped:
                # A corrected name must not stop the PIN that was sent ahead. A face never changes hands.
                if staying and (booking.room, booking.arrives) == (seen.room, seen.arrives):
                    stays.hand_pin_over(change, guest.id, staying[0].id)
                people.remove(change, people.require_id(self._store, guest.id))
                del party[dropped[guest.id]]
        return party

    def _was_removed(self, booking: Booking, name: str) -> bool:
        """Before a restore, which lost the party that would tell."""
        removals = self._closed.under(self.digest(booking.key), self.digest(name))
        return any(booking.reference or _overlaps(booking, removal) for removal in removals)

    def _unchanged(self, same: list[Booking], known: list[Seen]) -> dict[int, Seen]:
        """Most of a large group, which then need not be compared with every other."""
        as_before = {
            (seen.room, seen.arrives, seen.leaves, guest): seen for seen in known for guest in seen.party
        }
        chosen = {}
        for at, booking in enumerate(same):
            seen = as_before.get(
                (booking.room, booking.arrives, booking.leaves, self.digest(booking.names[0]))
            )
            if seen and seen.id not in self._listed:
                chosen[at] = seen
                self._listed.add(seen.id)
        return chosen

    def _likeness(self, booking: Booking, seen: Seen) -> int:
        """Zero for another booking: some sources use a reference again, and a guest may come back."""
        overlaps = _overlaps(booking, seen)
        same_guest = any(self.digest(name) in seen.party for name in booking.names)
        undated_cancellation = booking.cancelled and not booking.leaves
        same = (overlaps or same_guest or undated_cancellation) if booking.reference else overlaps
        same_dates = (booking.arrives, booking.leaves) == (seen.arrives, seen.leaves)
        return same * (1 + 8 * same_guest + 4 * overlaps + 2 * (booking.room == seen.room) + same_dates)


def _overlaps(booking: Booking, seen: Seen) -> bool:
    return booking.arrives < seen.leaves and seen.arrives < booking.leaves


def _changes(stay: Stay, seen: Seen, booking: Booking) -> dict[str, Any]:
    changes: dict[str, Any] = {"state": "booked"} if stay.state == "cancelled" else {}
    if booking.room != seen.room:
        changes["room"] = booking.room
    if not _overlaps(booking, seen):
        # Other dates altogether: what the desk did to the old ones has no bearing on them.
        return changes | {"arrives": booking.arrives, "leaves": booking.leaves, "extended": False}
    if booking.arrives != seen.arrives and stay.state != "checked in":
        changes["arrives"] = booking.arrives
    if booking.leaves != seen.leaves:
        changes["leaves"] = max(booking.leaves, stay.leaves) if stay.extended else booking.leaves
    return changes


def _cancel(change: Change, stay: Stay) -> bool:
    """The guests and their PIN are kept for a day, so a source that drops a booking by mistake loses nothing."""
    return stays.amend(change, stay, "stay_cancelled", state="cancelled") != stay
