"""Histograms of oriented gradients (Dalal and Triggs)."""

from functools import cached_property

import cv2
import numpy as np

from facelatch_models.describe.grey_describer import GreyDescriber
from facelatch_models.faces import Floats, Image


class Hog(GreyDescriber):
    """Overlapping blocks of 2×2 cells. The defaults are the paper's: 1,764 numbers from 64×64 pixels.

    `signed` tells dark-to-light from light-to-dark, which on a face tells an eye from a highlight.
    """

    size: tuple[int, int]

    def __init__(
        self, size: tuple[int, int] = (64, 64), cell_px: int = 8, bins: int = 9, signed: bool = False
    ) -> None:
        self.size = size
        self.cell_px = cell_px
        self.bins = bins
        self.signed = signed

    def describe(self, grey: Image) -> Floats:
        return np.asarray(self._descriptor.compute(grey), np.float32)

    @cached_property
    def _descriptor(self) -> cv2.HOGDescriptor:
        cell, block = (self.cell_px, self.cell_px), (2 * self.cell_px, 2 * self.cell_px)
        return cv2.HOGDescriptor(self.size, block, cell, cell, self.bins, _signedGradient=self.signed)
