"""One answer for a whole visit, from what the passive network and the scene check said of each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from facelatch_models.liveness.passive import LIVE_ABOVE, PICTURE_BELOW
from facelatch_models.liveness.surround import SceneVerdict

Liveness = Literal["live", "doubt", "spoof"]

# The door asks again after every look, so the majority is of all looks so far: a lucky run late in a
# visit counts for little, and no single look decides.
MIN_LOOKS = 3
MAJORITY = 2 / 3


@dataclass(frozen=True)
class Look:
    """One frame. `passive` is None on a door with no passive network; `weight` is the frame's quality."""

    passive: float | None
    scene: SceneVerdict
    weight: float

    @property
    def live(self) -> bool:
        return self.scene == "same" and (self.passive is None or self.passive > LIVE_ABOVE)

    @property
    def picture(self) -> bool:
        return self.passive is not None and self.passive < PICTURE_BELOW


def judge_visit(looks: Sequence[Look]) -> Liveness:
    """Opening needs both layers on the same frames. Only the network accuses: scenes change innocently."""
    if _most(looks, lambda look: look.live):
        return "live"
    if _most(looks, lambda look: look.picture):
        return "spoof"
    return "doubt"


def _most(looks: Sequence[Look], holds: Callable[[Look], bool]) -> bool:
    weights = [look.weight for look in looks if holds(look)]
    return len(weights) >= MIN_LOOKS and sum(weights) > MAJORITY * sum(look.weight for look in looks)
