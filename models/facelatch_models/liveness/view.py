"""A frame reduced to its edges, and the cell-by-cell comparison of two such views."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from facelatch_models.faces import Box, Floats, Image
from facelatch_models.windows import shrink, to_grey

Cells = NDArray[np.bool_]
"""One flag for each cell of a view, (ROWS, COLUMNS)."""

# Too coarse to recognise anyone who is too far off for the detector, and it averages sensor noise away.
WIDTH, HEIGHT = 160, 120
CELL_PX = 8
ROWS, COLUMNS = HEIGHT // CELL_PX, WIDTH // CELL_PX
CELL_Y, CELL_X = (np.mgrid[:ROWS, :COLUMNS] + 0.5) * CELL_PX

# Slopes are in grey levels per pixel, as a root mean square over a cell.
DETAIL_SLOPE = 1.2
BOLD_SLOPE = 3.0
NOISE_SLOPE = 0.3
NOISE_LEVELS = 2
RELIEF_WINDOW = (9, 9)
SAME_CORRELATION = 0.75
BLACK_LEVEL, WHITE_LEVEL = 16, 245
MIN_LIT_SHARE = 0.2
# Two bare walls are alike, and a parcel in front of one does not make it another place.
BENEFIT_CELLS = 4


@dataclass(frozen=True, eq=False)
class View:
    """`grey` is (HEIGHT, WIDTH), whatever the camera's size. All else is worked out when first needed."""

    grey: Image

    @classmethod
    def of(cls, frame: Image) -> Self:
        return cls(to_grey(shrink(frame, WIDTH, HEIGHT)))

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The change of brightness across and down, at every pixel."""
        across, down = (cv2.Sobel(self.grey, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
        return np.asarray(across, np.float32), np.asarray(down, np.float32)

    @cached_property
    def relief(self) -> Image:
        """The view at one brightness and contrast throughout, for tracking as the light changes."""
        detail = self.grey - cv2.boxFilter(self.grey, cv2.CV_32F, RELIEF_WINDOW)
        contrast = cv2.blur(np.abs(detail), RELIEF_WINDOW) + NOISE_LEVELS
        return np.asarray(cv2.convertScaleAbs(detail / contrast, alpha=32, beta=128), np.uint8)

    @cached_property
    def detailed(self) -> Cells:
        return self._energy > DETAIL_SLOPE**2

    @property
    def dark(self) -> bool:
        return bool((self._levels > BLACK_LEVEL).mean() < MIN_LIT_SHARE)

    def shows(self, scene: "View") -> Cells:
        """Where the scene's detail is seen again. Exposure scales edges but neither moves nor turns them."""
        floor = NOISE_SLOPE**2
        correlation = self._product(scene) / np.sqrt((self._energy + floor) * (scene._energy + floor))
        return scene.detailed & (correlation > SAME_CORRELATION)

    def likeness(self, scene: "View") -> float:
        """The share of the bold detail in either view that both have, wherever this one is well exposed."""
        exposed = (self._levels > BLACK_LEVEL) & (self._levels < WHITE_LEVEL)
        telling = exposed & (np.maximum(self._energy, scene._energy) > BOLD_SLOPE**2)
        return float(((self.shows(scene) & telling).sum() + BENEFIT_CELLS) / (telling.sum() + BENEFIT_CELLS))

    @cached_property
    def _levels(self) -> Floats:
        return _cell_means(self.grey.astype(np.float32))

    @cached_property
    def _energy(self) -> Floats:
        return self._product(self)

    def _product(self, other: "View") -> Floats:
        """The covariance of slopes in each cell. An even slope is left out: every lamp-lit wall has one."""
        (across, down), (other_across, other_down) = self.slopes, other.slopes
        even = self._mean_slopes * other._mean_slopes
        return _cell_means(across * other_across + down * other_down) - even.sum(axis=0)

    @cached_property
    def _mean_slopes(self) -> Floats:
        return np.array([_cell_means(slope) for slope in self.slopes])


def box_in_view(box: Box, frame: Image) -> Box:
    across, down = WIDTH / frame.shape[1], HEIGHT / frame.shape[0]
    return Box(box.x * across, box.y * down, box.width * across, box.height * down)


def pixels_of(cells: Cells) -> Image:
    """A mask with a 1 at every pixel of these cells."""
    return cells.astype(np.uint8).repeat(CELL_PX, axis=0).repeat(CELL_PX, axis=1)


def _cell_means(plane: Floats) -> Floats:
    return np.asarray(cv2.resize(plane, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA), np.float32)
