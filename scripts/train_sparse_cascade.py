"""Train a cascade on sparse granular features. Faces and their landmarks are model-labelled, by YuNet.

python scripts/train_sparse_cascade.py DATA MODELS sparse
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
from fit_cohort import Sample, load_cohort, mirrored
from fit_disguises import disguised
from fit_landmarks import scenes
from inputs import FOLDER, engine_from
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from sparse_boosting import boost_stage, stacked

from facelatch_models.align.five_point import similarity
from facelatch_models.align.grey import carry, warp_grey
from facelatch_models.detect.granules import WINDOW_PX, GranuleSpace
from facelatch_models.detect.sparse_cascade import BoostedStage, Pyramid, stages_to_arrays, survivors
from facelatch_models.detect.viola_jones import FACE_IN_WINDOW
from facelatch_models.faces import Face, Image
from facelatch_models.fitted import save_fitted
from facelatch_models.windows import to_grey

# More from one picture would be the same thing over and over.
MOST_FROM_ONE_BACKGROUND = 12
MOST_BACKGROUNDS_A_STAGE = 12_000


@dataclass(frozen=True)
class Plan:
    faces: int
    turned: int
    non_faces: int
    stages: int
    detection: float = 0.999
    false_alarms: float = 0.5
    disguised_share: float = 0.0


PLANS = {
    # The paper's, which leaves the number of non-faces open.
    "sparse": Plan(faces=3000, turned=700, non_faces=6000, stages=15),
    "sparse-deep": Plan(faces=15_000, turned=3500, non_faces=7000, stages=17, disguised_share=0.5),
}

Background = tuple[Image, list[Face]]


def window_of(sample: Sample, tilt_degrees: float, random: Generator) -> Image:
    """Off in place and size by as much as the nearest window of a search is."""
    middle = (WINDOW_PX - 1) / 2
    shake = cv2.getRotationMatrix2D((middle, middle), tilt_degrees, np.exp(random.uniform(-0.08, 0.08)))
    target = carry(FACE_IN_WINDOW.landmarks * WINDOW_PX - 0.5, shake) + random.uniform(-1, 1, 2)
    return warp_grey(sample.picture, similarity(sample.landmarks, target), (WINDOW_PX, WINDOW_PX))


def face_windows(cohort: Sequence[Sample], plan: Plan, random: Generator) -> Image:
    """Half of the turned faces are those that look furthest aside, and half are tilted by 12 to 25 degrees."""

    def yaw(sample: Sample) -> float:
        return abs(sample.landmarks[2, 0] - sample.landmarks[[0, 1, 3, 4], 0].mean())

    def draw(samples: Sequence[Sample], number: int, least_tilt: float, most_tilt: float) -> Iterator[Image]:
        for index in np.resize(random.permutation(len(samples)), number):
            sample = samples[index] if random.random() < 0.5 else mirrored(samples[index])
            if random.random() < plan.disguised_share:
                sample = disguised(sample, cohort, random)
            yield window_of(sample, random.choice((-1, 1)) * random.uniform(least_tilt, most_tilt), random)

    by_yaw, half = sorted(cohort, key=yaw), plan.turned // 2
    frontal, aside = by_yaw[: -len(cohort) // 8], by_yaw[-len(cohort) // 8 :]
    upright = draw(frontal, plan.faces - 2 * half, 0, 8)
    return np.array([*upright, *draw(aside, half, 0, 8), *draw(frontal, half, 12, 25)])


def false_alarms_in(background: Background, stages: Sequence[BoostedStage], random: Generator) -> Image:
    """Windows that pass `stages` and are on no face. Each call sees the picture at a new angle and size."""
    grey, faces = background
    zoom, middle = random.uniform(0.7, 1), np.array(grey.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(middle, random.choice((0, 0, 90, 180, 270)) + random.normal(0, 8), zoom)
    size = np.rint(2 * zoom * middle).astype(int)
    matrix[:, 2] += size / 2 - middle
    # Mirroring at the edge would make faces that have no label.
    pyramid = Pyramid(cv2.warpAffine(grey, matrix, size, borderMode=cv2.BORDER_REPLICATE), scale_step=1.25)
    places, _ = survivors(stages, GranuleSpace(pyramid.picture), pyramid.places)
    for face in faces:
        squares, side = pyramid.squares(places), zoom * face.box.height / FACE_IN_WINDOW.box.height
        offsets = squares[:, :2] + squares[:, 2:] / 2 - carry(np.array(face.box.centre), matrix)
        on_face = (np.hypot(*offsets.T) < 0.35 * side) & (np.abs(np.log(squares[:, 2] / side)) < 0.55)
        places = places[~on_face]
    corners = np.divmod(random.permutation(places)[:MOST_FROM_ONE_BACKGROUND], pyramid.picture.shape[1])
    return sliding_window_view(pyramid.picture, (WINDOW_PX, WINDOW_PX))[corners]


def passing(stages: Sequence[BoostedStage], windows: Image) -> tuple[Image, np.ndarray]:
    places, scores = survivors(stages, *stacked(windows))
    return windows[places // WINDOW_PX**2], scores


def train(
    faces: Image, backgrounds: Sequence[Background], plan: Plan, random: Generator
) -> list[BoostedStage]:
    """Before each stage, the non-faces are topped up with the cascade's own mistakes: the bootstrap."""
    stages: list[BoostedStage] = []
    others = faces[:0]
    while len(stages) < plan.stages:
        found, wanted = [others], plan.non_faces - len(others)
        while wanted > 0 and len(found) <= MOST_BACKGROUNDS_A_STAGE:
            found.append(false_alarms_in(backgrounds[random.integers(len(backgrounds))], stages, random))
            wanted -= len(found[-1])
        if wanted > plan.non_faces / 2:
            break
        faces, face_scores = passing(stages, faces)
        others, other_scores = passing(stages, np.concatenate(found))
        windows, scores = np.concatenate([faces, others]), np.append(face_scores, other_scores)
        is_face = np.arange(len(windows)) < len(faces)
        stages.append(boost_stage(windows, is_face, scores, plan.detection, plan.false_alarms, random))
        before, others = len(others), passing(stages, others)[0]
        click.echo(
            f"stage {len(stages)}: {len(stages[-1].tables)} features on {len(faces):,} faces; {len(others):,} of "
            f"{before:,} others pass; {len(found) - 1:,} backgrounds searched; {time.process_time():.0f} s"
        )
    return stages


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
@click.argument("name", type=click.Choice(list(PLANS)))
def main(data: Path, models: Path, name: str) -> None:
    cv2.setNumThreads(1)
    random, labeller, plan = np.random.default_rng(0), engine_from(models), PLANS[name]
    faces = face_windows(load_cohort(data, labeller), plan, random)
    backgrounds = [(to_grey(scene), labeller.detector.detect(scene, 16)) for scene in scenes(data)]
    click.echo(f"{len(faces):,} faces, {len(backgrounds):,} backgrounds")
    save_fitted(f"cascade-{name}", stages_to_arrays(train(faces, backgrounds, plan, random)))


if __name__ == "__main__":
    main()
