"""Calibrating a recipe for one home."""

from pathlib import Path

import click

from facelatch.cli.common import Command, Session, pass_session, say
from facelatch.cli.lab import enrolled_option, folder_argument, read_subjects, recipe_option


@click.command(cls=Command)
@folder_argument
@recipe_option
@enrolled_option
@pass_session
def calibrate(session: Session, folder: Path, recipe_name: str | None, enrolled: int) -> None:
    """Set a recipe's thresholds from photos of different people.

    DIR holds one folder of photos for each person, best taken with the door's own camera. A shipped engine
    can only become stricter than it ships; a custom recipe gets its first table. The result replaces any
    earlier one, and holds no face data.

    \b
    Example: facelatch calibrate staff/ --recipe classic
    """
    from facelatch import recognition
    from facelatch.lab.site import calibrate_on
    from facelatch_models.calibration import shipped

    config = session.config()
    recipe, rate = recognition.recipe_of(config, recipe_name), config.recognition.stranger_rate
    subjects = read_subjects(session, folder, recipe, enrolled)
    table = calibrate_on(recipe, subjects)
    with session.change() as change:
        change.store.set_state(recognition.calibration_key(recipe), table.to_json())
        change.audit("calibrated", reason=f"{recipe.name}, on {len(subjects):,} people")
    size, base = len(subjects), shipped(recipe.maker)
    as_shipped = f" (as shipped, {base.threshold(rate, size):.3f})" if base else ""
    say(f"{recipe.name}: threshold {table.threshold(rate, size):.3f} for a roster of {size:,}{as_shipped}")
    say(f"past a roster of {table.largest_roster(rate):,}, the door asks for a card or PIN as well")
