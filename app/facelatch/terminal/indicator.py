"""Plays the door's signals on the lights and the buzzer, from the loop and with no thread of its own."""

from facelatch.door.signals import BEAT_S, PATTERNS, Pattern, Signal

DARK = Pattern().at(0)


class Indicator:
    """A signal that is played once takes over from the standing one until it ends."""

    def __init__(self) -> None:
        self._once: tuple[Pattern, float] | None = None
        self._standing: Signal | None = None
        self._standing_since = 0.0

    def play(self, signal: Signal, now: float) -> None:
        self._once = PATTERNS[signal], now

    def stand(self, signal: Signal | None, now: float) -> None:
        if signal != self._standing:
            self._standing, self._standing_since = signal, now

    def levels(self, now: float) -> tuple[dict[str, bool], float | None]:
        """What each output should be, and when that next changes."""
        if self._once:
            pattern, since = self._once
            if (beat := _beat(now, since)) < pattern.beats:
                return pattern.at(beat), since + (beat + 1) * BEAT_S
            self._once = None
        if self._standing is None:
            return DARK, None
        pattern, beat = PATTERNS[self._standing], _beat(now, self._standing_since)
        levels = pattern.at(beat % pattern.beats)
        changes = (
            later
            for later in range(beat, beat + pattern.beats)
            if pattern.at(later % pattern.beats) != levels
        )
        change = next(changes, None)
        return levels, None if change is None else self._standing_since + change * BEAT_S


def _beat(now: float, since: float) -> int:
    # The nudge keeps rounding from putting a beat's own start into the beat before.
    return int((now - since) / BEAT_S + 1e-4)
