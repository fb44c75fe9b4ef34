"""Gabor jets, K-means and SVM under expression, light and scar, with and without clustering."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from facelatch.errors import Problem
from facelatch.lab.closed_set import named_rightly
from facelatch.lab.conditions import EXPRESSIONS, LIGHT, NEUTRAL, conditions_of
from facelatch.lab.crops import Crops, Mask
from facelatch.lab.damage import scarred
from facelatch.lab.data import Data
from facelatch.lab.results import Chart, Curve, Result, Row, Sheet, Table
from facelatch_models.align.twenty_points import POINTS
from facelatch_models.faces import Floats
from facelatch_models.pipeline import pipeline
from facelatch_models.project.feature_groups import FeatureGroups

PLAIN, CLUSTERED = "without K-means", "with K-means"
PAPER = {
    PLAIN: {"expression": 67, "light": 76, "scar": 81},
    CLUSTERED: {"expression": 91, "light": 85, "scar": 88},
}
PAPERS_PEOPLE = 100
FEWER_CLUSTERS = (8, 24)
# Every fold fits everything anew, so a large set gets fewer: folds times photos stays under this.
MAX_FOLD_PHOTOS = 10_000


@dataclass(frozen=True, eq=False)
class Study:
    """The rows that take part under one condition, and those of them that are left out in turn."""

    rows: Mask
    tested: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Faces:
    """Aligned photos, then a scarred copy of each neutral one. `photo` numbers the photo that a row came from."""

    crops: Crops
    photo: NDArray[np.intp]
    condition: NDArray[np.str_]

    def study(self, condition: str) -> Study:
        """That condition's photos with the neutral ones. A person needs a second photo there to be tested."""
        rows, people = np.isin(self.condition, (NEUTRAL, condition)), self.crops.people
        tested = [
            row
            for row in np.flatnonzero(self.condition == condition)
            if (rows & (people == people[row]) & (self.photo != self.photo[row])).any()
        ]
        folds = min(len(tested), max(MAX_FOLD_PHOTOS // max(int(rows.sum()), 1), 1))
        return Study(rows, np.array(tested, np.intp)[np.linspace(0, len(tested) - 1, folds).astype(int)])


def run(data: Data) -> Iterator[Result]:
    for crops in data.sets("cas_peal", "yale", most_people=PAPERS_PEOPLE):
        faces = prepared(crops)
        studies = {name: faces.study(name) for name in (NEUTRAL, "expression", LIGHT, "scar")}
        if missing := [name for name, study in studies.items() if not len(study.tested)]:
            data.warn(
                f"{crops.name} has no photos to test under: {', '.join(missing)}. A file's name tells its "
                "condition (light, expression, happy, …); a scar needs two photos of a person with no such word"
            )
        if len(missing) == len(studies):
            raise Problem(f"nobody in {crops.name} has a second photo to be recognised by")
        if crops.name == "yale":
            data.warn(
                "the landmark cascade was fitted on Yale's photos among others, though not on who they show"
            )
        yield from _results(faces, {name: studies[name] for name in studies if name not in missing})


def prepared(crops: Crops) -> Faces:
    aligned, named = pipeline("gabor-kmeans-svm")["crop"].transform(crops.images), conditions_of(crops)
    neutral, random = np.flatnonzero(named == NEUTRAL), np.random.default_rng(0)
    photo = np.concatenate([np.arange(len(aligned)), neutral])
    images = np.stack([*aligned, *(scarred(aligned[index], random) for index in neutral)])
    condition = np.append(np.where(np.isin(named, EXPRESSIONS), "expression", named), ["scar"] * len(neutral))
    files = tuple(crops.files[index] for index in photo)
    return Faces(replace(crops, images=images, people=crops.people[photo], files=files), photo, condition)


def leave_one_out(model: Pipeline, features: Floats, faces: Faces, study: Study) -> float:
    """In percent. A photo is left out together with its scarred or unscarred twin, and all is fitted without it."""
    hits = 0
    for row in study.tested:
        train = study.rows & (faces.photo != faces.photo[row])
        fold = train | (np.arange(len(train)) == row)
        hits += named_rightly(model, features[fold], faces.crops.people[fold], train[fold]).hits
    return 100 * hits / len(study.tested)


def _results(faces: Faces, studies: dict[str, Study]) -> Iterator[Result]:
    name, literal, improved = faces.crops.name, pipeline("gabor-kmeans-svm"), pipeline("gabor-jets-lda")
    jets, even_jets = (model["describe"].transform(faces.crops.images) for model in (literal, improved))
    yield Sheet(f"{name}-landmarks", f"The 20 landmarks ({name})", _marked(literal, faces, studies))
    yield _spread(jets, faces, studies)

    plain = clone(literal).set_params(kmeans="passthrough")
    models = {
        PLAIN: (plain, jets),
        CLUSTERED: (literal, jets),
        **{f"with K = {k}": (clone(literal).set_params(kmeans__clusters=k), jets) for k in FEWER_CLUSTERS},
        "with features grouped": (clone(literal).set_params(kmeans=FeatureGroups()), jets),
        f"even jets, {PLAIN}": (plain, even_jets),
        f"even jets, {CLUSTERED}": (literal, even_jets),
        "gabor-jets-lda": (improved, even_jets),
    }
    rates = {
        method: {
            condition: leave_one_out(model, features, faces, study) for condition, study in studies.items()
        }
        for method, (model, features) in models.items()
    }
    tested = ", ".join(f"{len(study.tested)} {condition}" for condition, study in studies.items())
    yield Table(
        f"Recognition, leaving one out ({name})",
        [
            Row(method, condition, rate, PAPER.get(method, {}).get(condition))
            for method, own in rates.items()
            for condition, rate in own.items()
        ],
        f"The paper's figures are from 100 people of CAS-PEAL. Photos tested: {tested}. "
        f"K is {literal['kmeans'].clusters} unless given, and at most the number of examples. "
        "Even jets are those of gabor-jets-lda, put to the paper's SVM.",
    )
    shown = [condition for condition in studies if condition != NEUTRAL] or [NEUTRAL]
    curves = [
        Curve(method, shown, [rates[method][c] for c in shown]) for method in (*PAPER, "gabor-jets-lda")
    ]
    if NEUTRAL not in shown:
        curves += [
            Curve(method, shown, [own[c] for c in shown], from_paper=True) for method, own in PAPER.items()
        ]
    yield Chart(
        f"{name}-clustering", f"Before and after K-means ({name})", "condition", "recognised, %", curves
    )


def _marked(model: Pipeline, faces: Faces, studies: dict[str, Study]) -> dict[str, NDArray[np.uint8]]:
    examples = {condition: faces.crops.images[study.tested[0]] for condition, study in studies.items()}
    return {label: model["describe"].pictures(crop)["20 landmarks"] for label, crop in examples.items()}


def _spread(jets: Floats, faces: Faces, studies: dict[str, Study]) -> Table:
    by_point, parts = jets.reshape(len(jets), len(POINTS), -1), np.array([point.part for point in POINTS])
    rows = [
        Row(
            f"{part}, {label}",
            name,
            float(measure(by_point[faces.condition == name][:, parts == part])),
            unit="",
        )
        for part in dict.fromkeys(parts)
        for label, measure in (("mean", np.mean), ("variance", np.var))
        for name in studies
    ]
    return Table(
        f"Magnitudes of the jets ({faces.crops.name})", rows, "The numbers of the paper's Table 1 are lost."
    )
