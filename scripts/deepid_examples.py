"""The pictures that the DeepID networks learn from: the LFW people who may be fitted on, in disguises."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from fit_cohort import EYE_GAP_PX, FRAME, Sample, load_cohort, mirrored
from fit_disguises import disguised
from inputs import engine_from
from numpy.random import Generator

from facelatch_models.align.grey import GreyAligner, carry
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats, Image
from facelatch_models.recipes import RECIPES
from facelatch_models.stages import Arrays

HEAD_FRAME = RECIPES["deepid-jb"].align.build()
DISGUISES = 16
# About what the landmark cascade is off by, in eye gaps.
LANDMARK_ERROR = 0.035
BLENDS = 60_000
DONORS = 2
DONORS_TRIED = 12


def in_disguise(sample: Sample, cohort: Sequence[Sample], random: Generator) -> Sample:
    sample = disguised(sample, cohort, random)
    error = random.normal(0, LANDMARK_ERROR * EYE_GAP_PX, sample.points.shape)
    return replace(sample, points=(sample.points + error).astype(np.float32))


def crop(aligner: GreyAligner, sample: Sample) -> Image:
    return aligner.cut(sample.picture, aligner.matrix(sample.landmarks))


def named_heads(cohort: Sequence[Sample]) -> Arrays:
    """For the paper's networks: each photo plain and disguised, half of them mirrored, and whose they are."""
    random, crops = np.random.default_rng(0), []
    for sample in cohort:
        sides = (sample, mirrored(sample))
        looks = [*sides, *(in_disguise(sides[turn % 2], cohort, random) for turn in range(DISGUISES))]
        crops += [crop(HEAD_FRAME, look) for look in looks]
    people = np.repeat([sample.person for sample in cohort], DISGUISES + 2)
    return {"crops": np.array(crops), "people": people}


def blended(sample: Sample, donor: Sample, random: Generator) -> Sample:
    """A face that nobody has: random regions of one person's fade into another's."""
    fit = np.linalg.lstsq(np.column_stack([donor.landmarks, np.ones(5)]), sample.landmarks, rcond=None)[0]
    # Five points say little about a stretch, so the donor goes only most of the way.
    matrix = (0.7 * fit.T + 0.3 * np.eye(2, 3)).astype(np.float32)
    other = cv2.warpAffine(donor.picture, matrix, FRAME.size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    own, other = sample.picture.astype(np.float32), other.astype(np.float32)
    other *= (cv2.blur(own, (45, 45)) + 8) / (cv2.blur(other, (45, 45)) + 8)
    field = random.normal(0, 1, (7, 7)).astype(np.float32)
    # The same on both sides, or the two eyes would be different people's.
    field = cv2.resize(field + field[:, ::-1], FRAME.size, interpolation=cv2.INTER_CUBIC)
    share = np.clip(0.45 + 0.6 * field, 0, 1)
    points = sample.points.copy()
    points[:5] = (sample.landmarks + carry(donor.landmarks, matrix)) / 2
    return replace(
        sample, picture=np.clip(own + share * (other - own), 0, 255).astype(np.uint8), points=points
    )


def taught_faces(cohort: Sequence[Sample], teacher: Engine) -> Arrays:
    """For the taught network: disguised crops, and what the teacher makes of each face without its disguise.

    A few thousand photos are soon learnt by heart, so most of the faces are blends of three.
    """
    random, aligner = np.random.default_rng(1), RECIPES["classic"].align.build()
    both_ways = [*cohort, *map(mirrored, cohort)]
    shapes = np.array([sample.landmarks.ravel() for sample in both_ways])

    def lesson(sample: Sample) -> Floats:
        return teacher.template(cv2.merge([sample.picture] * 3), sample.face)

    def posed_like(sample: Sample) -> Sample:
        tried = random.integers(len(both_ways), size=DONORS_TRIED)
        return both_ways[tried[np.linalg.norm(shapes[tried] - sample.landmarks.ravel(), axis=1).argmin()]]

    crops, lessons = [], []
    for sample in cohort:
        looks = [sample, *(in_disguise(sample, cohort, random) for _ in range(DISGUISES // 2))]
        crops += [crop(aligner, look) for look in looks]
        lessons += [lesson(sample)] * len(looks)
    for number in range(BLENDS):
        sample = both_ways[number % len(both_ways)]
        for _ in range(DONORS):
            sample = blended(sample, posed_like(sample), random)
        crops.append(crop(aligner, in_disguise(sample, cohort, random)))
        lessons.append(lesson(sample))
    return {"crops": np.array(crops), "lessons": np.array(lessons)}


def lfw_cohort(data: Path, models: Path) -> list[Sample]:
    """The classic engine's cohort without Yale's people, who come last in it."""
    cohort = load_cohort(data, engine_from(models))
    first_of_yale = cohort[-1].person + 1 - len(list((data / "yale").iterdir()))
    return [sample for sample in cohort if sample.person < first_of_yale]


def heads_in(work: Path, data: Path, models: Path) -> Arrays:
    """`for_network` marks four people in five. As in the paper, the fifth is kept for Joint Bayesian."""
    heads = _kept(work / "heads.npz", lambda: named_heads(lfw_cohort(data, models)))
    return heads | {"for_network": heads["people"] % 5 > 0}


def lessons_in(work: Path, data: Path, models: Path) -> Arrays:
    teacher = engine_from(models, RECIPES["neural-int8"])
    return _kept(work / "lessons.npz", lambda: taught_faces(lfw_cohort(data, models), teacher))


def _kept(file: Path, make: Callable[[], Arrays]) -> Arrays:
    if not file.exists():
        np.savez(partial := file.with_suffix(".part.npz"), **make())
        partial.replace(file)
    with np.load(file) as archive:
        return dict(archive)
