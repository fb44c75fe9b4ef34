"""Whether the wall clock may decide rights, on a board that has no clock of its own."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from facelatch.door.rights import Now

# A smaller step back is an ordinary correction. Rights ignore it: for them, time never runs backwards.
CORRECTION_S = 120.0


@dataclass(frozen=True)
class ClockTrust:
    """`is_set`: the network or an administrator set the clock since boot. `latest`: the last trusted time."""

    is_set: bool = False
    latest: float = 0.0

    def problem(self, unix: float) -> str | None:
        if not self.is_set:
            return (
                "not set since boot, so timed rights are paused; connect it, or run `facelatch clock trust`"
            )
        if unix < self.latest - CORRECTION_S:
            return "went back, so timed rights are paused; if it is right now, run `facelatch clock trust`"
        return None

    def read(self, steady: float, unix: float) -> tuple[Self, Now]:
        trusted = self.problem(unix) is None
        after = replace(self, latest=unix) if trusted and unix > self.latest else self
        return after, Now(steady, datetime.fromtimestamp(max(unix, self.latest), UTC), trusted)
