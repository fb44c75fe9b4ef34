"""A second opinion at the door, for recipes whose calibration does not carry over from one camera to another.

Under the papers' methods, strangers who share a camera and its light look more alike than one person on two
days does. So their templates end in the template of an engine that ships calibrated, and a face is admitted
only if that engine admits it too. The guard can only refuse.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facelatch_models.calibration import Calibration, shipped
from facelatch_models.faces import Floats
from facelatch_models.gallery import Gallery, Match, Templates
from facelatch_models.recipe import Recipe
from facelatch_models.stages import Arrays, Nominator, Verifier

GUARD_NUMBERS = 640
OWN_PART, GUARD_PART = slice(-GUARD_NUMBERS), slice(-GUARD_NUMBERS, None)


def verifier_of(recipe: Recipe) -> Verifier:
    """The recipe's own, for whole templates."""
    return _PartVerifier(recipe.verify.build(), OWN_PART) if recipe.guard else recipe.verify.build()


def nominator_of(recipe: Recipe) -> Nominator:
    """The recipe's own, for whole templates."""
    if recipe.nominate is None:
        raise ValueError(f"{recipe.name} has no classifier")
    return _OwnNominator(recipe.nominate.build()) if recipe.guard else recipe.nominate.build()


def gallery_of(recipe: Recipe, calibration: Calibration, guards: Calibration | None = None) -> Gallery:
    """`guards` is the guard's table, where the site has made that stricter than it ships."""
    if recipe.guard is None:
        return Gallery(verifier_of(recipe), calibration)
    table = guards or shipped(recipe.guard.maker)
    if table is None:
        raise ValueError(f"{recipe.guard.name} ships no calibration, so it cannot guard {recipe.name}")
    guard = Gallery(_PartVerifier(recipe.guard.verify.build(), GUARD_PART), table)
    return GuardedGallery(verifier_of(recipe), calibration, guard)


class GuardedGallery(Gallery):
    """A match needs both. Whether two looks show one face is left to the guard, which is the surer."""

    def __init__(self, verifier: Verifier, calibration: Calibration, guard: Gallery) -> None:
        super().__init__(verifier, calibration)
        self._guard = guard

    def put(self, person: str, templates: Templates) -> None:
        self._guard.put(person, templates)
        super().put(person, templates)
        if person not in self._guard:
            self.drop(person)

    def drop(self, person: str) -> None:
        self._guard.drop(person)
        super().drop(person)

    def tighten(self, sample: Mapping[str, Floats]) -> None:
        self._guard.tighten(sample)
        super().tighten(sample)

    def score_against(self, samples: Floats, template: Floats) -> float:
        """The guard's, given as the recipe's own score that is as rare."""
        pair_rate = self._guard.calibration.pair_rate(self._guard.score_against(samples, template))
        return self.calibration.score_at(pair_rate)

    def taken_for(self, faces: Sequence[Floats], stranger_rate: float) -> list[list[str]]:
        return self._guard.taken_for(faces, stranger_rate)

    def match(self, templates: Floats, weights: Floats | None = None) -> Match | None:
        own, second = super().match(templates, weights), self._guard.match(templates, weights)
        if own is None or second is None:
            return None
        if second.person != own.person:
            return replace(own, chance=1.0, clear=False)
        return replace(own, chance=max(own.chance, second.chance), clear=own.clear and second.clear)


class _PartVerifier:
    def __init__(self, verifier: Verifier, part: slice) -> None:
        self._verifier, self._part = verifier, part

    def reference(self, templates: Floats, weights: Floats) -> Floats:
        return self._verifier.reference(templates[:, self._part], weights)

    def query(self, template: Floats) -> Floats:
        return self._verifier.query(template[self._part])


class _OwnNominator:
    def __init__(self, nominator: Nominator) -> None:
        self._nominator = nominator

    def fit(self, templates: Floats, labels: NDArray[np.intp]) -> Self:
        self._nominator.fit(templates[:, OWN_PART], labels)
        return self

    def predict(self, templates: Floats) -> NDArray[np.intp]:
        return self._nominator.predict(templates[:, OWN_PART])

    def to_arrays(self) -> Arrays:
        return self._nominator.to_arrays()

    def load_arrays(self, arrays: Arrays) -> Self:
        self._nominator.load_arrays(arrays)
        return self
