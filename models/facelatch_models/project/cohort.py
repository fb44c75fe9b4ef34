"""A projection fitted on a cohort of other people, then a comparison with those most like the face."""

from typing import Any, Self

import numpy as np

from facelatch_models.faces import Floats, unit
from facelatch_models.fitted import load_fitted
from facelatch_models.stages import Arrays

# The weights ship in several files, to keep each one small.
WEIGHT_FILES = ("projection-0", "projection-1", "projection-2")


class CohortProjection:
    """A linear map to who this is, followed by a few numbers for the conditions of the picture.

    The first part then loses what it shares with its `neighbours` nearest in the cohort, because people of
    one age, sex and descent, or with glasses, resemble each other more than the average pair does.
    `conditions_weight` is the squared length of the second part, where that of the first is 1.
    """

    def __init__(self, neighbours: int = 12, conditions_weight: float = 0.12) -> None:
        self.neighbours = neighbours
        self.conditions_weight = conditions_weight

    def load_arrays(self, arrays: Arrays) -> Self:
        """`weights` are whole numbers, which the two `scales` turn into the real ones.

        `cohort` is (people, d). The columns of `weights` after the first d give the conditions.
        """
        self.weights_ = arrays["weights"] * arrays["feature_scales"][:, None]
        self.weights_ *= arrays["output_scales"]
        self.offset_ = -arrays["mean"] @ self.weights_
        self.cohort_ = unit(arrays["cohort"].astype(np.float32))
        return self

    def transform(self, features: Floats) -> Floats:
        who, conditions = np.hsplit(features @ self.weights_ + self.offset_, [self.cohort_.shape[1]])
        if self.neighbours:
            nearest = np.argpartition(who @ self.cohort_.T, -self.neighbours)[:, -self.neighbours :]
            shared = unit(self.cohort_[nearest].sum(axis=1))
            who = who - (who * shared).sum(axis=1, keepdims=True) * shared
        return np.hstack([unit(who), unit(conditions) * np.float32(self.conditions_weight**0.5)])


def shipped_projection(**settings: Any) -> CohortProjection:
    weights = np.hstack([load_fitted(name)["weights"] for name in WEIGHT_FILES])
    return CohortProjection(**settings).load_arrays(load_fitted("cohort") | {"weights": weights})
