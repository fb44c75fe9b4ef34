"""Many pictures from one: the same person in another pose, place and light, seen through another camera.

Whatever varies here, the fitted landmarks learn to see through and the fitted projection learns to ignore.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from fit_cohort import EYE_GAP_PX, FRAME, SIDE_PX, Sample
from numpy.random import Generator

from facelatch_models.faces import Floats, Image

# Smooth fields (depth, shading, displacement) are worked out on this coarser grid.
FIELD_PX = 44
_FIELD_AXIS = (np.arange(FIELD_PX, dtype=np.float32) + 0.5) * (SIDE_PX / FIELD_PX) - 0.5
FIELD_POINTS = np.stack(np.meshgrid(_FIELD_AXIS, _FIELD_AXIS), axis=-1)
PIXELS = np.stack(np.meshgrid(*2 * [np.arange(SIDE_PX, dtype=np.float32)]), axis=-1)


def disguised(sample: Sample, cohort: Sequence[Sample], random: Generator) -> Sample:
    """Somebody else's picture, upside down, may become the background."""
    backdrop = cohort[random.integers(len(cohort))].picture
    if random.random() < 0.15:
        sample = with_glasses(sample, random)
    sample = turned(sample, random)
    picture = relit(sample, random)
    if random.random() < 0.5:
        # A plain backdrop may be far brighter than white, as a window is.
        behind = backdrop[::-1] if random.random() < 0.4 else np.exp(random.uniform(3, 6.5))
        head = _enlarged(np.clip((random.uniform(1.0, 1.25) - _head_radius(FIELD_POINTS, sample)) * 10, 0, 1))
        picture = (behind + (picture - behind) * head).astype(np.float32)
    picture = through_camera(picture, random)
    return replace(sample, picture=cropped(picture, random) if random.random() < 0.2 else picture)


def with_glasses(sample: Sample, random: Generator) -> Sample:
    """Two rims between oval and oblong, with a bridge and arms."""
    left, right = sample.landmarks[:2] + np.array([0, random.uniform(0.02, 0.14) * EYE_GAP_PX])
    radii = random.uniform((0.34, 0.18), (0.45, 0.36)) * EYE_GAP_PX
    angles = np.linspace(0, 2 * np.pi, 32)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rim = np.sign(circle) * np.abs(circle) ** random.uniform(0.4, 1) * radii
    hinge, arm = np.array([radii[0], -0.4 * radii[1]]), np.array([0.3 * EYE_GAP_PX, 0])
    lines = [left + rim, right + rim, [left + hinge, right + hinge * (-1, 1)]]
    lines += [[right + hinge, right + hinge + arm], [left + hinge * (-1, 1), left + hinge * (-1, 1) - arm]]
    shade, thickness = int(random.choice([20, 20, 60, 220])), int(random.choice([1, 1, 2]))
    points = [np.rint(np.array(line) * 16).astype(np.int32) for line in lines]
    drawn = cv2.polylines(sample.picture.copy(), points, False, shade, thickness, cv2.LINE_AA, shift=4)
    opacity = random.uniform(0.4, 1)
    return replace(sample, picture=cv2.addWeighted(drawn, opacity, sample.picture, 1 - opacity, 0))


