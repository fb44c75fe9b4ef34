"""The small picture kept of each enrolled face, from which any engine can make its template."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facelatch_models.engine import Engine
from facelatch_models.faces import Box, Face, Floats, Image
from facelatch_models.windows import cut_square

SIDE_PX = 256
# Room for any detector to find the head again, and little room for whoever stood behind it.
FACE_HEIGHTS = 1.7
JPEG_QUALITY = 92


@dataclass(frozen=True)
class Portrait:
    """`geometry` is the face within the JPEG: its box (4 numbers), then its landmarks (10)."""

    jpeg: bytes
    geometry: tuple[float, ...]

    @classmethod
    def cut(cls, image: Image, face: Face) -> Self:
        side = face.box.height * FACE_HEIGHTS
        picture, square = cut_square(image, Box.around(face.box.centre, side, side), SIDE_PX)
        scale = SIDE_PX / square.width
        inside = face.moved(scale, -square.x * scale, -square.y * scale)
        box = inside.box
        jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
        numbers = (box.x, box.y, box.width, box.height, *inside.landmarks.ravel())
        return cls(jpeg, tuple(round(float(number), 2) for number in numbers))

    def template(self, engine: Engine) -> Floats:
        """The template to store. Where this engine cannot find the face, the recorded landmarks serve."""
        picture = np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)
        recorded = Face(Box(*self.geometry[:4]), np.array(self.geometry[4:], np.float32).reshape(5, 2), 1.0)
        return engine.enrolment_template(picture, engine.detector.refine(picture, recorded) or recorded)
