"""The classic detector: skin colour and Viola-Jones propose, and the landmark cascade decides."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from facelatch_models.align.grey import carry_back, warp_grey
from facelatch_models.align.landmark_cascade import LandmarkCascade
from facelatch_models.detect.skin import SkinModel
from facelatch_models.detect.viola_jones import ViolaJones
from facelatch_models.faces import Box, Face, Image
from facelatch_models.windows import shrink

SAME_FACE_OVERLAP = 0.25
COARSE_STEP, FINE_STEP = 1.3, 1.15
# Only part of a person may be moving, so the search reaches this many smallest faces around it.
AROUND_MOTION_FACES = 2
SKIN_FACE_PX = 8
SKIN_PATCHES = 2
CLOSE_LOOK_PX = 48
TILTS_DEGREES = (0, 22, -22)


class SkinViolaJones:
    """One sweep in grey over the moving region or the whole picture, then a closer look at skin.

    Colour only ever adds a search. No face is passed over for its tone, a colour cast or infrared light.
    """

    def __init__(self, skin: bool = True, confidence: float = 0.75) -> None:
        self._cascade = ViolaJones()
        self._skin = SkinModel() if skin else None
        self._landmarks = LandmarkCascade(confidence)

    def detect(
        self, image: Image, min_face_px: float, moving: Box | None = None, known: Face | None = None
    ) -> list[Face]:
        left, top, region = _region(image, moving, AROUND_MOTION_FACES * min_face_px)
        if min(region.shape[:2]) < min_face_px / 2:
            return []
        found = [known.moved(1, -left, -top)] if known else []
        self._confirm(region, self._sweep(region, min_face_px), found)
        for patch in self._skin_patches(region, min_face_px):
            if not any(patch.overlap(face.box) for face in found):
                self._confirm(region, self._look_closely(region, patch), found)
        return [face.moved(1, left, top) for face in found[bool(known) :]]

    def refine(self, image: Image, face: Face) -> Face | None:
        refined = self._landmarks.refine(image, face)
        return refined if refined and refined.box.overlap(face.box) > SAME_FACE_OVERLAP else None

    def _confirm(self, image: Image, proposals: Iterable[Face], found: list[Face]) -> None:
        """Add to `found` each proposal that is a face, and not one found already."""

        def is_new(face: Face) -> bool:
            return not any(face.box.same_head(earlier.box) for earlier in found)

        for proposal in proposals:
            if is_new(proposal) and (face := self.refine(image, proposal)) and is_new(face):
                found.append(face)

    def _sweep(self, image: Image, min_face_px: float) -> Iterator[Face]:
        # Large faces are few and cheap to try: they get finer steps, and may be cut by the picture's edge.
        side = min(image.shape[:2])
        large_px = max(side / 2, min_face_px)
        yield from self._cascade.search(image, large_px, 3 * large_px, FINE_STEP, margin_px=side / 5)
        # The smallest faces cost the most, so they get coarse steps, the first half a step above the limit.
        smallest_px, step = min_face_px * COARSE_STEP**0.5, COARSE_STEP
        # OpenCV tries four times as many places from twice the smallest size up, so each octave is apart.
        while smallest_px < large_px:
            yield from self._cascade.search(image, smallest_px, min(1.9 * smallest_px, large_px), step)
            smallest_px, step = 2 * smallest_px, FINE_STEP

    def _skin_patches(self, image: Image, min_face_px: float) -> list[Box]:
        if self._skin is None or image.ndim == 2:
            return []
        scale = SKIN_FACE_PX / min_face_px
        small = shrink(image, round(image.shape[1] * scale), round(image.shape[0] * scale))
        patches = self._skin.patches(small, 0.75 * SKIN_FACE_PX)[:SKIN_PATCHES]
        return [Box(box.x / scale, box.y / scale, box.width / scale, box.height / scale) for box in patches]

    def _look_closely(self, image: Image, patch: Box) -> Iterator[Face]:
        """Faces about as wide as the patch and near its top, where a neck would hang from, even tilted."""
        width = min(patch.width, patch.height)
        scale = CLOSE_LOOK_PX / (1.7 * width)
        centre = patch.centre[0], patch.y + min(patch.height / 2, 0.7 * width)
        for tilt in TILTS_DEGREES:
            matrix = cv2.getRotationMatrix2D(centre, tilt, scale).astype(np.float32)
            matrix[:, 2] += CLOSE_LOOK_PX / 2 - np.array(centre)
            window = warp_grey(image, matrix, (CLOSE_LOOK_PX, CLOSE_LOOK_PX))
            for face in self._cascade.search(window, 0.6 * width * scale, 1.2 * width * scale, FINE_STEP):
                x, y = carry_back(np.array(face.box.centre, np.float32), matrix).tolist()
                box = Box.around((x, y), face.box.width / scale, face.box.height / scale)
                yield Face(box, carry_back(face.landmarks, matrix), face.confidence)


def _region(image: Image, moving: Box | None, reach_px: float) -> tuple[int, int, Image]:
    """The part of the picture to search, after its left and top."""
    if moving is None:
        return 0, 0, image
    left, top, right, bottom = (
        max(round(edge), 0)
        for edge in (
            moving.x - reach_px,
            moving.y - reach_px,
            moving.x + moving.width + reach_px,
            moving.y + moving.height + reach_px,
        )
    )
    return left, top, image[top:bottom, left:right]
