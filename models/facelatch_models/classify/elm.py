"""An extreme learning machine (Huang): a random hidden layer, and one output a person by least squares."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from facelatch_models.faces import Floats, unit
from facelatch_models.stages import Arrays


class ElmNominator:
    """`ridge` steadies the least squares; near zero, it is the paper's Moore-Penrose inverse."""

    def __init__(self, neurons: int = 1000, ridge: float = 1.0, seed: int = 0) -> None:
        self.neurons = neurons
        self.ridge = ridge
        self.seed = seed

    def fit(self, templates: Floats, labels: NDArray[np.intp]) -> Self:
        random = np.random.default_rng(self.seed)
        self.input_weights_ = random.uniform(-1, 1, (templates.shape[1], self.neurons)).astype(np.float32)
        self.biases_ = random.uniform(-0.1, 0.1, self.neurons).astype(np.float32)
        hidden = self._hidden(templates).astype(np.float64)
        # Every person weighs the same, however many templates they have.
        weighted = hidden / np.bincount(labels)[labels, None]
        targets = np.zeros((labels.max() + 1, self.neurons))
        np.add.at(targets, labels, weighted)
        gram = hidden.T @ weighted + self.ridge * self.neurons * np.eye(self.neurons)
        self.output_weights_ = np.linalg.solve(gram, targets.T).astype(np.float32)
        return self

    def predict(self, templates: Floats) -> NDArray[np.intp]:
        return (self._hidden(templates) @ self.output_weights_).argmax(axis=1)

    def to_arrays(self) -> Arrays:
        return {"input": self.input_weights_, "biases": self.biases_, "output": self.output_weights_}

    def load_arrays(self, arrays: Arrays) -> Self:
        self.input_weights_, self.biases_ = arrays["input"], arrays["biases"]
        self.output_weights_ = arrays["output"]
        return self

    def _hidden(self, templates: Floats) -> Floats:
        return np.tanh(unit(templates) @ self.input_weights_ + self.biases_)
