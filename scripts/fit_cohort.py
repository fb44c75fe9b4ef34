"""The faces that the classic engine is fitted on, and the disguises that multiply them.

Landmarks and boxes are model-labelled, by YuNet. This module is shared by the other `fit_` scripts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image as Pillow

from facelatch_models.align.grey import GreyAligner, carry
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats, Image
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.networks.rewrite import prepare
from facelatch_models.recipes import RECIPES
from facelatch_models.windows import to_grey

SIDE_PX = 176
EYE_GAP_PX = 42
FRAME = GreyAligner((SIDE_PX, SIDE_PX), EYE_GAP_PX, centre_height=0.54)
# Smooth fields (depth, shading, displacement) are worked out on this coarser grid.
FIELD_PX = 44
_FIELD_AXIS = (np.arange(FIELD_PX, dtype=np.float32) + 0.5) * (SIDE_PX / FIELD_PX) - 0.5
FIELD_POINTS = np.stack(np.meshgrid(_FIELD_AXIS, _FIELD_AXIS), axis=-1)
PIXELS = np.stack(np.meshgrid(*2 * [np.arange(SIDE_PX, dtype=np.float32)]), axis=-1)


@dataclass(frozen=True, eq=False)
class Sample:
    """A head in the standard frame. `points` is (6, 2): the five landmarks, then the box's centre."""

    person: int
    picture: Image
    points: Floats
    box_size: Floats

    @property
    def landmarks(self) -> Floats:
        return self.points[:5]


def neural_engine(models: Path) -> Engine:
    """The engine that labels the cohort, from a folder of the published networks."""
    recipe = RECIPES["neural"]
    with TemporaryDirectory() as folder:
        graphs = {name: Path(folder, name) for name in recipe.networks}
        for name, graph in graphs.items():
            graph.write_bytes(prepare(name, (models / PUBLISHED[name].file).read_bytes()))
        return Engine(recipe, graphs)


def read_photo(path: Path) -> Image:
    return np.ascontiguousarray(np.asarray(Pillow.open(path).convert("RGB"))[..., ::-1])


def fitting_photos(data: Path) -> Iterator[tuple[int, Image]]:
    """Three in five of LFW's people, and Yale's. The others are kept for settings and for reporting."""
    lfw = [person for index, person in enumerate(sorted((data / "lfw").iterdir())) if index % 5 < 3]
    for person, folder in enumerate(lfw + sorted((data / "yale").iterdir())):
        for path in sorted(folder.iterdir()):
            yield person, read_photo(path)


