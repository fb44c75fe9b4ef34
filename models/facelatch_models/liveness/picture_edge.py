"""The sides of a screen or a sheet of paper: long, straight, upright edges that the scene does not have."""

import cv2
import numpy as np

from facelatch_models.faces import Box
from facelatch_models.liveness.view import CELL_X, CELL_Y, HEIGHT, WIDTH, Cells, View, pixels_of

MAX_TILT = np.radians(16)
ANGLE_STEP = np.radians(1)
# In grey levels per pixel, above the slope a little way to either side.
SHARP_SLOPE = 2.0
SHOULDER_PX = 7
RUN_PX = 7
# A picture of a head reaches this many face heights above and below its middle, but its side may vanish
# wherever it is as bright as the wall behind.
HALF_LENGTH = 0.9
VISIBLE_SHARE = 0.5
# The outline of the head itself, in face widths from its middle.
HEAD_HALF_WIDTH = 0.75


def beyond_straight_edges(view: View, face: Box, familiar: Cells) -> Cells:
    """The cells that such an edge parts from the face. Edges in `familiar` cells are the scene's own."""
    x, y = face.centre
    beside = np.abs(np.arange(WIDTH) - x) > HEAD_HALF_WIDTH * face.width
    level = np.abs(np.arange(HEIGHT) - y) < HALF_LENGTH * face.height
    edges = pixels_of(~familiar) & (_upright_edges(view) & beside & level[:, None])
    votes = round(VISIBLE_SHARE * level.sum())
    lines = cv2.HoughLines(edges, 2, ANGLE_STEP, votes, min_theta=-MAX_TILT, max_theta=MAX_TILT)
    beyond = np.zeros_like(familiar)
    for distance, angle in () if lines is None else lines[:, 0]:
        cosine, sine = np.cos(angle), np.sin(angle)
        beyond |= (CELL_X * cosine + CELL_Y * sine > distance) != (x * cosine + y * sine > distance)
    return beyond


def _upright_edges(view: View) -> Cells:
    """Pixels at the crest of a sharp step that runs on up or down. Shading is not sharp; clutter is short."""
    across, down = view.slopes
    neighbours, shoulders = np.ones((1, 3), np.uint8), np.ones((1, SHOULDER_PX), np.uint8)
    edges = np.zeros((HEIGHT, WIDTH), bool)
    for slope in (np.maximum(across, 0), np.maximum(-across, 0)):
        sharp = cv2.morphologyEx(slope, cv2.MORPH_TOPHAT, shoulders) > SHARP_SLOPE
        crest = sharp & (slope >= cv2.dilate(slope, neighbours)) & (slope > 2 * np.abs(down))
        band = cv2.dilate(crest.astype(np.uint8), neighbours)
        edges |= crest & (cv2.morphologyEx(band, cv2.MORPH_OPEN, np.ones((RUN_PX, 1), np.uint8)) > 0)
    return edges
