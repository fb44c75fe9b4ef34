"""Evidence that a view has come to stay."""

import numpy as np

from facelatch_models.liveness.view import View

SAMPLES = 12


class Calm:
    """Counts the seconds for which a view has held, up to `needed_s`, and samples it along the way."""

    def __init__(self, view: View, needed_s: float) -> None:
        self.view = view
        self.seconds = 0.0
        self._needed_s = needed_s
        self._samples = {0: view.grey}

    @property
    def complete(self) -> bool:
        return self.seconds >= self._needed_s

    def add(self, view: View, seconds: float) -> None:
        self.seconds += seconds
        self._samples.setdefault(int(SAMPLES * self.seconds / self._needed_s), view.grey)

    def scene(self) -> View:
        """The median of the samples, which leaves out whoever or whatever was there for only a while."""
        return View(np.median(list(self._samples.values()), axis=0).astype(np.uint8))
