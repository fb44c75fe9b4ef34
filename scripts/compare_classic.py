"""Refit the classic engine with one thing changed at a time, and print the table of docs/classic.md.

python scripts/compare_classic.py DATA MODELS

Only the people set aside for choosing settings are scored. Nothing is written.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from accuracy_sets import CHOOSING_FIFTHS, CHOOSING_HALF, FaceSets
from fit_cohort import Sample, load_cohort
from fit_projection import (
    CONDITIONS,
    Features,
    describe,
    fit,
    looks_at,
    means_by_person,
    nuisance_covariance,
    packed,
    shrunk,
)
from inputs import FOLDER, engine_from

from facelatch.lab.impostors import fit_table, impostors_among, raised_to
from facelatch.lab.subjects import Subject, look_with
from facelatch_models.calibration import DEFAULT_STRANGER_RATE
from facelatch_models.classify.conditions import ConditionsVerifier
from facelatch_models.classify.cosine import CosineVerifier
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image, unit
from facelatch_models.project.cohort import CohortProjection
from facelatch_models.recipes import RECIPES, Recipe
from facelatch_models.stages import Arrays, Stage, Verifier

DISGUISES = 3
ROSTER_SIZE = 100
SETS = ("gatech", "orl", "visits")
UNFITTED = replace(RECIPES["classic"], project=None)


class JointBayesian:
    """The log-likelihood ratio of "same person", with diagonal covariances, as one dot product."""

    def __init__(self, templates: Floats, people: np.ndarray) -> None:
        means = means_by_person(templates, people)
        # The conditions are all zero here, and a variance of zero cannot be divided by.
        self.between, self.within = means.var(axis=0) + 1e-9, (templates - means[people]).var(axis=0) + 1e-9

    def reference(self, templates: Floats, weights: Floats) -> Floats:
        trust = weights.sum() * self.between / (weights.sum() * self.between + self.within)
        mean = trust * np.average(templates, 0, weights)
        same, anyone = (1 - trust) * self.between + self.within, self.between + self.within
        constant = -(mean**2 / same + np.log(same / anyone)).sum() / 2
        return np.hstack([mean / same, (1 / anyone - 1 / same) / 2, constant])

    def query(self, template: Floats) -> Floats:
        return np.hstack([template, template**2, 1])


class AdaptiveSNorm:
    """The cosine, less the mean of each side's best scores against the cohort."""

    def __init__(self, cohort: Floats, best: int = 20) -> None:
        self.cohort, self.best = cohort, best

    def reference(self, templates: Floats, weights: Floats) -> Floats:
        mean = unit(weights @ templates)
        return np.hstack([mean, self._handicap(mean), 1])

    def query(self, template: Floats) -> Floats:
        return np.hstack([template, 1, self._handicap(template)])

    def _handicap(self, row: Floats) -> float:
        return -np.sort(self.cohort @ row)[-self.best :].mean() / 2


class Centring:
    """No projection: only the describers' scales and the cohort's mean."""

    def __init__(self, features: Features) -> None:
        self.mean, self.scales = features.rows.mean(axis=(0, 1)), features.scales

    def transform(self, rows: Floats) -> Floats:
        return (rows - self.mean) * self.scales


def with_parts(engine: Engine, **parts: object) -> Engine:
    changed = copy(engine)
    vars(changed).update(parts)
    return changed


def jittered_template(engine: Engine, image: Image, face: Face) -> Floats:
    shifts = np.random.default_rng(0).normal(0, 0.012 * face.box.width, (8, 5, 2))
    return unit(sum(engine.template(image, replace(face, landmarks=face.landmarks + s)) for s in shifts))


def towards_sface(features: Features, embeddings: Floats) -> Floats:
    """Ridge weights from the scaled features to the embeddings, with the nuisance as the ridge."""
    photos = features.rows.mean(axis=1) * features.scales
    photos -= photos.mean(axis=0)
    covariance = photos.T @ photos / len(photos) + shrunk(nuisance_covariance(features))
    return np.linalg.solve(covariance, photos.T @ (embeddings - embeddings.mean(axis=0)))


