"""The values that every stage passes on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""A picture, (height, width, 3) in B, G, R order unless a docstring says grey."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels. It may reach outside the picture."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: tuple[float, float], width: float, height: float) -> Self:
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def grown(self, factor: float) -> "Box":
        return Box.around(self.centre, self.width * factor, self.height * factor)

    def same_head(self, other: "Box") -> bool:
        """The middle of the smaller box lies within the larger."""
        (x, y), (other_x, other_y) = self.centre, other.centre
        return 2 * abs(x - other_x) < max(self.width, other.width) and 2 * abs(y - other_y) < max(
            self.height, other.height
        )

    def overlap(self, other: "Box") -> float:
        """Intersection over union, 0 to 1."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.area + other.area - shared) if shared else 0.0


@dataclass(frozen=True, eq=False)
class Face:
    """A face in a picture.

    `box` runs from the upper forehead to the chin and from cheek to cheek, whichever detector found it.
    `landmarks` is (5, 2), x then y: the eye on the picture's left, the other eye, the nose tip, and the
    corners of the mouth from left to right.
    """

    box: Box
    landmarks: Floats
    confidence: float

    def moved(self, scale: float, dx: float = 0.0, dy: float = 0.0) -> "Face":
        """The same face after the picture is scaled and then shifted."""
        box = self.box
        return Face(
            Box(box.x * scale + dx, box.y * scale + dy, box.width * scale, box.height * scale),
            (self.landmarks * scale + (dx, dy)).astype(np.float32),
            self.confidence,
        )


def unit(rows: Floats) -> Floats:
    """Scale along the last axis to length one. A zero vector stays zero."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), np.float32(1e-12))
