"""The two times that the terminal needs, from the system or from a scenario."""

import time
from dataclasses import dataclass
from typing import Protocol


class Clock(Protocol):
    def steady(self) -> float:
        """Monotonic seconds, the same in every process."""

    def unix(self) -> float:
        """Wall-clock seconds since 1970, which may step either way."""


class SystemClock:
    def steady(self) -> float:
        return time.monotonic()

    def unix(self) -> float:
        return time.time()


@dataclass
class VirtualClock:
    """Stands still until it is moved. `origin` is the wall time at which `elapsed` was zero."""

    origin: float
    elapsed: float = 0.0

    def steady(self) -> float:
        return self.elapsed

    def unix(self) -> float:
        return self.origin + self.elapsed
