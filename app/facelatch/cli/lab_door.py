"""A recipe as a door would run it: what it sees, and whom it would admit."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.lab_common import (
    draw_figure,
    enrolled_option,
    folder_argument,
    lab_recipe,
    recipe_option,
    require_matplotlib,
)
from facelatch.cli.output import progress, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.lab.open_set import Trials

USUAL_ROSTER_SIZES = (1, 10, 100, 1000)
OUTCOMES = ("members_admitted", "members_mistaken", "strangers_admitted")
CONFUSIONS_SHOWN = 5
FIGURE_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


@click.command(cls=Command)
@click.argument("recipe_name", metavar="RECIPE")
@click.argument("photo", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A .png, .jpg, .svg or .pdf file, in place of figures/RECIPE.png.",
)
@pass_session
def show(session: Session, recipe_name: str, photo: Path, out: Path | None) -> None:
    """Draw what each stage of a recipe makes of a photo at a door.

    Stages that must be fitted are shown once the home has calibrated the recipe.

    \b
    Example: facelatch lab show igfc-svm ana.jpg
    """
    from dataclasses import replace

    from facelatch import recognition
    from facelatch.lab.show import show
    from facelatch_enroll.errors import Unusable
    from facelatch_enroll.photos import read_photo

    require_matplotlib()
    recipe = lab_recipe(session, recipe_name)
    out = out or Path("figures", f"{recipe.name}.png")
    if out.suffix.lower() not in FIGURE_SUFFIXES:
        raise Problem(f"{out} must end in {', '.join(FIGURE_SUFFIXES)}")
    if out.resolve() == photo.resolve():
        raise Problem(f"{out} is the photo itself; name another file with --out")
    try:
        picture = read_photo(photo)
    except Unusable as why:
        raise Problem(f"{photo}: {why}") from None
    fitted = (
        recipe.learn and session.home.config.exists() and recognition.is_calibrated(session.store(), recipe)
    )
    engine = recognition.build_engine(
        session.home, recipe.for_door() if fitted else replace(recipe, learn=())
    )
    draw_figure(show(engine, picture), out)
    if recipe.learn and not fitted:
        warn(
            f"not shown until {recipe.name} is calibrated: {', '.join(stage.name for stage in recipe.learn)}"
        )


@click.command("open-set", cls=Command)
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
    from facelatch.lab.folders import people_in
    from facelatch.lab.judge import judge_for
    from facelatch.lab.open_set import largest_size, run_trials
    from facelatch.lab.subjects import Reader

    if out:
        require_matplotlib()
    config = session.config()
    recipe, rate = recognition.recipe_of(config, recipe_name), config.recognition.stranger_rate
    calibration = recognition.calibration_of(session.store(), recipe)
    engine, people = recognition.build_engine(session.home, recipe), people_in(folder)
    if in_fit := recognition.fitted_on(session.store(), recipe, people):
        warn(f"left out {counted(len(in_fit), 'person', 'people')} whom {recipe.name} was fitted on")
        people = {name: files for name, files in people.items() if name not in in_fit}
    with progress("reading photos", len(people)) as advance:
        subjects = Reader(enrolled, warn, advance).subjects(engine, people)
    if subjects and not any(subject.enrolment for subject in subjects):
        raise Problem(f"no face was found in anybody's first photos in {folder}")
    largest = largest_size(len(subjects))
    if largest < max(sizes, default=1):
        wanted = f"a roster of {max(sizes, default=1):,} and some strangers"
        raise Problem(f"{folder} has too few people ({len(subjects):,}) for {wanted}")
    enrol = partial(
        judge_for, recipe, calibration, rate, guards=recognition.guards_calibration(session.store(), recipe)
    )
    chosen = sorted(set(sizes) or {min(size, largest) for size in USUAL_ROSTER_SIZES})
    results = [run_trials(subjects, size, enrol) for size in chosen]
    say_records([_record(trials, as_json) for trials in results], ("roster", *OUTCOMES), as_json)
    if not results[0].members:
        warn(f"no member was tried, as nobody has more than {enrolled} photos; lower --enrolled")
    for visitor, member in sorted(set().union(*(trials.confusions for trials in results)))[:CONFUSIONS_SHOWN]:
        warn(f"{visitor} was admitted as {member}; check that they are two people")
    if out:
        from facelatch.lab.open_set_figures import draw_figures

        for figure in draw_figures(results, calibration, rate, out):
            warn(f"drew {figure}")


def _record(trials: "Trials", as_json: bool) -> dict[str, Any]:
    counts = {outcome: getattr(trials, outcome) for outcome in OUTCOMES}
    return {"roster": trials.roster_size} | {
        outcome: count.record() if as_json else count for outcome, count in counts.items()
    }
