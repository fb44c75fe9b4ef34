"""Closed-set accuracy: every test photo shows somebody who was trained on."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from facelatch.errors import Problem
from facelatch.lab.counts import Count
from facelatch.lab.crops import Crops, Mask
from facelatch.lab.memory import COPIES_TO_CLASSIFY, COPIES_TO_PROJECT, require_memory
from facelatch_models.estimator import Projection
from facelatch_models.faces import Image

FIXED_STEPS = 2
PHOTOS_AT_ONCE = 256


def describe(model: Pipeline, images: Image) -> NDArray[Any]:
    """A recipe's `crop` and `describe` steps. They learn nothing, so all splits can share the result."""
    fixed = model[:FIXED_STEPS]
    (first,) = fixed.fit_transform(images[:1])
    projects = any(isinstance(step, Projection) for step in model.named_steps.values())
    require_memory(len(images) * first.nbytes * (COPIES_TO_PROJECT if projects else COPIES_TO_CLASSIFY))
    features = np.empty((len(images), *first.shape), first.dtype)
    for start in range(0, len(images), PHOTOS_AT_ONCE):
        features[start : start + PHOTOS_AT_ONCE] = fixed.transform(images[start : start + PHOTOS_AT_ONCE])
    return features


def trained(model: Pipeline, features: NDArray[Any], people: NDArray[Any], train: Mask) -> Pipeline:
    """A copy of the steps after `describe`, fitted on the `train` rows alone."""
    if train.all():
        raise Problem("no photo is left to test on; train on fewer, or add photos")
    try:
        return clone(model[FIXED_STEPS:]).fit(features[train], people[train])
    except ValueError as error:
        raise Problem(f"cannot train on these photos: {error}") from error


def named_rightly(model: Pipeline, features: NDArray[Any], people: NDArray[Any], train: Mask) -> Count:
    """How many of the other rows are named rightly after training on the `train` rows."""
    fitted = trained(model, features, people, train)
    return Count(int((fitted.predict(features[~train]) == people[~train]).sum()), int((~train).sum()))


def evaluate(model: Pipeline, crops: Crops, train: int) -> Count:
    """Train on the first `train` photos of each person, and test on the rest."""
    return named_rightly(model, describe(model, crops.images), crops.people, crops.first(train))


def copies_tested(crops: Crops, train: int) -> int:
    """How many of the test photos of `evaluate` are among its training photos too."""
    originals, training = crops.originals, crops.first(train)
    return int(np.isin(originals[~training], originals[training]).sum())


def accuracies(model: Pipeline, crops: Crops, splits: Iterable[Mask]) -> list[float]:
    """In percent, for each training set."""
    features = describe(model, crops.images)
    return [named_rightly(model, features, crops.people, train).percent for train in splits]
