"""Whether a member is one of the people that a recipe was fitted on, so that their erasure must take the fit.

The `classic` engine judges: it needs no download, and is far surer than the recipes that need a fit.
"""

from collections.abc import Sequence

import numpy as np

from facelatch import arrays
from facelatch.store import fits
from facelatch.store.database import Store
from facelatch_models.calibration import shipped
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats
from facelatch_models.portrait import Portrait
from facelatch_models.recipes import RECIPES

# Far looser than a door: a wrong yes costs one calibration, and a wrong no leaves face data behind.
STRANGER_RATE = 0.05


class Reviewer:
    def __init__(self) -> None:
        self._engine = Engine(RECIPES["classic"])
        self._table = shipped(self._engine.recipe.maker)

    def likeness(self, portraits: Sequence[Portrait]) -> Floats:
        return self._engine.verifier.reference(
            self._templates(portraits), np.ones(len(portraits), np.float32)
        )

    def is_among(self, likenesses: Floats, portraits: Sequence[Portrait]) -> bool:
        queries = np.array([self._engine.verifier.query(row) for row in self._templates(portraits)])
        if self._table is None or likenesses.shape[1] != queries.shape[1]:
            return True
        return self._table.chance(float((queries @ likenesses.T).max()), len(likenesses)) <= STRANGER_RATE

    def _templates(self, portraits: Sequence[Portrait]) -> Floats:
        return np.array([portrait.template(self._engine) for portrait in portraits])


def review_members(store: Store) -> None:
    """Compare every fit with the members that it has not met."""
    reviewer = None
    for fit_id, person in fits.unreviewed(store):
        read_at = store.revision
        likenesses, stored = fits.to_compare(store, fit_id, person)
        if likenesses and stored:
            reviewer = reviewer or Reviewer()
            portraits = [Portrait(jpeg, tuple(geometry)) for jpeg, geometry in stored]
            inside = reviewer.is_among(arrays.unpack(likenesses)["likenesses"], portraits)
            fits.record_review(store, fit_id, person, inside, read_at)
