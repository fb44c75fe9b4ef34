"""Fitting a recipe's `learn` stages for a door, on people who then take no part in its calibration."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from facelatch.errors import Problem
from facelatch.lab.folders import People
from facelatch.lab.memory import COPIES_TO_PROJECT, require_memory
from facelatch_models.chain import Chain
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats, Image
from facelatch_models.portrait import Portrait
from facelatch_models.stages import Arrays, Stage

# The table's reach grows with the square of the people left for it, so it gets two in three.
ONE_IN = 3
# Enough for the methods, and a fit that takes seconds.
MOST_PEOPLE, MOST_PHOTOS_EACH = 150, 10
FEWEST_PEOPLE = 8


def people_to_fit_on(people: People, members: Collection[str]) -> list[str]:
    """The same every time. Members come last, as their erasure would take the fit; so do single photos."""
    names = list(people)
    shuffled = [names[index] for index in np.random.default_rng(0).permutation(len(names))]
    shuffled.sort(key=lambda name: (len(people[name]) < 2, name in members))
    return shuffled[: min(len(names) // ONE_IN, MOST_PEOPLE)]


@dataclass
class Examples:
    """`engine` is the recipe without its `learn` stages."""

    engine: Engine
    features: list[Floats] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    portraits: dict[str, list[Portrait]] = field(default_factory=dict)

    def add(self, name: str, photos: Iterable[Image]) -> None:
        for photo in islice(photos, MOST_PHOTOS_EACH):
            for face in self.engine.faces_in_photo(photo)[:1]:
                crop = self.engine.aligner.align(photo, face)
                # Enrolment describes the mirror image too, so the fit must know it.
                self.features += list(self.engine.features(np.stack([crop, crop[:, ::-1]])))
                self.people += [name, name]
                self.portraits.setdefault(name, []).append(Portrait.cut(photo, face))

    def fit(self, stages: Sequence[Stage]) -> Arrays:
        name = self.engine.recipe.name
        if len(self.portraits) < FEWEST_PEOPLE:
            raise Problem(
                f"fitting {name} takes {FEWEST_PEOPLE} people; found {len(self.portraits)} with a face"
            )
        require_memory(len(self.features) * self.features[0].nbytes * COPIES_TO_PROJECT)
        try:
            return Chain(stages).fit(np.array(self.features), self.people).to_arrays()
        except ValueError as error:
            raise Problem(f"cannot fit {name} on these photos: {error}") from error
