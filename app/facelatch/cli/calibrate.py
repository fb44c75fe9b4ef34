"""Calibrating a recipe for one home."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.command import Command
from facelatch.cli.lab_common import enrolled_option, folder_argument, recipe_option
from facelatch.cli.output import progress, say, warn
from facelatch.cli.session import Session, pass_session
from facelatch.cli.setup import reload_door
from facelatch.errors import Problem
from facelatch.text import tidy

if TYPE_CHECKING:
    from facelatch.lab.calibrating import Calibrated
    from facelatch_models.calibration import Calibration
    from facelatch_models.recipes import Recipe


@click.command(cls=Command)
@folder_argument
@recipe_option
@enrolled_option
@click.option("--consent", metavar="HOW", help="How these people agreed. Needed for a recipe that is fitted.")
@pass_session
def calibrate(
    session: Session, folder: Path, recipe_name: str | None, enrolled: int, consent: str | None
) -> None:
    """Set a recipe's thresholds from photos of different people.

    DIR holds one folder of photos for each person, best taken with the door's own camera. A shipped engine
    can only become stricter than it ships; any other recipe gets its first table. The result replaces any
    earlier one. A recipe that must be fitted is fitted on a third of the people, and that fit is face data
    of theirs: ask them first, and say how with --consent.

    \b
    Example: facelatch calibrate staff/ --recipe classic
    """
    from facelatch import fit_review, recognition, training
    from facelatch.lab.calibrating import calibrated
    from facelatch.lab.folders import people_in
    from facelatch.lab.subjects import Reader
    from facelatch.store import fits

    config, store = session.config(), session.store()
    recipe, rate = recognition.recipe_of(config, recipe_name), config.recognition.stranger_rate
    if recipe.learn and consent is None:
        raise click.UsageError(f"{recipe.name} keeps a fit of these faces, so it needs --consent HOW")
    consent = tidy(consent, "record of consent") if consent is not None else ""
    recognition.require_room(store, recipe)
    read_at, people = store.revision, people_in(folder)
    networks, members = recognition.networks_of(session.home, recipe), fits.members_among(store, people)
    with progress("reading photos", len(people)) as advance:
        made = calibrated(recipe, networks, people, Reader(enrolled, warn, advance), members)
    new_templates = made.fit is not None and recipe.name == config.recognition.engine
    try:
        if new_templates:
            # The door goes on with the old fit until they are all ready.
            training.train(store, made.engine)
        with session.change() as change:
            made.store_in(change, read_at, consent)
    except (Problem, KeyboardInterrupt):
        if new_templates:
            with session.change() as change:
                fits.drop_unpublished(change, recipe.maker)
        raise
    if new_templates:
        reload_door(session)
    fit_review.review_members(store)
    _say_outcome(recipe, made, rate, recognition.guards_calibration(store, recipe))


def _say_outcome(recipe: "Recipe", made: "Calibrated", rate: float, guards: "Calibration | None") -> None:
    from facelatch.lab.judge import judge_for
    from facelatch.lab.site import members_admitted
    from facelatch_models.calibration import shipped

    table, base, size = made.table, shipped(recipe.maker), len(made.subjects)
    size = size if base else max(min(size, table.largest_roster(rate)), 1)
    as_shipped = f" (as shipped, {base.threshold(rate, size):.3f})" if base else ""
    say(f"{recipe.name}: threshold {table.threshold(rate, size):.3f} for a roster of {size:,}{as_shipped}")
    say(f"past a roster of {table.largest_roster(rate):,}, the door asks for a card or PIN as well")
    admitted = members_admitted(partial(judge_for, recipe, table, rate, guards=guards), made.subjects)
    say(f"with a few of these people enrolled, their later photos admitted: {admitted}")
    if recipe.guard:
        say(f"a face must pass the {recipe.guard.name} engine as well")
    if made.fit:
        say(
            f"fitted on {len(made.fit.names):,} other people; removing one of them from this door erases the fit"
        )
