"""PMLPQ against LPQ and MFA: matching degrees, resolution, occlusion, expressions and template replacement."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from facelatch.lab.closed_set import describe, named_rightly
from facelatch.lab.conditions import EXPRESSIONS, NEUTRAL, conditions_of
from facelatch.lab.crops import Crops
from facelatch.lab.damage import coarsened, occluded
from facelatch.lab.data import Data
from facelatch.lab.folders import Warn
from facelatch.lab.papers.pmlpq_trials import MAX_PEOPLE, Fitted, Group, Outcome, draw_groups
from facelatch.lab.papers.protocols import close_up
from facelatch.lab.results import Chart, Curve, Result, Row, Sheet, Table
from facelatch_models.align.found_face import FoundFace
from facelatch_models.faces import Image
from facelatch_models.match.replacement import RenewedTemplates
from facelatch_models.papers.pmlpq import SIZE
from facelatch_models.pipeline import pipeline
from facelatch_models.recipes import RECIPES

PAPERS_SETS = ("orl", "yale_b", "ar")
# The groups are drawn from these. AR has 126.
MOST_PEOPLE = 200
COARSER = (1, 2, 4, 6, 8)
OCCLUDED_PERCENTS = (10, 20, 30, 40, 50)
PAPER_OCCLUDED = (65.2, 50.8, 38.1, 24.8, 20.7)
# Tables 1 and 2, group by group.
PAPER_DEGREES = {
    "same person": {
        "pmlpq": (0.948, 0.921, 0.938, 0.946, 0.942),
        "lpq": (0.942, 0.918, 0.926, 0.935, 0.928),
        "mfa": (0.936, 0.919, 0.919, 0.938, 0.935),
    },
    "different people": {
        "pmlpq": (0.368, 0.325, 0.332, 0.346, 0.302),
        "lpq": (0.442, 0.418, 0.426, 0.365, 0.421),
        "mfa": (0.536, 0.339, 0.406, 0.538, 0.415),
    },
}
ENROLLED_PHOTOS, MAX_DAYS = 3, 64
DAY_S = 86400

Damage = Callable[[Image], Image]
Outcomes = dict[str, dict[str, Outcome]]
"""By method, and then by what was done to the photos."""


def run(data: Data) -> Iterator[Result]:
    for crops in data.sets(*PAPERS_SETS, "yale", most_people=MOST_PEOPLE):
        # In a collection, Yale only stands in for the expressions of AR.
        if crops.name != "yale" or not data.is_collection:
            yield from _protocols(crops, data.warn)
        named = set(conditions_of(crops))
        if NEUTRAL in named and named & set(EXPRESSIONS):
            yield from _by_expression(crops.first_people(MAX_PEOPLE), data.warn)


def methods(training: Crops, warn: Warn) -> dict[str, Pipeline]:
    """The paper's LPQ is "a 256 dimensional vector". `lpq` has as many cells as PMLPQ has points, which is fairer."""
    models = {name: pipeline(name) for name in ("pmlpq", "pmlpq-robust", "lpq", "mfa")}
    if training.counts.max() < 2:
        warn(f"mfa is left out: it needs two training photos of a person, and {training.name} gives one")
        del models["mfa"]
    return models | {"lpq, one histogram": pipeline("lpq").set_params(describe__grid=(1, 1))}


def _protocols(everybody: Crops, warn: Warn) -> Iterator[Result]:
    drawn = draw_groups(everybody)
    used = np.any([group.train | group.test for group in drawn], axis=0)
    groups = [Group(group.train[used], group.test[used]) for group in drawn]
    crops = close_up(everybody.where(used), SIZE)
    crops = replace(crops, images=pipeline("pmlpq")["crop"].transform(crops.images))
    models = methods(crops.where(groups[0].train), warn)
    fitted = {method: Fitted(model, crops, groups) for method, model in models.items()}

    random = np.random.default_rng(1)
    coarse = {f"1/{times}": _damaged(crops, partial(coarsened, times=times)) for times in COARSER}
    covered = {
        f"{n}%": _damaged(crops, partial(occluded, share=n / 100, random=random)) for n in OCCLUDED_PERCENTS
    }
    yield Sheet(
        f"{crops.name}-damage",
        f"A test photo by resolution and occlusion ({crops.name})",
        {label: images[0] for label, images in (coarse | covered).items()},
    )
    yield from _matching_degrees(crops.name, fitted)
    yield from _by_resolution(crops.name, by_resolution := _outcomes(fitted, coarse))
    yield from _by_occlusion(crops.name, by_occlusion := _outcomes(fitted, covered))
    examples = {"1/4": coarse["1/4"], "30%": covered["30%"]}
    yield _by_part(fitted["pmlpq"], by_resolution["pmlpq"] | by_occlusion["pmlpq"], examples)
    yield from _replacement(
        close_up(everybody.where(everybody.first(MAX_DAYS)).first_people(MAX_PEOPLE), SIZE)
    )


def _matching_degrees(name: str, fitted: Mapping[str, Fitted]) -> Iterator[Table]:
    means = {method: list(fit.mean_degrees()) for method, fit in fitted.items()}
    for pairs, paper in PAPER_DEGREES.items():
        rows = [
            Row(
                method,
                f"group {i + 1}",
                mean[pairs],
                paper[method][i] if name == "orl" and method in paper else None,
                "",
            )
            for method, own in means.items()
            for i, mean in enumerate(own)
        ]
        yield Table(
            f"Matching degree, {pairs} ({name})", rows, "The paper does not say which set it used here."
        )


