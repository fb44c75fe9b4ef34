"""The scene check: is the door's own scene, and nothing else, what lies around this head?"""

from typing import Literal

import numpy as np

from facelatch_models.faces import Box
from facelatch_models.liveness.view import CELL_X, CELL_Y, View

SceneVerdict = Literal["same", "unsure", "foreign"]

MIN_CELLS = 5


def judge_surround(view: View, scene: View, face: Box) -> SceneVerdict:
    across = np.abs(CELL_X - face.centre[0]) / face.width
    down = (CELL_Y - face.centre[1]) / face.height
    near = ((across > 0.7) | (down < -0.9)) & (across < 2) & (down < 0.6)
    expected, seen = (near & scene.detailed).sum(), (near & view.shows(scene)).sum()
    if expected < MIN_CELLS:
        return "unsure"
    return "same" if seen >= max(MIN_CELLS, expected / 6) else "foreign"
