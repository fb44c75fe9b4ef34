"""What the door itself keeps across restarts: the last trusted time, failed tries and the empty scene."""

import msgspec

from facelatch import system_clock
from facelatch.config import Config
from facelatch.door.events import Failure
from facelatch.store import rules, settled_time
from facelatch.store.database import Change, Store


def trusted_until(store: Store) -> float:
    return store.state("trusted_until") or 0.0


def clock_ruling(store: Store) -> int:
    return store.state("clock_ruling") or 0


def clock_set_during(store: Store, boot_id: str) -> bool:
    return store.state("clock_set_in_boot") == boot_id


def clock_is_set(store: Store, config: Config) -> bool:
    """For a program that runs beside the door. The door itself keeps this in its `Timekeeper`."""
    by_hand = clock_set_during(store, system_clock.boot_id())
    return not config.clock_needs_setting or by_hand or system_clock.is_synchronised()


def advance_trusted_time(store: Store, unix: float, ruling: int) -> None:
    """Ignored if an administrator has ruled on the clock since the door last looked."""
    if ruling == clock_ruling(store) and unix > trusted_until(store):
        settled_time.advance(store, unix)
        store.set_state("trusted_until", unix)


def reset_trusted_time(store: Store) -> None:
    store.set_state("trusted_until", store.clock.unix())
    settled_time.reset(store)


def trust_clock(change: Change, boot_id: str) -> None:
    """The administrator's word that the clock is right. It holds until the next boot."""
    if change.at < trusted_until(change.store) and change.store.state("hold_open_until"):
        # Its end was reckoned by a clock that ran ahead, and may now lie months away.
        rules.set_hold_open(change, None)
    reset_trusted_time(change.store)
    change.store.set_state("clock_ruling", change.revision)
    change.store.set_state("clock_set_in_boot", boot_id)
    change.audit("clock_trusted")


def save_failures(store: Store, failures: tuple[Failure, ...]) -> None:
    """As seconds left, so that neither a clock step nor a power cut runs them out."""
    store.set_state("failures", msgspec.json.encode(_shifted(failures, -store.clock.steady())).decode())


def failures(store: Store) -> tuple[Failure, ...]:
    saved = msgspec.json.decode(store.state("failures") or "[]", type=tuple[Failure, ...])
    return _shifted(saved, store.clock.steady())


def scene(store: Store) -> bytes | None:
    return store.state("scene")


def save_scene(store: Store, arrays: bytes) -> None:
    store.set_state("scene", arrays)


def _shifted(saved: tuple[Failure, ...], seconds: float) -> tuple[Failure, ...]:
    return tuple(msgspec.structs.replace(failure, until=failure.until + seconds) for failure in saved)
