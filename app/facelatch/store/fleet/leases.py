"""What a door may go on believing without its hub, and for how long.

The roster is good for days, and then nobody enters by it. Anti-passback is good for seconds, and then
everybody does.

The roster ages two ways. Running time always counts, and no clock step changes it. The date adds the time
without power, but only as far as the clock has been trusted.
"""

import msgspec

from facelatch import system_clock
from facelatch.door.rights import OUT_OF_DATE
from facelatch.store import door_memory
from facelatch.store.database import Store
from facelatch.store.fleet.membership import latest

FIRST_OFFLINE_S = 14 * 86400.0
# Renewing is a write to the SD card, so the roster's lease may run this far short.
RENEW_EVERY_S = 3600.0
PASSBACK_S = 20.0
RESTORED = "the roster is from a backup, and the hub has not been heard since"
ALREADY_INSIDE = "anti-passback: already inside"


def bar(store: Store, person: str) -> str | None:
    """Why this door must refuse somebody whom its roster would admit, whatever the clock says now."""
    if trouble := roster_trouble(store, clock_trusted=False):
        return trouble
    inside = store.value("SELECT inside FROM fleet_held WHERE person = ?", person)
    return ALREADY_INSIDE if inside and _passback_left_s(store) else None


def good_until(store: Store) -> float:
    return store.state("fleet_good_until") or 0.0


def roster_trouble(store: Store, *, clock_trusted: bool) -> str | None:
    if store.state("restored") != store.state("fleet_restore_seen"):
        return RESTORED
    return OUT_OF_DATE if roster_left_s(store, clock_trusted=clock_trusted) <= 0 else None


def roster_left_s(store: Store, *, clock_trusted: bool) -> float:
    date = latest(store) if clock_trusted else door_memory.trusted_until(store)
    return min(good_until(store) - date, _running_left_s(store))


def offline_s(store: Store) -> float:
    return store.state("fleet_offline_s") or FIRST_OFFLINE_S


def renew_roster(store: Store, hub_unix: float = 0.0) -> None:
    """The door is in step with its hub. By the later clock, so that setting a slow one right locks nobody out."""
    whole_s = offline_s(store)
    until = max(latest(store), hub_unix) + whole_s
    slipped_s = max(abs(until - good_until(store)), abs(whole_s - _running_left_s(store)))
    if slipped_s >= _slack_s(store) or roster_trouble(store, clock_trusted=True):
        with store.writing():
            store.set_state("fleet_good_until", until)
            store.set_state("fleet_restore_seen", store.state("restored"))
            _note_running_left(store, whole_s)


def count_down(store: Store) -> None:
    """Call it often while the hub is away, so that running time outlasts a restart."""
    noted_s, left_s = _noted_left_s(store), _running_left_s(store)
    if noted_s > 0 and (noted_s - left_s >= _slack_s(store) or not store.state("fleet_counted_at")):
        with store.writing():
            _note_running_left(store, max(left_s, 0))


def renew_passback(store: Store) -> None:
    if _passback_left_s(store) < PASSBACK_S * 0.75 and store.rows(
        "SELECT 1 FROM fleet_held WHERE inside LIMIT 1"
    ):
        store.set_state("fleet_passback_until", store.clock.unix() + PASSBACK_S)


def end_passback(store: Store) -> None:
    if _passback_left_s(store):
        store.set_state("fleet_passback_until", 0)


def start_replay(store: Store) -> None:
    """A replay has no hub, and trusts its own date: the time without a hub counts from then."""
    if store.state("fleet_role") == "door":
        _note_running_left(store, 0)
        renew_roster(store)
        end_passback(store)


def _running_left_s(store: Store) -> float:
    noted_s, steady = _noted_left_s(store), store.clock.steady()
    if not (counted_at := store.state("fleet_counted_at")):
        return noted_s
    boot, then = msgspec.json.decode(counted_at, type=tuple[str, float])
    if boot == system_clock.boot_id() and then <= steady:
        return noted_s - (steady - then)
    # The boot before may have ended just short of its next note.
    return noted_s - _slack_s(store) - steady


def _noted_left_s(store: Store) -> float:
    return store.state("fleet_running_left_s") or 0.0


def _note_running_left(store: Store, left_s: float) -> None:
    counted_at = msgspec.json.encode((system_clock.boot_id(), store.clock.steady()))
    store.set_state("fleet_running_left_s", left_s)
    store.set_state("fleet_counted_at", counted_at.decode())


def _slack_s(store: Store) -> float:
    return min(RENEW_EVERY_S, offline_s(store) / 10)


def _passback_left_s(store: Store) -> float:
    """None is left after a clock step either way."""
    left_s = (store.state("fleet_passback_until") or 0) - store.clock.unix()
    return left_s if 0 < left_s <= PASSBACK_S else 0
