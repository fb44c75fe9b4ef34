"""Five landmarks by cascaded regression: the supervised descent method (Xiong and De la Torre) on HOG."""

import cv2
import numpy as np

from facelatch_models.align.grey import GreyAligner, carry, carry_back
from facelatch_models.describe.hog import Hog
from facelatch_models.faces import Box, Face, Floats, Image
from facelatch_models.fitted import load_fitted

# The picture is cut and evened out once, with room to move; every step then looks into this view.
VIEW = GreyAligner((128, 128), eye_gap_px=28, light_radius_px=6)


class Step:
    """One look at the face, straightened by the landmarks known so far."""

    def __init__(self, side_px: int, eye_gap_px: float, cell_px: int) -> None:
        self.window = GreyAligner((side_px, side_px), eye_gap_px, centre_height=0.52)
        self.hog = Hog(self.window.size, cell_px, bins=10, signed=True)

    def look(self, view: Image, landmarks: Floats) -> tuple[Floats, Floats]:
        """The features, which end in a constant 1, and the matrix from the view to the window."""
        matrix = self.window.matrix(landmarks)
        window = cv2.warpAffine(view, matrix, self.window.size, borderMode=cv2.BORDER_REPLICATE)
        return np.append(self.hog.describe(np.asarray(window, np.uint8)), np.float32(1)), matrix


# The first steps see the whole head coarsely; the last see only eyes, nose and mouth.
_HEAD, _FEATURES = Step(64, 19, 8), Step(60, 27, 6)
STEPS = (_HEAD, _HEAD, _FEATURES, _FEATURES)
JUDGE = Step(64, 24, 8)


class LandmarkCascade:
    """Places the landmarks, then judges whether what they settled on is a face."""

    def __init__(self, confidence: float) -> None:
        self.confidence = confidence
        self._weights = load_fitted("landmarks")

    def refine(self, image: Image, face: Face) -> Face | None:
        to_view = VIEW.matrix(face.landmarks)
        view, landmarks = VIEW.cut(image, to_view), carry(face.landmarks, to_view)
        for index, step in enumerate(STEPS):
            features, to_window = step.look(view, landmarks)
            landmarks = carry_back((self._weights[f"step{index}"] @ features).reshape(5, 2), to_window)
        features, to_window = JUDGE.look(view, landmarks)
        confidence = float(1 + np.tanh(self._weights["faceness"] @ features / 2)) / 2
        if confidence < self.confidence:
            return None
        x, y, width, height = (self._weights["box"] @ features).tolist()
        centre = carry_back(carry_back(np.array([x, y], np.float32), to_window), to_view)
        scale = float(np.hypot(*to_window[0, :2]) * np.hypot(*to_view[0, :2]))
        box = Box.around((float(centre[0]), float(centre[1])), width / scale, height / scale)
        return Face(box, carry_back(landmarks, to_view), confidence)
