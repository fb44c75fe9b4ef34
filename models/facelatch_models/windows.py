"""Cheap, alias-free cutting and shrinking of pictures."""

import cv2
import numpy as np

from facelatch_models.faces import Box, Image


def shrink(image: Image, width: int, height: int) -> Image:
    """Resize by halving and one last linear step: as smooth as INTER_AREA, and several times faster."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = _resize(image, image.shape[1] // 2, image.shape[0] // 2)
    return image if image.shape[:2] == (height, width) else _resize(image, width, height)


def cut_square(image: Image, square: Box, side_px: int) -> tuple[Image, Box]:
    """Cut a square out at `side_px`, black beyond the picture's edge. Also returns the exact square cut."""
    left, top, side = round(square.x), round(square.y), max(round(square.width), 1)
    inside = image[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    if inside.shape[:2] != (side, side):
        padded = np.zeros((side, side, *image.shape[2:]), np.uint8)
        down, across = max(-top, 0), max(-left, 0)
        padded[down : down + inside.shape[0], across : across + inside.shape[1]] = inside
        inside = padded
    return shrink(inside, side_px, side_px), Box(left, top, side, side)


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def _resize(image: Image, width: int, height: int) -> Image:
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)
