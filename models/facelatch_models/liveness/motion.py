"""Rigid movement between two views: a picture in an unsteady hand, or a camera that has been knocked."""

import cv2
import numpy as np

from facelatch_models.faces import Floats
from facelatch_models.liveness.view import HEIGHT, WIDTH, Cells, View, pixels_of

MAX_CORNERS = 40
MIN_CORNERS = 4
# Lengths are in pixels of a view, each of which spans four of a 640×480 camera's.
FIXED_PX = 0.1
STILL_PX = 0.15
SWAY_TOLERANCE_PX = 0.12
SWAYING_SHARE = 0.3
# Counted as if still, so that the few corners of one arm or head are never a large share.
SPARE_CORNERS = 10
NUDGE_TOLERANCE_PX = 0.5
MAX_NUDGE_PX = 12
MAX_NUDGE_ZOOM = 0.015


def sways(view: View, earlier: View, region: Cells | None = None) -> bool:
    """Has the region moved as one? A room stands still, and the people in it go each their own way."""
    now, before = _follow_corners(view, earlier, region, levels=1)
    moved = np.linalg.norm(now - before, axis=1) > STILL_PX
    _, together = _fit_rigid(now[moved], before[moved], SWAY_TOLERANCE_PX)
    return together >= SWAYING_SHARE * (len(now) + SPARE_CORNERS)


def drifts(view: View, earlier: View, region: Cells) -> bool:
    """Has most of a region that is fixed to the building moved at all?"""
    now, before = _follow_corners(view, earlier, region, levels=1)
    return len(now) > 0 and bool(np.linalg.norm(np.median(now - before, axis=0)) > FIXED_PX)


def nudged_towards(scene: View, view: View) -> View | None:
    """The remembered scene as the camera would see it after the small turn that best explains `view`."""
    matrix, _ = _fit_rigid(*_follow_corners(scene, view, None, levels=3), NUDGE_TOLERANCE_PX)
    if matrix is None:
        return None
    # A knock turns the camera and never zooms it; a picture of the scene is rarely life-size.
    zoom = abs(np.hypot(*matrix[0, :2]) - 1)
    shift_px = np.linalg.norm(matrix @ (WIDTH / 2, HEIGHT / 2, 1) - (WIDTH / 2, HEIGHT / 2))
    if zoom > MAX_NUDGE_ZOOM or shift_px > MAX_NUDGE_PX:
        return None
    moved = cv2.warpAffine(scene.grey, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return View(np.asarray(moved, np.uint8))


def _follow_corners(start: View, end: View, region: Cells | None, levels: int) -> tuple[Floats, Floats]:
    """The (n, 2) places of the same corners in two views."""
    mask = None if region is None else pixels_of(region)
    corners = cv2.goodFeaturesToTrack(start.grey, MAX_CORNERS, qualityLevel=0.005, minDistance=5, mask=mask)
    if corners is None:
        return np.empty((0, 2), np.float32), np.empty((0, 2), np.float32)
    followed, found, _ = cv2.calcOpticalFlowPyrLK(
        start.relief, end.relief, corners, corners.copy(), winSize=(9, 9), maxLevel=levels
    )
    return np.asarray(corners[found > 0], np.float32), np.asarray(followed[found > 0], np.float32)


def _fit_rigid(start: Floats, end: Floats, tolerance_px: float) -> tuple[Floats | None, int]:
    """The (2, 3) turn, zoom and shift that most of the points share, and how many do."""
    if len(start) < MIN_CORNERS:
        return None, 0
    matrix, agreeing = cv2.estimateAffinePartial2D(
        start, end, ransacReprojThreshold=tolerance_px, maxIters=60
    )
    count = int(np.count_nonzero(agreeing))
    return (np.asarray(matrix, np.float32), count) if count >= MIN_CORNERS else (None, 0)