def _by_resolution(name: str, outcomes: Outcomes) -> Iterator[Result]:
    title = f"Recognition by resolution ({name})"
    yield Table(
        title, _rows(outcomes), "Test photos lose resolution. The paper gives only curves, which are lost."
    )
    curves = _curves(outcomes, COARSER)
    yield Chart(f"{name}-resolution", title, "times fewer pixels each way", "recognised, %", curves)


def _by_occlusion(name: str, outcomes: Outcomes) -> Iterator[Result]:
    title, x_label = f"Recognition by occlusion ({name})", "share of the photo covered, %"
    rows, curves = _rows(outcomes), _curves(outcomes, OCCLUDED_PERCENTS)
    if name in PAPERS_SETS:
        paper = dict(zip(outcomes["pmlpq"], PAPER_OCCLUDED, strict=True))
        rows = [replace(row, paper=paper[row.condition]) if row.method == "pmlpq" else row for row in rows]
        curves.append(Curve("pmlpq", OCCLUDED_PERCENTS, PAPER_OCCLUDED, from_paper=True))
    yield Table(
        title, rows, "A black block on the test photos. The paper names neither its set nor its occluder."
    )
    yield Chart(f"{name}-occlusion", title, x_label, "recognised, %", curves)
    times = _curves(outcomes, OCCLUDED_PERCENTS, lambda outcome: outcome.ms_a_face)
    yield Chart(f"{name}-time", f"Time by occlusion ({name})", x_label, "processor time a face, ms", times)


def _by_part(whole: Fitted, known: Mapping[str, Outcome], photos: Mapping[str, Image]) -> Table:
    changes = {
        "without contours": {"classify__contour_weight": 0},
        "contours not warped": {"classify__band": 0},
        "each point by itself": {"classify__populations": len(whole.fits[0][-1].points_)},
    }
    fitted = {
        label: Fitted(clone(whole.model).set_params(**change), whole.crops, whole.groups)
        for label, change in changes.items()
    }
    outcomes = {"pmlpq": {label: known[label] for label in photos}} | _outcomes(fitted, photos)
    return Table(f"What each part gives, by resolution and occlusion ({whole.crops.name})", _rows(outcomes))


def _replacement(crops: Crops) -> Iterator[Table]:
    """Each person comes once a day. A photo is judged before it may be kept, and its name is never given away."""
    # Brightest first, so that the light drifts away from that of enrolment.
    order = np.argsort(-crops.images.reshape(len(crops.images), -1).mean(axis=1), kind="stable")
    crops = replace(crops, images=crops.images[order], people=crops.people[order])
    day, enrolled = crops.places, crops.first(ENROLLED_PHOTOS)
    if enrolled.all():
        return
    visits, rows = np.flatnonzero(~enrolled)[np.argsort(day[~enrolled], kind="stable")], []
    for method in ("pmlpq", "pmlpq-robust"):
        model = pipeline(method)
        features = describe(model, crops.images)
        rows.append(Row(method, "kept", named_rightly(model, features, crops.people, enrolled).percent))
        for policy, anchored in (("replaced", False), ("anchored", True)):
            templates = RenewedTemplates(
                model["classify"], features[enrolled], crops.people[enrolled], anchored=anchored
            )
            right = [templates.recognise(features[i], day[i] * DAY_S) == crops.people[i] for i in visits]
            rows.append(Row(method, policy, 100 * float(np.mean(right))))
    note = f"Each person's {ENROLLED_PHOTOS} brightest photos are enrolled, and the others come in, darker each day."
    note += " Anchored, the enrolled photos stay beside the replacements, and judge what may be kept."
    yield Table(f"Templates kept or replaced ({crops.name})", rows, note)


def _by_expression(crops: Crops, warn: Warn) -> Iterator[Result]:
    recipe, named = RECIPES["pmlpq"], conditions_of(crops)
    aligned = FoundFace(recipe.detect.build(), recipe.align.build()).transform(crops.images)
    expressions, rates = [word for word in EXPRESSIONS if word in named], {}
    for method, model in methods(crops.where(named == NEUTRAL), warn).items():
        features = describe(model, aligned)
        rates[method] = [
            named_rightly(model, features[fold], crops.people[fold], named[fold] == NEUTRAL).percent
            for fold in (np.isin(named, (NEUTRAL, word)) for word in expressions)
        ]
    title = f"Recognition by expression ({crops.name})"
    rows = [
        Row(method, word, rate, 100 if (method, word) == ("pmlpq", "happy") else None)
        for method, own in rates.items()
        for word, rate in zip(expressions, own, strict=True)
    ]
    yield Table(
        title, rows, "Faces are found and aligned, and the neutral ones enrolled. The paper names no set."
    )
    curves = [Curve(method, expressions, own) for method, own in rates.items()]
    yield Chart(f"{crops.name}-expressions", title, "expression", "recognised, %", curves)


def _damaged(crops: Crops, damage: Damage) -> Image:
    return np.stack([damage(image) for image in crops.images])


def _outcomes(fitted: Mapping[str, Fitted], photos: Mapping[str, Image]) -> Outcomes:
    return {
        method: {label: fit.tested_on(images) for label, images in photos.items()}
        for method, fit in fitted.items()
    }


def _rows(outcomes: Outcomes) -> list[Row]:
    return [Row(method, label, o.percent) for method, own in outcomes.items() for label, o in own.items()]


def _curves(
    outcomes: Outcomes, x: tuple[int, ...], y: Callable[[Outcome], float] = lambda outcome: outcome.percent
) -> list[Curve]:
    return [Curve(method, x, list(map(y, own.values()))) for method, own in outcomes.items()]
