"""A projection fitted on a cohort of other people, then a comparison with those most like the face."""

from typing import Self

import numpy as np

from facelatch_models.faces import Floats, unit
from facelatch_models.fitted import load_fitted
from facelatch_models.stages import Arrays

# The weights ship in this many files, to keep each one small.
WEIGHT_FILES = ("projection-0", "projection-1")
NEIGHBOURS = 12


class CohortProjection:
    """A linear map, after which a face loses what it shares with its `neighbours` nearest in the cohort.

    People of one age, sex and descent, or with glasses, resemble each other more than the average pair
    does. Without the second step, one threshold would let strangers in wherever the members are alike.
    """

    def __init__(self, neighbours: int = NEIGHBOURS) -> None:
        self.neighbours = neighbours

    def load_arrays(self, arrays: Arrays) -> Self:
        """`weights` (features, d) are whole numbers, which the two `scales` turn into the real ones."""
        self.weights_ = arrays["weights"] * arrays["feature_scales"][:, None] * arrays["output_scales"]
        self.offset_ = -arrays["mean"] @ self.weights_
        self.cohort_ = unit(arrays["cohort"].astype(np.float32))
        return self

    def transform(self, features: Floats) -> Floats:
        rows = unit(features @ self.weights_ + self.offset_)
        if not self.neighbours:
            return rows
        nearest = np.argpartition(rows @ self.cohort_.T, -self.neighbours)[:, -self.neighbours :]
        shared = unit(self.cohort_[nearest].sum(axis=1))
        return rows - (rows * shared).sum(axis=1, keepdims=True) * shared


def shipped_projection(neighbours: int = NEIGHBOURS) -> CohortProjection:
    weights = np.hstack([load_fitted(name)["weights"] for name in WEIGHT_FILES])
    return CohortProjection(neighbours).load_arrays(load_fitted("cohort") | {"weights": weights})
