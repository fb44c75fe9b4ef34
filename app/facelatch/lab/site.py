"""Calibrating a recipe on photos from the site where it will run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from facelatch.errors import Problem
from facelatch.lab.counts import Count
from facelatch.lab.impostors import (
    FEWEST_PAIRS,
    Impostors,
    fit_cosine_table,
    fit_table,
    impostors_among,
    raised_to,
)
from facelatch.lab.judge import NOBODY, Judge
from facelatch.lab.open_set import Trials
from facelatch.lab.subjects import Subject
from facelatch_models.calibration import Calibration, shipped
from facelatch_models.guard import verifier_of
from facelatch_models.recipes import Recipe

# A shipped table already has a tail, and the site need only show how far it must move.
FEWEST_PEOPLE_TO_TIGHTEN = 10
FEWEST_PEOPLE_FOR_A_TABLE = 40
TRIAL_ROSTER = 5


def require_people(recipe: Recipe, found: int) -> None:
    needed = FEWEST_PEOPLE_TO_TIGHTEN if shipped(recipe.maker) else FEWEST_PEOPLE_FOR_A_TABLE
    if found < needed:
        raise Problem(f"calibrating {recipe.name} takes faces of {needed} people or more; found {found}")


def calibrate_on(recipe: Recipe, subjects: Sequence[Subject], fitted_on: int = 0) -> Calibration:
    """A new table for a recipe that ships none; otherwise the shipped one, which can only get stricter.

    `fitted_on` is how many further people went into the recipe's fit.
    """
    base = shipped(recipe.maker)
    people = [subject for subject in subjects if subject.enrolment]
    require_people(recipe, len(people) + fitted_on)
    impostors = impostors_among(verifier_of(recipe), people, people)
    if not base and impostors.scores.size < FEWEST_PAIRS:
        raise Problem(
            f"calibrating {recipe.name} takes {FEWEST_PAIRS:,} comparisons of a photo with another person, "
            f"and these give {impostors.scores.size:,}; add people or photos"
        )
    try:
        return raised_to(base, impostors) if base else _first_table(recipe, impostors)
    except ValueError as error:
        raise Problem("these people's scores do not differ; is one photo filed under many names?") from error


def members_admitted(enrol: Callable[[Sequence[Subject]], Judge], subjects: Sequence[Subject]) -> Count:
    """What a table is worth: the later visits that it admits, with some of these people enrolled."""
    roster = [subject for subject in subjects if subject.enrolment and subject.later_visits][:TRIAL_ROSTER]
    if not roster:
        return Count(0, 0)
    judge = enrol(roster)
    verdicts = [
        (one.name, judge(visit) if len(visit) else NOBODY) for one in roster for visit in one.later_visits
    ]
    return Trials(len(roster), verdicts).members_admitted


def _first_table(recipe: Recipe, impostors: Impostors) -> Calibration:
    guards = shipped(recipe.guard.maker) if recipe.guard else None
    if guards is None:
        # With no guard behind it, the plain tail's excess of caution is kept.
        return fit_table(recipe.maker, impostors)
    table = (fit_cosine_table if recipe.verify.name == "cosine" else fit_table)(recipe.maker, impostors)
    # On another camera it is the guard that holds the limit, so the table speaks for no larger a roster.
    return replace(table, pairs=min(table.pairs, guards.pairs))
