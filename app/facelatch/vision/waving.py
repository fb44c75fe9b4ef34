"""A picture that is waved about never pauses, so it opens nothing. It should still reach the log."""

from facelatch.vision.evidence import MAX_LOOKS
from facelatch.vision.liveness import LivenessCheck
from facelatch_models.faces import Box, Image
from facelatch_models.liveness.verdict import Look, judge_visit

EVERY_S = 0.08
GONE_AFTER_S = 1.0
# More than a visit needs, because movement blurs real faces too.
FEWEST_LOOKS = 5


class WavingWatch:
    """Follows near faces that keep moving, across broken tracks, until the view has been clear for a moment."""

    def __init__(self, liveness: LivenessCheck) -> None:
        self._liveness = liveness
        self._looks: list[Look] = []
        self._seen_at = self._next_at = float("-inf")
        self._settled = False

    def see_moving(self, frame: Image, box: Box, now: float) -> None:
        self._seen_at = now
        passive = self._liveness.passive
        if passive and not self._settled and now >= self._next_at:
            self._next_at = now + EVERY_S
            self._looks.append(Look(passive.live_probability(frame, box), "unsure", 1.0))

    def see_judged(self, now: float) -> None:
        """The face paused after all, and the door is deciding on it."""
        self._seen_at, self._settled = now, True
        self._looks.clear()

    @property
    def is_watching(self) -> bool:
        return bool(self._looks)

    def saw_a_picture(self, now: float) -> bool:
        """True once for each showing."""
        gone = now - self._seen_at > GONE_AFTER_S
        if not gone and len(self._looks) < MAX_LOOKS:
            return False
        looks, self._looks, self._settled = self._looks, [], not gone
        return len(looks) >= FEWEST_LOOKS and judge_visit(looks) == "spoof"
