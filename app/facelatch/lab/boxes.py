"""Photos with a box around each face, and how a detector's faces score against them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image as Pillow

from facelatch.errors import Problem
from facelatch.lab.folders import Warn, readable
from facelatch_models.faces import Box, Face, Image
from facelatch_models.windows import shrink

LONGEST_SIDE_PX = 640
MAX_LIST_BYTES = 10_000_000
# Lower than the usual half, because one set draws its boxes square and our detectors draw them tall.
SAME_FACE_OVERLAP = 0.3

Listed = tuple[Path, list[Box]]


@dataclass(frozen=True, eq=False)
class Boxed:
    photo: Image
    boxes: list[Box]


def listed_in(file: Path) -> list[Listed]:
    """The photos and boxes of a list in the XML of dlib's imglab."""
    try:
        if file.stat().st_size > MAX_LIST_BYTES:
            raise ValueError(f"it is over {MAX_LIST_BYTES:,} bytes")
        return [
            (file.parent / image.attrib["file"], [_box(box.attrib) for box in image.iter("box")])
            for image in ElementTree.parse(file).iter("image")
        ]
    except KeyError as missing:
        raise Problem(f"{file} is not a list of face boxes: an entry has no {missing}") from missing
    except (OSError, ElementTree.ParseError, ValueError, LookupError) as error:
        raise Problem(f"{file} is not a list of face boxes: {error}") from error


def _box(entry: dict[str, str]) -> Box:
    left, top, width, height = (float(entry[key]) for key in ("left", "top", "width", "height"))
    if not np.isfinite([left, top, width, height]).all() or min(width, height) <= 0:
        raise ValueError("a box has no size")
    return Box(left, top, width, height)


def read_boxed(listed: Iterable[Listed], warn: Warn) -> Iterator[Boxed]:
    """Large photos are shrunk, and unreadable ones skipped."""
    photos = ((file, photo, boxes) for file, boxes in listed for _, photo in readable([file], warn))
    for file, photo, boxes in photos:
        scale = min(LONGEST_SIDE_PX / max(photo.shape[:2]), 1)
        small = shrink(photo, *(max(round(side * scale), 1) for side in photo.shape[1::-1]))
        # The boxes are in the file's own pixels, and `read_photo` has shrunk a very large one already.
        with Pillow.open(file) as original:
            scale = max(small.shape[:2]) / max(original.size)
        yield Boxed(small, [Box(b.x * scale, b.y * scale, b.width * scale, b.height * scale) for b in boxes])


def are_right(faces: Sequence[Face], boxes: Sequence[Box]) -> list[bool]:
    """The surest face has the first claim on a box. A second face on the same box is a false one."""
    unclaimed, right = list(boxes), [False] * len(faces)
    for index in sorted(range(len(faces)), key=lambda index: -faces[index].confidence):
        best = max(unclaimed, key=faces[index].box.overlap, default=None)
        if best and best.overlap(faces[index].box) >= SAME_FACE_OVERLAP:
            unclaimed.remove(best)
            right[index] = True
    return right


class Tally:
    """One detector over many photos. Both rates are in percent of the real faces, as the paper counts them."""

    def __init__(self) -> None:
        self.real_faces = 0
        self._confidences: dict[bool, list[float]] = {True: [], False: []}

    def add(self, faces: Sequence[Face], boxes: Sequence[Box]) -> None:
        self.real_faces += len(boxes)
        for face, right in zip(faces, are_right(faces, boxes), strict=True):
            self._confidences[right].append(face.confidence)

    def rates(self, least_confidence: float) -> tuple[float, float]:
        """Found, and false."""
        found, false = (np.greater_equal(self._confidences[x], least_confidence).sum() for x in (True, False))
        return 100 * int(found) / self.real_faces, 100 * int(false) / self.real_faces

    def roc(self) -> list[tuple[float, float]]:
        """The rates at every threshold, from the strictest down."""
        thresholds = sorted({*self._confidences[True], *self._confidences[False]}, reverse=True)
        return [self.rates(threshold) for threshold in thresholds]
