"""A fitted linear map from long feature rows to short templates."""

import numpy as np

from facelatch_models.faces import Floats
from facelatch_models.fitted import load_fitted


class LinearProjection:
    """`fitted` names the shipped file. Its weights are 8-bit, with one scale for each output."""

    def __init__(self, fitted: str) -> None:
        arrays = load_fitted(fitted)
        self._weights = arrays["weights"].astype(np.float32) * arrays["scales"]
        self._offset = arrays["offset"]

    def transform(self, features: Floats) -> Floats:
        return features @ self._weights + self._offset