def load_cohort(data: Path, labeller: Engine) -> list[Sample]:
    cohort = []
    for person, photo in fitting_photos(data):
        for face in labeller.faces_in_photo(photo)[:1]:
            matrix = FRAME.matrix(face.landmarks)
            picture = cv2.warpAffine(photo, matrix, FRAME.size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            points = carry(np.vstack([face.landmarks, face.box.centre]), matrix).astype(np.float32)
            size = np.array([face.box.width, face.box.height], np.float32) * np.hypot(*matrix[0, :2])
            cohort.append(Sample(person, picture, points, size))
    return cohort


def mirrored(sample: Sample) -> Sample:
    points = sample.points[[1, 0, 2, 4, 3, 5]] * np.float32([-1, 1]) + np.float32([SIDE_PX - 1, 0])
    return replace(sample, picture=cv2.flip(sample.picture, 1), points=points)


def disguised(sample: Sample, backdrop: Image, random: np.random.Generator) -> Sample:
    """The same person in grey, turned a little, somewhere else, in other light, through another camera."""
    sample = replace(sample, picture=to_grey(sample.picture))
    if random.random() < 0.5:
        sample = mirrored(sample)
    sample = turned(sample, random.normal(0, 0.2), random.normal(0, 0.17), random)
    picture = sample.picture.astype(np.float32)
    if random.random() < 0.5:
        behind = to_grey(backdrop)[::-1] if random.random() < 0.5 else random.uniform(0, 255)
        head = _enlarged(np.clip((1.25 - _head_radius(FIELD_POINTS, sample)) * 8, 0, 1))
        picture = behind + (picture - behind) * head
    picture = through_camera(relit(picture, sample, random), random)
    if random.random() < 0.2:
        picture = _cropped(picture, random)
    return replace(sample, picture=picture)


def turned(sample: Sample, yaw: float, pitch: float, random: np.random.Generator) -> Sample:
    """Turn the head by two angles in radians, as if it had the depth of an average one, and move its jaw."""
    level, jaw = _depth(sample.landmarks[:2], sample).mean(), random.normal(0, 0.035) * EYE_GAP_PX
    mouth = sample.landmarks[3:].mean(axis=0)

    def source_offset(points: Floats) -> Floats:
        turn = (level - _depth(points, sample))[..., None] * np.tan([yaw, pitch])
        turn[..., 1] += jaw * _bump(points, mouth + np.array([0, 0.4 * EYE_GAP_PX]), (0.6, 0.45))
        return (turn + (points - SIDE_PX / 2) * (1 / np.cos([yaw, pitch]) - 1)).astype(np.float32)

    points = sample.points
    for _ in range(4):
        points = sample.points - source_offset(points)
    return replace(sample, picture=displaced(sample.picture, source_offset(FIELD_POINTS)), points=points)


def displaced(picture: Image, source_offsets: Floats) -> Image:
    sources = PIXELS + _enlarged(source_offsets)
    return cv2.remap(picture, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def relit(picture: Floats, sample: Sample, random: np.random.Generator) -> Floats:
    """Add a lamp from a random side, and patches of shade."""
    down, across = np.gradient(_depth(FIELD_POINTS, sample), SIDE_PX / FIELD_PX)
    lamp_x, lamp_y = random.normal(0, (1.2, 0.8))
    facing = (1 - across * lamp_x - down * lamp_y) / np.sqrt(
        (1 + across**2 + down**2) * (1 + lamp_x**2 + lamp_y**2)
    )
    ambient = random.uniform(0.12, 1)
    shade = ambient + (1 - ambient) * np.maximum(facing, 0)
    patches = cv2.resize(random.normal(0, 0.12, (6, 6)), shade.shape, interpolation=cv2.INTER_CUBIC)
    return picture * _enlarged(shade * np.exp(patches) / np.median(shade[14:34, 14:30]))


def through_camera(picture: Floats, random: np.random.Generator) -> Image:
    """Exposure, tone curve, flare, focus, sensor noise and compression, each at random."""
    exposure = np.exp(random.normal(-0.15, 0.45))
    picture = np.clip(picture * np.float32(exposure / 255), 1e-3, 1) ** np.float32(
        np.exp(random.normal(0, 0.25))
    )
    flare = random.uniform(0, 0.4) if random.random() < 0.25 else 0
    picture = 255 * (flare + (1 - flare) * picture)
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


def _cropped(picture: Image, random: np.random.Generator) -> Image:
    """As if the photo ended close to the face, and its edge were repeated or black beyond."""
    top, bottom, left, right = (int(random.integers(most)) for most in (45, 36, 50, 50))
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
    dome = 1.0 * np.exp(-((_head_radius(points, sample) / 0.95) ** 3))
    sockets = _bump(points, left_eye, (0.25, 0.18)) + _bump(points, right_eye, (0.25, 0.18))
    return EYE_GAP_PX * (dome + 0.3 * _bump(points, nose - (0, 3), (0.2, 0.3)) - 0.08 * sockets)


def _bump(points: Floats, centre: Floats, eye_gaps: tuple[float, float]) -> Floats:
    offsets = (points - centre) / (np.array(eye_gaps) * EYE_GAP_PX)
    return np.exp(-(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / 2)


def _enlarged(field: Floats) -> Floats:
    return cv2.resize(field.astype(np.float32), FRAME.size)
