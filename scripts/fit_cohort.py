"""The faces that the classic engine is fitted on.

Landmarks and boxes are model-labelled, by YuNet. This module is shared by the other `fit_` scripts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from facelatch_enroll.photos import read_photo
from facelatch_models.align.grey import GreyAligner, carry
from facelatch_models.engine import Engine
from facelatch_models.faces import Box, Face, Floats, Image
from facelatch_models.windows import to_grey

SIDE_PX = 176
EYE_GAP_PX = 42
FRAME = GreyAligner((SIDE_PX, SIDE_PX), EYE_GAP_PX, centre_height=0.54)


@dataclass(frozen=True, eq=False)
class Sample:
    """A grey head in the standard frame. `points` is (6, 2): the five landmarks, then the box's centre."""

    person: int
    picture: Image
    points: Floats
    box_size: Floats

    @property
    def landmarks(self) -> Floats:
        return self.points[:5]

    @property
    def face(self) -> Face:
        return Face(Box.around(self.points[5], *self.box_size), self.landmarks, 1.0)


def fitting_photos(data: Path) -> Iterator[tuple[int, Image]]:
    """Three in five of LFW's people, and Yale's. The others are kept for settings and for reporting."""
    lfw = [person for index, person in enumerate(sorted((data / "lfw").iterdir())) if index % 5 < 3]
    for person, folder in enumerate(lfw + sorted((data / "yale").iterdir())):
        for path in sorted(folder.iterdir()):
            yield person, read_photo(path)


def load_cohort(data: Path, labeller: Engine) -> list[Sample]:
    cohort = []
    for person, photo in fitting_photos(data):
        for face in labeller.faces_in_photo(photo)[:1]:
            matrix = FRAME.matrix(face.landmarks)
            grey = to_grey(photo)
            picture = cv2.warpAffine(grey, matrix, FRAME.size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            points = carry(np.vstack([face.landmarks, face.box.centre]), matrix).astype(np.float32)
            size = np.array([face.box.width, face.box.height], np.float32) * np.hypot(*matrix[0, :2])
            cohort.append(Sample(person, picture, points, size))
    return cohort


def mirrored(sample: Sample) -> Sample:
    points = sample.points[[1, 0, 2, 4, 3, 5]] * np.float32([-1, 1]) + np.float32([SIDE_PX - 1, 0])
    return replace(sample, picture=cv2.flip(sample.picture, 1), points=points)
