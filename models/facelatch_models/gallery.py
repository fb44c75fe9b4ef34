"""The enrolled faces as one matrix, and the question put to it: who is this, and how sure is that?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from facelatch_models.calibration import Calibration
from facelatch_models.faces import Floats
from facelatch_models.stages import Nominator, Verifier


@dataclass(frozen=True, eq=False)
class Templates:
    """One person's templates (k, d), and how far each is trusted (k,). Enrolment samples weigh 1."""

    rows: Floats
    weights: Floats

    @classmethod
    def enrolled(cls, samples: Sequence[Floats]) -> Self:
        return cls(np.array(samples, np.float32), np.ones(len(samples), np.float32))


@dataclass(frozen=True)
class Match:
    """The nearest enrolled person, who may well be the wrong one.

    `chance` is the probability that a stranger scores this high against a roster of this size.
    `clear` says that the classifier agrees and the runner-up is a safe margin behind.
    """

    person: str
    score: float
    chance: float
    clear: bool

    def admits(self, stranger_rate: float) -> bool:
        return self.clear and self.chance <= stranger_rate


class Gallery:
    def __init__(self, verifier: Verifier, calibration: Calibration) -> None:
        self.verifier = verifier
        self.calibration = self._shipped = calibration
        self.people: list[str] = []
        self._row_of: dict[str, int] = {}
        self._references = np.empty((0, 0), np.float32)
        self._nominator: tuple[Nominator, Sequence[str]] | None = None

    def __len__(self) -> int:
        return len(self.people)

    def __contains__(self, person: str) -> bool:
        return person in self._row_of

    def put(self, person: str, templates: Templates) -> None:
        """Add a person or replace their templates. A row that is not finite removes them instead."""
        reference = self.verifier.reference(templates.rows, templates.weights)
        if not np.isfinite(reference).all():
            self.drop(person)
            return
        if person not in self._row_of:
            self._row_of[person] = len(self.people)
            self.people.append(person)
            self._nominator = None
        if len(self.people) > len(self._references):
            # Rows past the roster's end are spare; growing by a quarter keeps each addition cheap.
            spare = np.zeros((len(self.people) // 4 + 8, reference.size), np.float32)
            self._references = np.vstack([self._references.reshape(-1, reference.size), spare])
        self._references[self._row_of[person]] = reference

    def drop(self, person: str) -> None:
        row = self._row_of.pop(person, None)
        if row is None:
            return
        last = self.people.pop()
        if last != person:
            self.people[row], self._row_of[last] = last, row
            self._references[row] = self._references[len(self.people)]
        self._references[len(self.people)] = 0
        self._nominator = None

    def nominate_with(self, nominator: Nominator, people: Sequence[str]) -> None:
        """Use a classifier whose label i means `people[i]`, if it was fitted on exactly this roster."""
        self._nominator = (nominator, people) if self._row_of.keys() == set(people) else None

    def tighten(self, sample: Mapping[str, Floats]) -> None:
        """Raise the threshold if these members, one template each, resemble the others too much."""
        cross = [
            np.delete(self.scores(self.verifier.query(template)), self._row_of[person])
            for person, template in sample.items()
            if person in self
        ]
        self.calibration = self._shipped.raised_by(np.array(cross)) if cross else self._shipped

    def scores(self, query: Floats) -> Floats:
        """One score for each of `people`. A mean of queries gives the mean of their scores."""
        return self._references[: len(self.people)] @ query

    def score_against(self, samples: Floats, template: Floats) -> float:
        """What `template` would score against somebody enrolled with these (k, d) samples alone."""
        reference = self.verifier.reference(samples, np.ones(len(samples), np.float32))
        return float(reference @ self.verifier.query(template))

    def nearest(self, template: Floats) -> str | None:
        """Whoever scores highest, however low that is."""
        return self.people[self.scores(self.verifier.query(template)).argmax()] if self.people else None

    def taken_for(self, faces: Sequence[Floats], stranger_rate: float) -> list[list[str]]:
        """For each face's (k, d) looks, the people whose threshold their mean score passes, nearest first."""
        if not self.people or not faces:
            return [[] for _ in faces]
        scores = (
            np.array([self._mean_query(looks, None) for looks in faces]) @ self._references[: len(self)].T
        )
        passing = scores >= self.calibration.threshold(stranger_rate, len(self))
        return [
            [self.people[row] for row in sorted(np.flatnonzero(passed), key=lambda row: -own[row])]
            for own, passed in zip(scores, passing, strict=True)
        ]

    def match(self, templates: Floats, weights: Floats | None = None) -> Match | None:
        """Judge (k, d) looks at one face by their mean score. None for no roster or no finite evidence."""
        weights = np.ones(len(templates), np.float32) if weights is None else weights
        # A negative weight would let a mean of poor looks score above the best of them.
        usable = np.isfinite(templates).all() and np.isfinite(weights).all() and (weights >= 0).all()
        if not self.people or not usable or not weights.any():
            return None
        scores = self.scores(self._mean_query(templates, weights))
        if not np.isfinite(scores).all():
            return None
        best = int(scores.argmax())
        person, score = self.people[best], float(scores[best])
        chance = self.calibration.chance(score, len(self))
        if len(self) == 1:
            return Match(person, score, chance, clear=True)
        scores[best] = -np.inf
        second = int(scores.argmax())
        clear = score - float(scores[second]) > self.calibration.margin
        if clear and self._nominator:
            nominator, people = self._nominator
            clear = people[nominator.predict(np.average(templates, 0, weights)[None])[0]] == person
        return Match(person, score, chance, clear)

    def _mean_query(self, templates: Floats, weights: Floats | None) -> Floats:
        query = np.average([self.verifier.query(template) for template in templates], 0, weights)
        return query.astype(np.float32)
