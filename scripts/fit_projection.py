"""Fit the classic engine's projection and its cohort of neighbours. Fit the landmarks first.

python scripts/fit_projection.py DATA MODELS
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import click
import cv2
import numpy as np
from fit_cohort import Sample, load_cohort
from fit_disguises import disguised
from inputs import FOLDER, engine_from
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from sklearn.utils.extmath import randomized_svd

from facelatch_models.align.landmark_cascade import LandmarkCascade
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image, unit
from facelatch_models.fitted import save_fitted
from facelatch_models.project.cohort import WEIGHT_FILES
from facelatch_models.recipes import RECIPES
from facelatch_models.stages import Arrays

DISGUISES = 15
DIMENSIONS = 512
CONDITIONS = RECIPES["classic"].verify.settings["conditions"]
# How much each kind of describer counts, as the root of its total variance.
STRENGTHS = {"igfc": 0.4, "hog": 1.0, "lpq": 0.9}
# Real photos of one person differ in ways that no disguise does, but there are few of them.
REAL_VARIATION_WEIGHT = 0.5
SHRINKAGE = 1.5
# 0 leaves each direction its variance and 0.5 makes them all equal. The largest are what groups share.
FLATTENING = 0.25


@dataclass(frozen=True, eq=False)
class Features:
    """`rows` is (photos, looks at each, features); `scales` evens out the describers."""

    rows: Floats
    people: NDArray[np.intp]
    scales: Floats


def looks_at(cohort: Sequence[Sample], disguises: int) -> list[list[tuple[Image, Face]]]:
    """Each photo, plain and then disguised, with the landmarks that the door itself would place."""
    random, cascade = np.random.default_rng(0), LandmarkCascade(confidence=0)

    def look(sample: Sample) -> tuple[Image, Face]:
        return sample.picture, cascade.refine(sample.picture, sample.face)

    return [
        [look(sample), *(look(disguised(sample, cohort, random)) for _ in range(disguises))]
        for sample in cohort
    ]


def describe(
    engine: Engine, looks: Sequence[Sequence[tuple[Image, Face]]], people: Sequence[int]
) -> Features:
    crops = np.array([engine.aligner.align(*look) for photo in looks for look in photo])
    blocks = [describer.transform(crops) for describer in engine.describers]
    names = [stage.name for stage in engine.recipe.describe]
    spreads = np.array([block[::7].var(axis=0).sum() for block in blocks])
    kinds = np.array([spreads[[name == other for other in names]].sum() for name in names])
    scales = np.repeat([STRENGTHS[name] for name in names] / np.sqrt(kinds), [b.shape[1] for b in blocks])
    rows = np.hstack(blocks).reshape(len(looks), -1, len(scales))
    return Features(rows, np.unique(people, return_inverse=True)[1], scales.astype(np.float32))


def means_by_person(photos: Floats, people: NDArray[np.intp]) -> Floats:
    return np.array([photos[people == person].mean(axis=0) for person in range(people.max() + 1)])


def nuisance_covariance(features: Features) -> Floats:
    """How the scaled features of one person vary."""
    photos = features.rows.mean(axis=1)
    disguise = (features.rows - photos[:, None]).reshape(-1, photos.shape[1])
    real = photos - means_by_person(photos, features.people)[features.people]
    repeats = len(photos) - int(features.people.max()) - 1
    covariance = disguise.T @ disguise / len(disguise) + real.T @ real * (REAL_VARIATION_WEIGHT / repeats)
    return covariance * np.outer(features.scales, features.scales)


def shrunk(covariance: Floats) -> Floats:
    return covariance + np.eye(len(covariance), dtype=np.float32) * (SHRINKAGE * covariance.diagonal().mean())


def discriminants(features: Features, nuisance: Floats) -> tuple[Floats, Floats]:
    """The directions in which faces differ most for their nuisance, and the variance along each.

    Each direction has unit nuisance. The eigenproblem is solved among the photos, which are fewer than the
    features.
    """
    photos = features.rows.mean(axis=1)
    root = cholesky(shrunk(nuisance), lower=True)
    white = solve_triangular(root, ((photos - photos.mean(axis=0)) * features.scales).T, lower=True)
    values, vectors = np.linalg.eigh(white.T @ white)
    values, vectors = values[::-1][:DIMENSIONS], vectors[:, ::-1][:, :DIMENSIONS]
    directions = solve_triangular(root, white @ vectors / np.sqrt(values), lower=True, trans="T")
    return directions, values / len(photos)


def main_conditions(nuisance: Floats) -> Floats:
    """The directions in which one person's features vary the most."""
    directions, variances, _ = randomized_svd(nuisance, CONDITIONS, n_iter=4, random_state=0)
    return directions / variances**FLATTENING


def packed(features: Features, who: Floats, conditions: Floats) -> Arrays:
    """What `CohortProjection.load_arrays` takes, for two sets of weights that apply to the scaled features."""
    photos = features.rows.mean(axis=1)
    mean = photos.mean(axis=0)
    cohort = unit((means_by_person(photos, features.people) - mean) * features.scales @ who)
    weights = np.hstack([who, conditions])
    # Seven bits a weight compress to under the limit on a shipped file.
    output_scales = np.abs(weights).max(axis=0) / 63
    return {
        "weights": np.rint(weights / output_scales).astype(np.int8),
        "feature_scales": features.scales,
        "output_scales": output_scales,
        "mean": mean,
        "cohort": np.rint(cohort * (127 / np.abs(cohort).max(axis=1, keepdims=True))).astype(np.int8),
    }


def fit(features: Features) -> Arrays:
    nuisance = nuisance_covariance(features)
    who, variances = discriminants(features, nuisance)
    return packed(features, who / variances**FLATTENING, main_conditions(nuisance))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    cohort = load_cohort(data, engine_from(models))
    engine = Engine(replace(RECIPES["classic"], project=None))
    arrays = fit(describe(engine, looks_at(cohort, DISGUISES), [sample.person for sample in cohort]))
    parts = np.array_split(arrays.pop("weights"), len(WEIGHT_FILES), axis=1)
    for name, weights in zip(WEIGHT_FILES, parts, strict=True):
        save_fitted(name, {"weights": weights})
    save_fitted("cohort", arrays)
    click.echo(
        f"{len(cohort):,} photos of {len(arrays['cohort']):,} people, {len(arrays['mean']):,} features"
    )


if __name__ == "__main__":
    main()
