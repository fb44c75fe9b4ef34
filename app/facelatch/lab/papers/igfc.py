"""IGFC against LBP, CLBP and LGP by training photos, the time to describe a set, and the sweep of fn."""

import time
from collections.abc import Iterator
from statistics import mean

from facelatch.lab.closed_set import accuracies
from facelatch.lab.crops import Crops
from facelatch.lab.data import Data
from facelatch.lab.folders import People
from facelatch.lab.papers.protocols import close_up, curves_of, training_counts
from facelatch.lab.results import Chart, Result, Row, Table
from facelatch_models.pipeline import pipeline

# Yale B stands in for CMU PIE, and LFW's people with seven photos or more for FERET.
TRAINING = {
    "yale": range(3, 9),
    "orl": range(3, 9),
    "pie": range(10, 19, 2),
    "yale_b": range(10, 19, 2),
    "feret": range(3, 6),
    "lfw": range(3, 6),
}
FERET_PEOPLE, FERET_PHOTOS = 200, 7
PUBLISHED = ("igfc-svm", "lbp-svm", "clbp-svm", "lgp-svm")
# The tables are missing from the text; these are the figures that its sentences give.
REPORTED = {
    ("orl", "igfc-svm"): {6: 99.38, 7: 100.0, 8: 100.0},
    ("orl", "clbp-svm"): {6: 99.38, 7: 100.0, 8: 100.0},
    ("pie", "igfc-svm"): {10: 42.86, 18: 92.16},
    ("feret", "igfc-svm"): {3: 41.34, 5: 74.3},
}
REPORTED_SECONDS = {
    "yale": {"igfc-svm": 0.55, "clbp-svm": 1.54},
    "orl": {"igfc-svm": 1.97, "clbp-svm": 3.71, "lgp-svm": 3.94},
    "pie": {"igfc-svm": 3.26, "clbp-svm": 14.54},
}
GAINS = range(13)


def run(data: Data) -> Iterator[Result]:
    seconds: list[Row] = []
    for whole in data.sets(*TRAINING, most_people=FERET_PEOPLE, of_lfw=_like_feret):
        crops = close_up(whole, (80, 80))
        counts = training_counts(crops, TRAINING.get(crops.name, TRAINING["orl"]))
        rows = _by_training(crops, counts)
        title = f"{crops.name}: recognition rate by training photos"
        yield Table(title, rows)
        yield Chart(f"{crops.name}-training", title, "training photos", "recognised, %", curves_of(rows))
        seconds += _seconds(crops)
        if crops.name not in ("yale", "feret", "lfw"):
            yield from _sweep(crops, counts)
    yield Table("Processor time to describe the whole set", seconds, "The paper's are on its own machine.")


def _like_feret(people: People) -> People:
    return {name: files for name, files in people.items() if len(files) >= FERET_PHOTOS}


def _by_training(crops: Crops, counts: list[int]) -> list[Row]:
    models = {name: pipeline(name) for name in (*PUBLISHED, "igfc-hellinger")}
    models["igfc-svm, unscaled"] = pipeline("igfc-svm").set_params(classify__scaling=None)
    models["igfc-hellinger on plain grey"] = pipeline("igfc-hellinger").set_params(
        describe__fusion_gain=0, describe__difference_gain=0
    )
    return [
        Row(name, f"first {count}", ours, REPORTED.get((crops.name, name), {}).get(count))
        for name, model in models.items()
        for count, ours in zip(counts, accuracies(model, crops, map(crops.first, counts)), strict=True)
    ]


def _seconds(crops: Crops) -> Iterator[Row]:
    for name in PUBLISHED:
        model = pipeline(name)
        greys, started = model["crop"].transform(crops.images), time.thread_time()
        model["describe"].transform(greys)
        spent = time.thread_time() - started
        yield Row(name, crops.name, spent, REPORTED_SECONDS.get(crops.name, {}).get(name), "s")


def _sweep(crops: Crops, counts: list[int]) -> Iterator[Result]:
    rows = []
    for label, grid in {"1×2 cells": (2, 1), "3×3 cells": (3, 3)}.items():
        for gain in GAINS:
            model = pipeline("igfc-svm").set_params(describe__grid=grid, describe__difference_gain=gain)
            rows.append(Row(label, f"fn {gain}", mean(accuracies(model, crops, map(crops.first, counts)))))
    title = f"{crops.name}: recognition rate by fn"
    yield Table(title, rows, "The mean over the training counts above. The paper finds 7 to 9 best.")
    yield Chart(f"{crops.name}-fn", title, "fn", "recognised, %", curves_of(rows))
