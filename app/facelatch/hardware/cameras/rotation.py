"""For a camera that is mounted on its side or upside down."""

import cv2
import numpy as np

from facelatch_models.faces import Image

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def rotated(frame: Image, degrees: int) -> Image:
    return np.asarray(cv2.rotate(frame, _TURNS[degrees]), np.uint8) if degrees else frame
