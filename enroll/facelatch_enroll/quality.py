"""How good a face is to go by: its size, pose, light and sharpness."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facelatch_models.align.five_point import STANDARD_LANDMARKS, similarity
from facelatch_models.faces import Box, Face, Image
from facelatch_models.windows import cut_square, to_grey

MIN_WIDTH_PX = 48
# In eye distances by which the nose is off the face's middle: about 45 and 35 degrees.
MAX_TURN = 0.55
FACING_TURN = 0.4
# Light is judged by the brightest and darkest parts, not the mean, which would count skin tone as darkness.
MIN_HIGHLIGHT = 24
MAX_SHADOW = 235
MIN_SHARPNESS = 0.05
PATCH_PX = 48
# A second face this wide, against the first, could be the one that is meant.
RIVAL_WIDTH_SHARE = 0.6


@dataclass(frozen=True)
class Quality:
    width_px: float
    turn: float
    shadow: float
    highlight: float
    sharpness: float

    @classmethod
    def of(cls, image: Image, face: Face) -> Self:
        matrix = similarity(face.landmarks, STANDARD_LANDMARKS)
        left_eye, right_eye, nose, *mouth = (face.landmarks @ matrix[:, :2].T)[:, 0]
        middle = (left_eye + right_eye + sum(mouth)) / 4
        side = face.box.width * 0.8
        centre_x, centre_y = face.landmarks.mean(axis=0).tolist()
        patch = to_grey(cut_square(image, Box.around((centre_x, centre_y), side, side), PATCH_PX)[0])
        ordered = np.sort(patch, axis=None)
        shadow, highlight = float(ordered[ordered.size // 50]), float(ordered[-ordered.size // 50])
        edges = float(cv2.Laplacian(patch, cv2.CV_32F).std())
        turn = float(abs(nose - middle) / max(right_eye - left_eye, 1))
        return cls(face.box.width, turn, shadow, highlight, edges / max(highlight - shadow, 1))

    @property
    def facing(self) -> bool:
        return self.turn <= FACING_TURN

    @property
    def weight(self) -> float:
        """How much this frame counts among the others of a visit, above 0 and up to 1."""
        parts = (
            self.width_px / 112,
            1 - self.turn**2 / (2 * MAX_TURN**2),
            (self.highlight - self.shadow) / 60,
            self.sharpness / (3 * MIN_SHARPNESS),
        )
        return float(np.prod(np.clip(parts, 0.2, 1)))

    @property
    def flaw(self) -> str | None:
        """Why this face should not be enrolled, and what to do."""
        if self.width_px < MIN_WIDTH_PX:
            return f"the face is only {self.width_px:.0f} pixels wide; come closer, or use a larger photo"
        if self.highlight < MIN_HIGHLIGHT:
            return "the face is too dark; add light from the front"
        if self.shadow > MAX_SHADOW:
            return "the face is washed out; use less light"
        if self.turn > MAX_TURN:
            return "the face is turned away; look straight at the camera"
        if self.sharpness < MIN_SHARPNESS:
            return "the face is blurred; hold still, and check the focus"
        return None


def has_rival(face: Face, others: list[Face]) -> bool:
    return any(other.box.width >= RIVAL_WIDTH_SHARE * face.box.width for other in others)
