"""The door's decision on identity, for a roster made up in an experiment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from facelatch.lab.subjects import Subject
from facelatch.recognition import TIGHTENING_SAMPLE, uses_classifier
from facelatch_models.calibration import Calibration
from facelatch_models.faces import Floats
from facelatch_models.gallery import Templates
from facelatch_models.guard import gallery_of, nominator_of
from facelatch_models.recipes import Recipe


@dataclass(frozen=True)
class Verdict:
    """The nearest member, and whether the visitor is let in under that name."""

    person: str | None
    score: float
    admitted: bool


NOBODY = Verdict(None, -np.inf, admitted=False)

# Decides one visit, (frames, d).
Judge = Callable[[Floats], Verdict]


def judge_for(
    recipe: Recipe,
    calibration: Calibration,
    stranger_rate: float,
    roster: Sequence[Subject],
    guards: Calibration | None = None,
) -> Judge:
    """Enrol the roster as a terminal does: gallery, tightened threshold and classifier."""
    gallery = gallery_of(recipe, calibration, guards)
    for member in roster:
        gallery.put(member.name, Templates.enrolled(member.enrolment))
    gallery.tighten({member.name: member.enrolment[0] for member in roster[:TIGHTENING_SAMPLE]})
    if uses_classifier(recipe, len(roster)):
        templates = np.vstack([member.enrolment for member in roster])
        labels = np.repeat(np.arange(len(roster)), [len(member.enrolment) for member in roster])
        nominator = nominator_of(recipe).fit(templates, labels)
        gallery.nominate_with(nominator, [member.name for member in roster])

    def judge(visit: Floats) -> Verdict:
        match = gallery.match(visit)
        return Verdict(match.person, match.score, match.admits(stranger_rate)) if match else NOBODY

    return judge