def turned(sample: Sample, random: Generator) -> Sample:
    """Turn the head as if it had an average one's depth, bring it near the lens, and move its jaw."""
    angles, jaw = random.normal(0, (0.2, 0.17)), random.normal(0, 0.035) * EYE_GAP_PX
    # Press photos are taken from afar, and a door's camera may be only six eye gaps away.
    nearness = random.uniform(-0.03, 0.17) / EYE_GAP_PX
    level = _depth(sample.landmarks[:2], sample).mean()
    chin = sample.landmarks[3:].mean(axis=0) + np.array([0, 0.4 * EYE_GAP_PX])

    def source_offset(points: Floats) -> Floats:
        behind_eyes, outwards = (level - _depth(points, sample))[..., None], points - SIDE_PX / 2
        offset = behind_eyes * (np.tan(angles) + nearness * outwards) + outwards * (1 / np.cos(angles) - 1)
        offset[..., 1] += jaw * _bump(points, chin, (0.6, 0.45))
        return offset.astype(np.float32)

    points = sample.points
    for _ in range(4):
        points = sample.points - source_offset(points)
    sources = PIXELS + _enlarged(source_offset(FIELD_POINTS))
    picture = cv2.remap(sample.picture, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return replace(sample, picture=picture, points=points)


def relit(sample: Sample, random: Generator) -> Floats:
    """Add a lamp from any side, even from a little behind, and patches of shade."""
    down, across = np.gradient(_depth(FIELD_POINTS, sample), SIDE_PX / FIELD_PX)
    normals = np.dstack([-across, -down, np.ones_like(down)]) / np.sqrt(1 + across**2 + down**2)[..., None]
    lamp = random.normal((0, 0, 0.5), (1, 0.7, 0.6))
    ambient = random.uniform(0.12, 0.9)
    shade = ambient + (1 - ambient) * np.maximum(normals @ lamp / np.linalg.norm(lamp), 0)
    patches = cv2.resize(random.normal(0, 0.12, (6, 6)), shade.shape, interpolation=cv2.INTER_CUBIC)
    middle = slice(FIELD_PX // 3, -FIELD_PX // 3)
    return sample.picture * _enlarged(shade * np.exp(patches) / np.median(shade[middle, middle]))


def through_camera(picture: Floats, random: Generator) -> Image:
    """Exposure, tone curve, flare, focus, sensor noise and compression, each at random."""
    exposure, gamma = np.exp(random.normal((-0.15, 0), (0.45, 0.25))).tolist()
    flare = random.uniform(0, 0.4) if random.random() < 0.25 else 0
    picture = 255 * (flare + (1 - flare) * np.clip(picture * (exposure / 255), 1e-3, 1) ** gamma)
    if random.random() < 0.5:
        picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1.6), sigmaY=random.uniform(0.4, 1.6))
    else:
        picture += (picture - cv2.GaussianBlur(picture, (0, 0), 1.2)) * random.uniform(0, 1.2)
    picture += random.standard_normal(picture.shape, np.float32) * random.uniform(0, 1.7) ** 2
    grey = np.clip(picture, 0, 255).astype(np.uint8)
    if random.random() < 0.3:
        jpeg = cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))))[1]
        return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return grey


def cropped(picture: Image, random: Generator) -> Image:
    """As if the photo ended close to the face, and its edge were repeated or black beyond."""
    top, bottom, left, right = random.integers((45, 36, 50, 50)).tolist()
    border = cv2.BORDER_REPLICATE if random.random() < 0.7 else cv2.BORDER_CONSTANT
    inside = picture[top : SIDE_PX - bottom, left : SIDE_PX - right]
    return cv2.copyMakeBorder(inside, top, bottom, left, right, border)


def _head_radius(points: Floats, sample: Sample) -> Floats:
    """0 at the middle of the head and 1 on its outline."""
    offsets = (points - sample.points[5] + (0, 0.15 * EYE_GAP_PX)) / (sample.box_size * (0.56, 0.58))
    return np.hypot(offsets[..., 0], offsets[..., 1])


def _depth(points: Floats, sample: Sample) -> Floats:
    """How far an average head stands out, in pixels: a dome with a nose and two eye sockets."""
    left_eye, right_eye, nose = sample.landmarks[:3]
    dome = np.exp(-((_head_radius(points, sample) / 0.95) ** 3))
    sockets = _bump(points, left_eye, (0.25, 0.18)) + _bump(points, right_eye, (0.25, 0.18))
    return EYE_GAP_PX * (dome + 0.3 * _bump(points, nose - (0, 3), (0.2, 0.3)) - 0.08 * sockets)


def _bump(points: Floats, centre: Floats, eye_gaps: tuple[float, float]) -> Floats:
    offsets = (points - centre) / (np.array(eye_gaps) * EYE_GAP_PX)
    return np.exp(-(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / 2)


def _enlarged(field: Floats) -> Floats:
    return cv2.resize(field.astype(np.float32), FRAME.size)
