"""How the PMLPQ paper tries a method: five random groups, trained on whole photos and tested on damaged ones."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from facelatch.errors import Problem
from facelatch.lab.closed_set import describe, trained
from facelatch.lab.crops import Crops, Mask
from facelatch_models.classify.population_matcher import PopulationMatcher
from facelatch_models.faces import Floats, Image
from facelatch_models.match.degree import matching_degrees, shares

GROUPS, MAX_PEOPLE, MAX_PHOTOS_EACH = 5, 20, 20


@dataclass(frozen=True, eq=False)
class Group:
    train: Mask
    test: Mask


@dataclass(frozen=True)
class Outcome:
    percent: float
    ms_a_face: float


class Fitted:
    """One method, fitted once on the undamaged training photos of each group."""

    def __init__(self, model: Pipeline, crops: Crops, groups: Sequence[Group]) -> None:
        self.model, self.crops, self.groups = model, crops, groups
        self.features = describe(model, crops.images)
        self.fits = [trained(model, self.features, crops.people, group.train) for group in groups]

    def tested_on(self, images: Image) -> Outcome:
        """The mean over the groups. The time is the processor's, to describe a face and to name it."""
        started = time.process_time()
        features = describe(self.model, images)
        described = time.process_time()
        rates = [
            fit.score(features[group.test], self.crops.people[group.test])
            for fit, group in zip(self.fits, self.groups, strict=True)
        ]
        naming_s = (time.process_time() - described) / sum(group.test.sum() for group in self.groups)
        return Outcome(
            100 * float(np.mean(rates)), 1000 * float((described - started) / len(images) + naming_s)
        )

    def mean_degrees(self) -> Iterator[dict[str, float]]:
        """For each group, over all pairs of a test photo and a training photo."""
        for fit, group in zip(self.fits, self.groups, strict=True):
            degrees = _degrees(fit, self.features[group.test], self.features[group.train])
            same = self.crops.people[group.test, None] == self.crops.people[group.train]
            yield {
                "same person": float(degrees[same].mean()),
                "different people": float(degrees[~same].mean()),
            }


def draw_groups(crops: Crops) -> list[Group]:
    """Each has up to 20 people and up to 20 photos of each, all drawn at random, half to train on."""
    random, groups = np.random.default_rng(0), []
    people = np.unique(crops.people[crops.counts > 1])
    if len(people) < 2:
        raise Problem(f"{crops.name} needs two or more people with two or more photos each")
    for _ in range(GROUPS):
        group = Group(*np.zeros((2, len(crops.people)), bool))
        for person in random.permutation(people)[:MAX_PEOPLE]:
            photos = random.permutation(np.flatnonzero(crops.people == person))[:MAX_PHOTOS_EACH]
            train, test = np.array_split(photos, 2)
            group.train[train], group.test[test] = True, True
        groups.append(group)
    return groups


def _degrees(fit: Pipeline, test: Floats, train: Floats) -> Floats:
    if isinstance(matcher := fit[-1], PopulationMatcher):
        return np.array([matcher.degrees(row) for row in test])
    if len(fit) > 1:
        test, train = fit[:-1].transform(test), fit[:-1].transform(train)
    return matching_degrees(shares(test), shares(train))
