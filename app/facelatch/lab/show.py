"""What each stage of a door's recipe makes of one photo."""

import cv2
import numpy as np

from facelatch.errors import Problem
from facelatch.lab.results import Sheet
from facelatch_models.describe.folding import Folded
from facelatch_models.detect.outlines import RED, outlined
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image

PLOT_WIDTH_PX, PLOT_HEIGHT_PX = 320, 200


def show(engine: Engine, photo: Image) -> Sheet:
    """For the largest face. A stage adds its own views by having `pictures`."""
    recipe, faces = engine.recipe, engine.faces_in_photo(photo)
    if not faces:
        raise Problem(
            f"{recipe.detect.name} finds no face; use a photo in which the head is large and upright"
        )
    crop = engine.aligner.align(photo, faces[0])
    pictures = _views(engine.detector, photo) | {f"detect: {recipe.detect.name}": _marked(photo, faces[0])}
    pictures[f"align: {crop.shape[1]}×{crop.shape[0]}"] = crop
    for stage, describer in zip(recipe.describe, engine.describers, strict=True):
        features = describer.transform(crop[None])[0]
        if isinstance(describer, Folded):
            views = _views(describer.describer, np.ascontiguousarray(crop[:, : describer.half_px]))
        else:
            views = _views(describer, crop)
        for label, picture in (
            views | {f"{stage.name}: {features.size:,} numbers": _plotted(features)}
        ).items():
            earlier = sum(known.startswith(label) for known in pictures)
            pictures[f"{label} ({earlier + 1})" if label in pictures else label] = picture
    rows = engine.features(crop[None])
    if recipe.project:
        pictures[f"{recipe.project.name}: {rows.size:,} numbers"] = _plotted(rows[0])
    for stage, step in zip(recipe.learn, engine.learnt.steps, strict=True):
        rows = step.transform(rows)
        pictures[f"{stage.name}: {rows.size:,} numbers"] = _plotted(rows[0])
    return Sheet(recipe.name, f"What {recipe.name} sees", pictures)


def _views(stage: object, picture: Image) -> dict[str, Image]:
    return stage.pictures(picture) if hasattr(stage, "pictures") else {}


def _marked(photo: Image, face: Face) -> Image:
    marked, radius_px = outlined(photo, [face.box]), max(round(max(photo.shape) / 200), 1)
    for point in np.rint(face.landmarks).astype(int).tolist():
        cv2.circle(marked, point, radius_px, RED, cv2.FILLED)
    return marked


def _plotted(values: Floats) -> Image:
    """As bars from zero. Where many numbers share a column, it spans them all."""
    starts = np.arange(PLOT_WIDTH_PX) * len(values) // PLOT_WIDTH_PX
    lows = np.minimum(np.minimum.reduceat(values, starts), 0)
    highs = np.maximum(np.maximum.reduceat(values, starts), 0)
    levels = np.linspace(highs.max(), lows.min(), PLOT_HEIGHT_PX)[:, None]
    return np.where((lows <= levels) & (levels <= highs), 60, 240).astype(np.uint8)
