"""The motion gate: while nothing changes, nothing else runs."""

import cv2
import numpy as np

from facelatch_models.faces import Box, Image
from facelatch_models.windows import to_grey

COLUMNS, ROWS = 40, 30
# Each cell is the mean of this many samples a side, which averages sensor noise away.
SAMPLES = 4
CHANGED_LEVELS = 7
# A near face alone covers about four times as many.
CHANGED_CELLS = 10
# People stand still at doors, and the first look may miss them.
STAY_AWAKE_S = 1.5


class MotionGate:
    def __init__(self) -> None:
        self._reference: Image | None = None
        self._changed = np.ones((ROWS, COLUMNS), np.uint8)
        self._awake_until = float("-inf")

    def is_awake(self, frame: Image, now: float) -> bool:
        sampled = cv2.resize(frame, (COLUMNS * SAMPLES, ROWS * SAMPLES), interpolation=cv2.INTER_NEAREST)
        cells = to_grey(
            np.asarray(cv2.resize(sampled, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), np.uint8)
        )
        # Against the last frame that moved, not the last frame, so that slow movement adds up.
        changed = (
            self._changed if self._reference is None else cv2.absdiff(cells, self._reference) > CHANGED_LEVELS
        )
        if np.count_nonzero(changed) >= CHANGED_CELLS:
            self._changed = (self._changed * (now < self._awake_until) | changed).astype(np.uint8)
            self._reference, self._awake_until = cells, now + STAY_AWAKE_S
        return now < self._awake_until

    def moving(self, frame: Image) -> Box:
        """All that has changed since the gate woke."""
        x, y, width, height = cv2.boundingRect(self._changed)
        across, down = frame.shape[1] / COLUMNS, frame.shape[0] / ROWS
        return Box(x * across, y * down, width * across, height * down)
