"""Viola-Jones, HOG and an ELM: recognition rate and testing time by hidden neurons, at 80:20 and 70:30."""

import time
from collections.abc import Iterator
from statistics import mean

from sklearn.pipeline import Pipeline

from facelatch.lab.closed_set import describe, trained
from facelatch.lab.crops import Crops
from facelatch.lab.data import Data
from facelatch.lab.papers.protocols import curves_of
from facelatch.lab.results import Chart, Result, Row, Table
from facelatch_models.align.whole import WholeCrop
from facelatch_models.faces import Floats
from facelatch_models.pipeline import pipeline

NEURONS = (50, 100, 150, 200, 250, 300, 400, 500, 750, 1000)
SPLITS = {"80:20": 0.8, "70:30": 0.7}
REPEATS = 20
MOST_PEOPLE = 50
NOTE = f"Means of {REPEATS} random splits. The paper's tables are missing; its text says over 90% from 250 neurons."


def run(data: Data) -> Iterator[Result]:
    for crops in data.sets("orl", "yale", most_people=MOST_PEOPLE):
        model = pipeline("hog-elm")
        features, rates, times = describe(model, crops.images), [], []
        for split, share in SPLITS.items():
            for neurons in NEURONS:
                rate, test_ms = _trials(model.set_params(classify__neurons=neurons), features, crops, share)
                rates.append(Row(split, str(neurons), rate))
                times.append(Row(split, str(neurons), test_ms, unit="ms"))
        by_rate = Table(f"{crops.name}: recognition rate by hidden neurons", rates, NOTE)
        by_time = Table(f"{crops.name}: processor time to classify the test set", times)
        yield from (by_rate, by_time)
        yield Chart(f"{crops.name}-rate", by_rate.title, "hidden neurons", "recognised, %", curves_of(rates))
        yield Chart(
            f"{crops.name}-time", by_time.title, "hidden neurons", "testing time, ms", curves_of(times)
        )
        yield Table(f"{crops.name}: other forms, at 1,000 neurons", list(_other_forms(crops)))


def _other_forms(crops: Crops) -> Iterator[Row]:
    models = {
        "hog-elm without the crop": pipeline("hog-elm").set_params(crop=WholeCrop()),
        "hog-elm-ridge": pipeline("hog-elm-ridge"),
    }
    for name, model in models.items():
        features = describe(model, crops.images)
        for split, share in SPLITS.items():
            yield Row(name, split, _trials(model, features, crops, share)[0])


def _trials(model: Pipeline, features: Floats, crops: Crops, share: float) -> tuple[float, float]:
    """The mean rate and testing time. Each trial has its own split and its own random neurons."""
    rates, times = [], []
    for seed, train in enumerate(crops.random_splits(share, REPEATS)):
        fitted = trained(model.set_params(classify__seed=seed), features, crops.people, train)
        started = time.process_time()
        rates.append(100 * fitted.score(features[~train], crops.people[~train]))
        times.append(1000 * (time.process_time() - started))
    return mean(rates), mean(times)
