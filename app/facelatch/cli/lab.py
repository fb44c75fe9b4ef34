"""Experiments on a folder of photos."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facelatch.cli.command import Group, json_option
from facelatch.cli.output import progress, say, say_json, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

if TYPE_CHECKING:
    from facelatch.lab.open_set import Trials
    from facelatch.lab.results import Chart, Sheet
    from facelatch_models.recipes import Recipe

USUAL_ROSTER_SIZES = (1, 10, 100, 1000)
OUTCOMES = ("members_admitted", "members_mistaken", "strangers_admitted")
CONFUSIONS_SHOWN = 5
FIGURE_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")
NO_MATPLOTLIB = "figures need matplotlib; install the `lab` extra"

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
    """Measure a recipe on your own photos, and reproduce the papers."""


@lab.command("list")
@json_option
def list_recipes(as_json: bool) -> None:
    """List the recipes, and the paper that each comes from.

    Example: facelatch lab list
    """
    from facelatch_models.recipes import PAPERS, RECIPES, engine_names

    paper_of = {recipe.name: paper for paper, recipes in PAPERS.items() for recipe in recipes}
    records = (
        {
            "recipe": name,
            "paper": paper_of.get(name),
            "fitted": bool(RECIPES[name].learn),
            "summary": RECIPES[name].summary,
        }
        for name in engine_names()
    )
    say_records(records, ("recipe", "paper", "fitted", "summary"), as_json)


@lab.command()
@folder_argument
@recipe_option
@click.option(
    "--train",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    metavar="K",
    help="How many of each person's photos are for training: the first, in natural order.",
)
@click.option("--find-faces", is_flag=True, help="The photos are not crops: cut the face out first.")
@json_option
@pass_session
def evaluate(
    session: Session, folder: Path, recipe_name: str | None, train: int, find_faces: bool, as_json: bool
) -> None:
    """Train on some photos of each person, and count how many of the rest are named rightly.

    DIR holds one folder of face crops for each person. No stranger comes, so this says little about a door:
    see `lab open-set`. Only a recipe with model files needs a home.

    \b
    Example: facelatch lab evaluate orl/ --recipe igfc-svm --train 8
    """
    from facelatch import recognition
    from facelatch.lab import closed_set
    from facelatch.lab.crops import load_crops
    from facelatch_models.pipeline import pipeline

    recipe = _lab_recipe(session, recipe_name)
    model, crops = pipeline(recipe, recognition.networks_of(session.home, recipe)), load_crops(folder, warn)
    count = closed_set.evaluate(model, crops.faces() if find_faces and recipe.crop else crops, train)
    if untested := len(set(crops.people[crops.counts <= train])):
        warn(f"{counted(untested, 'person has', 'people have')} no photo past the first {train} to test on")
    record = {
        "recipe": recipe.name,
        "people": len(set(crops.people)),
        "train": train,
        "tested": count.trials,
        "right": count.hits,
        "accuracy": round(count.percent, 2),
        "interval": [round(100 * end, 1) for end in count.interval],
    }
    say_records([record], list(record), as_json)


@lab.command()
@click.argument("paper")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="A folder of people, or a folder of the public sets: orl, yale and so on.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Draw the figures here, and not in figures/PAPER.",
)
@json_option
def reproduce(paper: str, data: Path, out: Path | None, as_json: bool) -> None:
    """Run a paper's experiments, print its figures beside ours, and draw its charts.

    PAPER is igfc, hog-elm, pmlpq, gabor-kmeans, detectors, subspaces or deepid.

    \b
    Example: facelatch lab reproduce subspaces --data orl/
    """
    from dataclasses import asdict

    from facelatch.lab.reproduce import experiment_named, reproduce
    from facelatch.lab.results import Table

    paper = experiment_named(paper)
    if out:
        _require_matplotlib()
    for result in reproduce(paper, data, warn):
        if not isinstance(result, Table):
            _draw(result, (out or Path("figures", paper)) / f"{result.name}.png")
        elif as_json:
            for row in result.rows:
                say_json({"table": result.title} | asdict(row))
        elif result.rows:
            for line in [*result.lines(), ""]:
                say(line)


@lab.command()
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

    _require_matplotlib()
    if out and out.suffix.lower() not in FIGURE_SUFFIXES:
        raise Problem(f"{out} must end in {', '.join(FIGURE_SUFFIXES)}")
    if out and out.resolve() == photo.resolve():
        raise Problem(f"{out} is the photo itself; name another file")
    try:
        picture = read_photo(photo)
    except Unusable as why:
        raise Problem(f"{photo}: {why}") from None
    recipe = _lab_recipe(session, recipe_name)
    fitted = (
        recipe.learn and session.home.config.exists() and recognition.is_calibrated(session.store(), recipe)
    )
    engine = recognition.build_engine(
        session.home, recipe.for_door() if fitted else replace(recipe, learn=())
    )
    _draw(show(engine, picture), out or Path("figures", f"{recipe.name}.png"))
    if recipe.learn and not fitted:
        warn(
            f"not shown until {recipe.name} is calibrated: {', '.join(stage.name for stage in recipe.learn)}"
        )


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
    from facelatch.lab.calibrating import Reader, people_in
    from facelatch.lab.judge import judge_for
    from facelatch.lab.open_set import largest_size, run_trials

    if out:
        _require_matplotlib()
    config = session.config()
    recipe, rate = recognition.recipe_of(config, recipe_name), config.recognition.stranger_rate
    calibration = recognition.calibration_of(session.store(), recipe)
    engine, people = recognition.build_engine(session.home, recipe), people_in(folder)
    with progress("reading photos", len(people)) as advance:
        subjects = Reader(enrolled, warn, advance).subjects(engine, people)
    if recipe.learn:
        warn(f"people whom {recipe.name} was fitted on would flatter it; give it a folder of others")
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


def _lab_recipe(session: Session, name: str | None) -> "Recipe":
    """With the paper's own settings. A home is asked only for the default, or for model files."""
    from facelatch import recognition

    recipe = recognition.recipe_named(session.config().recognition.engine if name is None else name)
    return recognition.recipe_of(session.config(), recipe.name) if recipe.networks else recipe


def _require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise Problem(NO_MATPLOTLIB)


def _draw(figure: "Chart | Sheet", file: Path) -> None:
    if not find_spec("matplotlib"):
        warn(f"left out {file.name}: {NO_MATPLOTLIB}")
        return
    from facelatch.lab.drawing import draw

    draw(figure, file)
    warn(f"drew {file}")


def _record(trials: "Trials", as_json: bool) -> dict[str, Any]:
    counts = {outcome: getattr(trials, outcome) for outcome in OUTCOMES}
    return {"roster": trials.roster_size} | {
        outcome: count.record() if as_json else count for outcome, count in counts.items()
    }
