"""DeepID with and without Joint Bayesian: naming people, and telling whether two photos show the same one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from facelatch.errors import Problem
from facelatch.lab.closed_set import describe, named_rightly
from facelatch.lab.crops import Crops
from facelatch.lab.data import Data
from facelatch.lab.papers.protocols import training_counts, unseen_in_lfw
from facelatch.lab.results import Chart, Curve, Result, Row, Table
from facelatch_models.faces import Floats, unit
from facelatch_models.pipeline import pipeline
from facelatch_models.recipes import RECIPES, Recipe
from facelatch_models.stages import Stage

TRAINING_PHOTOS = (8, 5, 3, 1)
MOST_PHOTOS = 1000
FALSE_PERCENTS = (10, 1, 0.1)
NOTE = "The paper gives no figure. Its networks learnt from CelebFaces, and ours from other people of LFW."


def recipes() -> dict[str, Recipe]:
    papers = RECIPES["deepid-jb"]
    cosine = replace(papers, verify=Stage("cosine"))
    return {
        "one network, cosine": replace(cosine, describe=cosine.describe[:1]),
        "three networks, cosine": cosine,
        **{name: RECIPES[name] for name in ("deepid-jb", "classic", "classic-deepid")},
    }


def run(data: Data) -> Iterator[Result]:
    for crops in data.sets("orl", "gatech", "lfw", most_people=MOST_PHOTOS, of_lfw=unseen_in_lfw):
        if len(crops.people) > MOST_PHOTOS:
            data.warn(f"only the first {MOST_PHOTOS:,} photos of {crops.name} are used")
            crops = crops.where(np.arange(len(crops.people)) < MOST_PHOTOS)
        yield from _results(crops)


def _results(crops: Crops) -> Iterator[Result]:
    # Most of LFW's people have one photo, which leaves too few to name.
    counts = [] if crops.name == "lfw" else training_counts(crops, TRAINING_PHOTOS)
    named, paired, curves = [], [], []
    for name, recipe in recipes().items():
        # Every method names by its best score, so that they differ in nothing else.
        model = pipeline(replace(recipe, nominate=None))
        features = describe(model, crops.images)
        for count in counts:
            right = named_rightly(model, features, crops.people, crops.first(count))
            named.append(Row(name, f"first {count}", right.percent))
        templates = model["project"].transform(features) if recipe.project else features
        same, different = _pair_scores(recipe, unit(templates), crops)
        for rate in FALSE_PERCENTS:
            paired.append(Row(name, f"at {rate}% false", _accepted(same, different, rate)))
        rates = np.geomspace(min(FALSE_PERCENTS) / 10, 100, 41).tolist()
        curves.append(Curve(name, rates, [_accepted(same, different, rate) for rate in rates]))
    if named:
        yield Table(f"Named rightly ({crops.name})", named, NOTE)
    title = f"Pairs of one person accepted ({crops.name})"
    yield Table(title, paired, f"{len(same):,} pairs of one person and {len(different):,} of two.")
    axes = "pairs of two people accepted, %", "pairs of one person accepted, %"
    yield Chart(f"pairs-{crops.name}", title, *axes, curves, log_x=True)


def _pair_scores(recipe: Recipe, templates: Floats, crops: Crops) -> tuple[Floats, Floats]:
    """Of every pair of photos: those of one person, and those of two."""
    verifier = recipe.verify.build()
    references = np.array([verifier.reference(row[None], np.ones(1, np.float32)) for row in templates])
    first, second = np.triu_indices(len(templates), 1)
    scores = (references @ np.array([verifier.query(row) for row in templates]).T)[first, second]
    same = crops.people[first] == crops.people[second]
    if same.all() or not same.any():
        raise Problem(f"{crops.name} needs two or more people, and two photos of one of them")
    return scores[same], scores[~same]


def _accepted(same: Floats, different: Floats, false_percent: float) -> float:
    return 100 * float(np.mean(same >= np.quantile(different, 1 - false_percent / 100)))
