"""One answer for a whole visit, from what the passive network and the scene check said of each frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facelatch_models.liveness.surround import SceneVerdict

Liveness = Literal["live", "doubt", "spoof"]


@dataclass(frozen=True)
class Look:
    """One frame. `passive` is None on a door with no passive network; `weight` is the frame's quality."""

    passive: float | None
    scene: SceneVerdict
    weight: float


def judge_visit(looks: Sequence[Look]) -> Liveness:
    if len(looks) < 3:
        return "doubt"
    passive = float(np.median([1.0 if look.passive is None else look.passive for look in looks]))
    if passive < 0.05:
        return "spoof"
    same = np.mean([look.scene == "same" for look in looks])
    return "live" if passive > 0.5 and same > 0.7 else "doubt"
