"""One look at a face, for identity and liveness together, and what a visit's looks add up to."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from facelatch_enroll.quality import Quality
from facelatch_models.faces import Box, Face, Floats, Image
from facelatch_models.gallery import Gallery, Match
from facelatch_models.liveness.verdict import MIN_LOOKS, Look

MAX_LOOKS = 12
# The first looks come at once, since most members need no more. Later ones give the face time to improve.
QUICK_LOOKS = 6
QUICK_GAP_S, SLOW_GAP_S = 0.08, 0.18
# Two frames of one visit are far more alike than this share of strangers' are.
SAME_FACE_CHANCE = 0.01
# Sensor noise alone changes a face by more than this many grey levels from frame to frame.
DISTINCT_LEVELS = 0.2
GRID_PX = 4


@dataclass(frozen=True, eq=False)
class Glimpse:
    template: Floats
    nearest: str | None
    liveness: Look


class Evidence:
    def __init__(self) -> None:
        self.glimpses: list[Glimpse] = []
        self.best: tuple[Image, Face, Quality] | None = None
        self._next_at = float("-inf")

    @property
    def complete(self) -> bool:
        return len(self.glimpses) >= MAX_LOOKS

    @property
    def enough(self) -> bool:
        return len(self.glimpses) >= MIN_LOOKS

    @property
    def looks(self) -> list[Look]:
        return [glimpse.liveness for glimpse in self.glimpses]

    def wants_frame(self, now: float) -> bool:
        return not self.complete and now >= self._next_at

    def add(self, glimpse: Glimpse, frame: Image, face: Face, quality: Quality, now: float) -> None:
        self.glimpses.append(glimpse)
        self._next_at = now + (QUICK_GAP_S if len(self.glimpses) < QUICK_LOOKS else SLOW_GAP_S)
        if self.best is None or quality.weight > self.best[2].weight:
            self.best = frame, face, quality

    def match(self, gallery: Gallery) -> Match | None:
        """By the mean score, weighted by quality. A mean, unlike a best frame, does not grow with more tries."""
        templates = np.array([glimpse.template for glimpse in self.glimpses])
        return gallery.match(templates, np.array([look.weight for look in self.looks], np.float32))

    def steadily_names(self, person: str) -> bool:
        return all(glimpse.nearest == person for glimpse in self.glimpses[-MIN_LOOKS:])


class Novelty:
    """Remembers recent frames, so that a frozen or repeated one is never counted twice."""

    def __init__(self) -> None:
        self._grids: deque[Image] = deque(maxlen=MAX_LOOKS)

    def is_new(self, frame: Image, box: Box) -> bool:
        # Only the face is compared: a camera's clock overlay keeps ticking over a frozen picture.
        grid = frame[::GRID_PX, ::GRID_PX, 1].copy()
        left, top, right, bottom = (
            max(round(edge / GRID_PX), 0) for edge in (box.x, box.y, box.x + box.width, box.y + box.height)
        )
        face = np.s_[top:bottom, left:right]
        if not grid[face].size or any(
            seen.shape == grid.shape and cv2.absdiff(seen[face], grid[face]).mean() < DISTINCT_LEVELS
            for seen in self._grids
        ):
            return False
        self._grids.append(grid)
        return True


def same_face(gallery: Gallery, earlier: Floats, later: Floats) -> bool:
    return gallery.score_against(earlier[None], later) >= gallery.calibration.score_at(SAME_FACE_CHANCE)
