"""The scene check: is it the door's own scene that lies beside this head, or a picture's background?"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from facelatch_models.faces import Box
from facelatch_models.liveness.motion import drifts, sways
from facelatch_models.liveness.picture_edge import beyond_straight_edges
from facelatch_models.liveness.view import CELL_X, CELL_Y, Cells, View

SceneVerdict = Literal["same", "unsure", "foreign"]

# Places are counted from the middle of the face: across in face widths, down in face heights.
EARS = 0.7
LOOSE_HAIR = 0.85
# Further out, or higher than the crown, the true scene shows around a picture too.
REACH = 1.8
CROWN = -0.8
CHIN = 0.6
SHOULDERS = 0.9

# Unrelated rooms agree in a cell or two by chance. The share is low because others may stand behind.
MIN_CELLS = 4
MIN_SHARE = 1 / 8
MARGIN_CELLS = 10


def judge_surround(view: View, face: Box, scenes: Sequence[View], earlier: Sequence[View]) -> SceneVerdict:
    """`face` is in the view's pixels, and `earlier` holds views from the last moments, if there are any."""
    scene, familiar = max(((scene, view.shows(scene)) for scene in scenes), key=lambda pair: pair[1].sum())
    across = (CELL_X - face.centre[0]) / face.width
    down = (CELL_Y - face.centre[1]) / face.height
    aside = np.abs(across)
    halves = (across < 0, across > 0)
    beside = (aside > EARS) & (aside < REACH) & (down > CROWN) & (down < SHOULDERS)
    expected = scene.detailed & beside
    cut_off = familiar & beyond_straight_edges(view, face, familiar)
    seen = familiar & beside & ~cut_off
    novel = ~familiar & beside & (aside > LOOSE_HAIR) & (down < CHIN)

    def is_framed(half: Cells) -> bool:
        """The scene is hidden up to a straight edge, and resumes behind it."""
        return bool((seen & half).sum() < MIN_CELLS and (cut_off & half).sum() >= MARGIN_CELLS)

    def shows_scene(half: Cells) -> bool:
        if (seen & half).sum() < max(MIN_CELLS, MIN_SHARE * (expected & half).sum()):
            return False
        # Even a picture of this very scene gives itself away by moving.
        return not any(drifts(view, old, seen & half) or sways(view, old, novel & half) for old in earlier)

    # A head stands on a body. Under a picture of one, the scene shows through.
    bodiless = (familiar & (aside < EARS) & (down > CHIN)).sum() >= MIN_CELLS
    if bodiless or any(map(is_framed, halves)):
        return "foreign"
    # One side is enough: a picture hides both, and a companion hides one.
    if any(map(shows_scene, halves)):
        return "same"
    return "foreign" if any((expected & half).sum() >= MIN_CELLS for half in halves) else "unsure"
