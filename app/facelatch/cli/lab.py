"""Experiments on a folder of photos."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.common import Group, Session, json_option, pass_session, progress, say_records, warn
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.lab.open_set import Trials
    from facelatch.lab.subjects import Subject
    from facelatch_models.recipes import Recipe

USUAL_ROSTER_SIZES = (1, 10, 100, 1000)
OUTCOMES = ("members_admitted", "members_mistaken", "strangers_admitted")
CONFUSIONS_SHOWN = 5

folder_argument = click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
recipe_option = click.option(
    "--recipe", "recipe_name", metavar="R", help="A recipe; the home's engine if left out."
)
enrolled_option = click.option(
    "--enrolled",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    metavar="K",
    help="How many of each person's photos enrol them: the first, in natural order.",
)


@click.group(cls=Group)
def lab() -> None:
    """Measure a recipe on your own photos."""


@lab.command("open-set")
@folder_argument
@recipe_option
@enrolled_option
@click.option(
    "--roster",
    "sizes",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="A roster size; may be repeated. By default 1, 10, 100 and 1000, as far as DIR allows.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Draw figures here."
)
@json_option
@pass_session
def open_set(
    session: Session,
    folder: Path,
    recipe_name: str | None,
    enrolled: int,
    sizes: tuple[int, ...],
    out: Path | None,
    as_json: bool,
) -> None:
    """Count the members and strangers that the door would admit.

    DIR holds one folder of photos for each person. People take turns as members and as strangers, at this
    home's stranger rate and calibration. Nothing is stored. Intervals are 95%.

    \b
    Example: facelatch lab open-set staff/ --enrolled 3 --out figures/
    """
    from facelatch import recognition
    from facelatch.lab.judge import judge_for
    from facelatch.lab.open_set import largest_size, run_trials

    if out and not find_spec("matplotlib"):
        raise Problem("figures need matplotlib; install the `lab` extra, or leave out --out")
    config = session.config()
    recipe, rate = recognition.recipe_of(config, recipe_name), config.recognition.stranger_rate
    calibration = recognition.calibration_of(session.store(), recipe)
    subjects = read_subjects(session, folder, recipe, enrolled)
    largest = largest_size(len(subjects))
    if largest < max(sizes, default=1):
        wanted = f"a roster of {max(sizes, default=1):,} and some strangers"
        raise Problem(f"{folder} has too few people ({len(subjects):,}) for {wanted}")
    enrol = partial(judge_for, recipe, calibration, rate)
    chosen = sorted(set(sizes) or {min(size, largest) for size in USUAL_ROSTER_SIZES})
    results = [run_trials(subjects, size, enrol) for size in chosen]
    say_records([_record(trials, as_json) for trials in results], ("roster", *OUTCOMES), as_json)
    if not results[0].members:
        warn(f"no member was tried, as nobody has more than {enrolled} photos; lower --enrolled")
    for visitor, member in sorted(set().union(*(trials.confusions for trials in results)))[:CONFUSIONS_SHOWN]:
        warn(f"{visitor} was admitted as {member}; check that they are two people")
    if out:
        from facelatch.lab.figures import draw_figures

        for figure in draw_figures(results, calibration, rate, out):
            warn(f"drew {figure}")


def read_subjects(session: Session, folder: Path, recipe: "Recipe", enrolled: int) -> list["Subject"]:
    """Everybody in the folder who has a photo that can be read."""
    from facelatch import recognition
    from facelatch.lab.subjects import look_with, readable_photos, subject_from
    from facelatch_enroll.folders import people_folders

    people = people_folders(folder)
    if not people:
        raise Problem(f"{folder} has no folders; give each person one folder of photos")
    look = partial(look_with, recognition.build_engine(session.home, recipe))
    subjects = []
    with progress("reading photos", len(people)) as advance:
        for name, files in people.items():
            subjects.append(subject_from(name, readable_photos(files, warn), enrolled, look))
            advance(1)
    return [subject for subject in subjects if subject.enrolment_visits]


def _record(trials: "Trials", as_json: bool) -> dict[str, Any]:
    counts = {outcome: getattr(trials, outcome) for outcome in OUTCOMES}
    return {"roster": trials.roster_size} | {
        outcome: count.record() if as_json else count for outcome, count in counts.items()
    }