def variants(cohort: Sequence[Sample], neural: Engine) -> Iterator[tuple[str, Engine]]:
    looks, people = looks_at(cohort, DISGUISES), [sample.person for sample in cohort]

    def refitted(recipe: Recipe, looks_per_photo: int | None = None) -> Engine:
        engine = Engine(recipe)
        arrays = fit(describe(engine, [photo[:looks_per_photo] for photo in looks], people))
        return with_parts(engine, projection=CohortProjection().load_arrays(arrays))

    features = describe(Engine(UNFITTED), looks, people)
    arrays = fit(features)
    whole = with_parts(Engine(UNFITTED), projection=CohortProjection().load_arrays(arrays))

    def projected(arrays: Arrays, **settings: float) -> Engine:
        return with_parts(whole, projection=CohortProjection(**settings).load_arrays(arrays))

    yield "the engine", whole
    yield "no credit for varied photos", with_parts(whole, verifier=ConditionsVerifier(CONDITIONS, 0))
    cosine = partial(with_parts, verifier=CosineVerifier())
    yield "and no conditions", cosine(projected(arrays, conditions_weight=0))
    linear = projected(arrays, conditions_weight=0, neighbours=0)
    yield "and no neighbours removed: the linear map", cosine(linear)
    yield "and no projection", cosine(whole, projection=Centring(features))
    templates = linear.projection.transform(features.rows.reshape(-1, len(features.scales)))
    owners = np.repeat(features.people, DISGUISES + 1)
    s_norm = AdaptiveSNorm(unit(means_by_person(templates, owners)))
    yield "linear map, adaptive S-norm", with_parts(linear, verifier=s_norm)
    yield "linear map, Joint Bayesian", with_parts(linear, verifier=JointBayesian(templates, owners))
    conditions = (arrays["weights"] * arrays["output_scales"])[:, -CONDITIONS:]
    embeddings = np.array([neural.template(cv2.merge([grey] * 3), face) for (grey, face), *_ in looks])
    taught = packed(features, towards_sface(features, embeddings), conditions)
    yield "regressed towards SFace", projected(taught)
    yield "jittered enrolment", with_parts(whole, enrolment_template=partial(jittered_template, whole))
    yield "YuNet's faces and landmarks", with_parts(whole, detector=neural.detector)
    yield "no disguises", refitted(UNFITTED, looks_per_photo=1)
    plain_light = Stage("grey", {**UNFITTED.align.settings, "light_radius_px": None})
    yield "light not evened", refitted(replace(UNFITTED, align=plain_light))
    for name in ("hog", "lpq", "igfc"):
        stages = tuple(stage for stage in UNFITTED.describe if stage.name == name)
        yield f"{name.upper()} alone", refitted(replace(UNFITTED, describe=stages))


def admitted(verifier: Verifier, subjects: Sequence[Subject], threshold: float) -> float:
    """The share of members' later visits that reach the threshold. A face not found does not."""
    reached = []
    for subject in subjects:
        for visit in subject.later_visits:
            if not subject.enrolment or not len(visit):
                reached.append(False)
                continue
            reference = verifier.reference(np.array(subject.enrolment), np.ones(len(subject.enrolment)))
            reached.append(np.mean([reference @ verifier.query(frame) for frame in visit]) >= threshold)
    return float(np.mean(reached))


def judged(engine: Engine, data: Path) -> list[str]:
    """Members admitted at one threshold for all sets, then how far each set's strangers stand above LFW's."""
    sets = FaceSets(data, partial(look_with, engine))
    groups = [*(sets.small(name, CHOOSING_HALF) for name in SETS), sets.lfw(CHOOSING_FIFTHS["classic"])]
    *small, lfw = (impostors_among(engine.verifier, subjects, subjects) for subjects in groups)
    table = fit_table(engine.recipe.maker, lfw)
    for impostors in small:
        table = raised_to(table, impostors)
    threshold = table.threshold(DEFAULT_STRANGER_RATE, ROSTER_SIZE)
    leads = ((np.median(other.scores) - np.median(lfw.scores)) / lfw.scores.std() for other in small)
    shares = [f"{admitted(engine.verifier, subjects, threshold):.0%}" for subjects in groups]
    return [*shares, ", ".join(f"{lead:.1f}" for lead in leads)]


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    neural = engine_from(models)
    for name, engine in variants(load_cohort(data, neural), neural):
        click.echo("| " + " | ".join([name, *judged(engine, data)]) + " |")


if __name__ == "__main__":
    main()
