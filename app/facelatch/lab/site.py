"""Calibrating a recipe on photos from the site where it will run."""

from collections.abc import Sequence

from facelatch.errors import Problem
from facelatch.lab.impostors import FEWEST_PAIRS, fit_table, impostors_among, raised_to
from facelatch.lab.subjects import Subject
from facelatch_models.calibration import Calibration, shipped
from facelatch_models.recipes import Recipe

# A shipped table already has a tail, and the site need only show how far it must move.
FEWEST_PEOPLE_TO_TIGHTEN = 10
FEWEST_PEOPLE_FOR_A_TABLE = 40


def calibrate_on(recipe: Recipe, subjects: Sequence[Subject]) -> Calibration:
    """A new table for a recipe that ships none; otherwise the shipped one, which can only get stricter."""
    base = shipped(recipe.maker)
    people = [subject for subject in subjects if subject.enrolment]
    needed = FEWEST_PEOPLE_TO_TIGHTEN if base else FEWEST_PEOPLE_FOR_A_TABLE
    if len(people) < needed:
        raise Problem(
            f"calibrating {recipe.name} takes {needed} people or more; found {len(people)} with a face"
        )
    impostors = impostors_among(recipe.verify.build(), people, people)
    if not base and impostors.scores.size < FEWEST_PAIRS:
        raise Problem(
            f"calibrating {recipe.name} takes {FEWEST_PAIRS:,} comparisons of a photo with another person, "
            f"and these give {impostors.scores.size:,}; add people or photos"
        )
    try:
        return raised_to(base, impostors) if base else fit_table(recipe.maker, impostors)
    except ValueError as error:
        raise Problem("these people's scores do not differ; is one photo filed under many names?") from error
