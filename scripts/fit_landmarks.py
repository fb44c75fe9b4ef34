"""Fit the landmark cascade, its box and its face-or-not judge, on labels made by YuNet.

python scripts/fit_landmarks.py DATA MODELS
"""

from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
from fit_cohort import Sample, fitting_photos, load_cohort, mirrored
from fit_disguises import disguised
from inputs import FOLDER, engine_from
from sklearn.linear_model import LogisticRegression, Ridge

from facelatch_models.align.grey import MEAN_SHAPE, carry, carry_back
from facelatch_models.align.landmark_cascade import JUDGE, STEPS, VIEW, Step
from facelatch_models.detect.viola_jones import FACE_IN_WINDOW, ViolaJones
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image
from facelatch_models.fitted import save_fitted

DISGUISES = 6
RIDGE = 100.0


def shaken(landmarks: Floats, strength: float, random: np.random.Generator) -> Floats:
    """A first guess: the mean shape, off by about as much as a Viola-Jones box is when `strength` is 1."""
    turn = np.exp(strength * complex(random.normal(0, 0.13), random.normal(0, 0.17)))
    shape = (MEAN_SHAPE @ (1, 1j) * turn + strength * complex(*random.normal(0, 0.16, 2))) * VIEW.eye_gap_px
    centre = (np.array(VIEW.size) - 1) / 2
    return carry_back(np.column_stack([shape.real, shape.imag]) + centre, VIEW.matrix(landmarks))


class Views:
    """Many faces on their way through the cascade, each with its view and its landmarks so far."""

    def __init__(self) -> None:
        self.views: list[Image] = []
        self.landmarks: list[Floats] = []

    def add(self, picture: Image, guess: Floats) -> Floats:
        to_view = VIEW.matrix(guess)
        self.views.append(VIEW.cut(picture, to_view))
        self.landmarks.append(carry(guess, to_view))
        return to_view

    def look(self, step: Step) -> tuple[Floats, list[Floats]]:
        features, matrices = zip(*map(step.look, self.views, self.landmarks), strict=True)
        return np.stack(features), list(matrices)

    def move(self, weights: Floats, features: Floats, matrices: list[Floats]) -> None:
        self.landmarks = list(map(carry_back, (features @ weights.T).reshape(-1, 5, 2), matrices))


def regress(features: Floats, targets: Floats) -> Floats:
    """Ridge weights whose last column, for the constant feature, is the intercept."""
    fitted = Ridge(RIDGE).fit(features[:, :-1], targets.reshape(len(features), -1))
    return np.column_stack([fitted.coef_, fitted.intercept_]).astype(np.float32)


def scenes(data: Path) -> Iterator[Image]:
    for _, photo in fitting_photos(data):
        yield photo
    for path in [data / "videos" / "no_faces.mp4", *sorted((data / "videos" / "standing").iterdir())]:
        video = cv2.VideoCapture(str(path))
        while (frame := video.read()[1]) is not None:
            if video.get(cv2.CAP_PROP_POS_FRAMES) % 25 == 1:
                yield frame


def non_faces(data: Path, labeller: Engine, random: np.random.Generator) -> Views:
    """What Viola-Jones mistakes for a face, and random windows, including ones on part of a real face."""
    cascade, views = ViolaJones(), Views()
    for scene in scenes(data):
        real = labeller.detector.detect(scene, 16)
        height, width = scene.shape[:2]
        sides = np.exp(random.uniform(np.log(30), np.log(height), 5))
        windows = [FACE_IN_WINDOW.moved(s, *(random.random(2) * (width - s, height - s))) for s in sides]
        hits = cascade.search(scene, 24, height, 1.15)
        for face in hits + windows:
            if _is_clear_of(face, real):
                views.add(scene, face.landmarks)
        for face in cascade.search(upside_down := cv2.flip(scene, 0), 32, height, 1.15):
            views.add(upside_down, face.landmarks)
    return views


def _is_clear_of(window: Face, faces: list[Face]) -> bool:
    return all(window.box.overlap(face.box) < 0.2 for face in faces)


def fit(cohort: list[Sample], others: Views, random: np.random.Generator) -> dict[str, Floats]:
    faces, truths, sizes, weights = Views(), [], [], {}
    for sample in (cohort + [mirrored(sample) for sample in cohort]) * DISGUISES:
        sample = disguised(sample, cohort, random)
        # Tracking starts from nearly the right place, and detection from far off.
        to_view = faces.add(sample.picture, shaken(sample.landmarks, random.choice([0.3, 1, 1.2]), random))
        truths.append(carry(sample.points, to_view))
        sizes.append(sample.box_size * np.hypot(*to_view[0, :2]))
    for index, step in enumerate(STEPS):
        features, matrices = faces.look(step)
        weights[f"step{index}"] = moves = regress(
            features, np.array(list(map(carry, truths, matrices)))[:, :5]
        )
        faces.move(moves, features, matrices)
        others.move(moves, *others.look(step))
        errors = np.linalg.norm(np.array(faces.landmarks) - np.array(truths)[:, :5], axis=2).mean(axis=1)
        click.echo(f"step {index}: median error {np.median(errors) / VIEW.eye_gap_px:.3f} eye gaps")

    features, matrices = faces.look(JUDGE)
    boxes = [
        (*carry(truth[5], matrix), *size * np.hypot(*matrix[0, :2]))
        for truth, size, matrix in zip(truths, sizes, matrices, strict=True)
    ]
    weights["box"] = regress(features, np.array(boxes))
    placed, wrong = features[errors < 0.15 * VIEW.eye_gap_px], others.look(JUDGE)[0]
    is_face = np.arange(len(placed) + len(wrong)) < len(placed)
    judge = LogisticRegression(C=0.3, max_iter=300).fit(np.vstack([placed, wrong])[:, :-1], is_face)
    weights["faceness"] = np.append(judge.coef_[0], judge.intercept_).astype(np.float32)
    click.echo(f"judge: {len(placed)} faces, {len(wrong)} others")
    return weights


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    random, labeller = np.random.default_rng(0), engine_from(models)
    save_fitted("landmarks", fit(load_cohort(data, labeller), non_faces(data, labeller, random), random))


if __name__ == "__main__":
    main()
