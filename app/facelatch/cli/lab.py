"""The papers' experiments, on a folder of photos."""

from pathlib import Path

import click

from facelatch.cli import lab_door
from facelatch.cli.command import Group, json_option
from facelatch.cli.lab_common import (
    draw_figure,
    folder_argument,
    lab_recipe,
    recipe_option,
    require_matplotlib,
)
from facelatch.cli.output import say, say_json, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.text import counted


@click.group(cls=Group)
def lab() -> None:
    """Measure a recipe on your own photos, and reproduce the papers."""


@lab.command("list")
@json_option
def list_recipes(as_json: bool) -> None:
    """List the recipes, and the paper that each comes from.

    Example: facelatch lab list
    """
    from facelatch_models.recipes import PAPER_OF, RECIPES, engine_names

    records = (
        {
            "recipe": name,
            "paper": PAPER_OF.get(name),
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

    recipe = lab_recipe(session, recipe_name)
    model, crops = pipeline(recipe, recognition.networks_of(session.home, recipe)), load_crops(folder, warn)
    count = closed_set.evaluate(model, crops.faces() if find_faces and recipe.crop else crops, train)
    if untested := len(set(crops.people[crops.counts <= train])):
        warn(f"{counted(untested, 'person has', 'people have')} no photo past the first {train} to test on")
    if copies := closed_set.copies_tested(crops, train):
        warn(f"{counted(copies, 'test photo is a copy', 'test photos are copies')} of training photos")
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
        require_matplotlib()
    for result in reproduce(paper, data, warn):
        if not isinstance(result, Table):
            draw_figure(result, (out or Path("figures", paper)) / f"{result.name}.png")
        elif as_json:
            for row in result.rows:
                say_json({"table": result.title} | asdict(row))
        elif result.rows:
            for line in [*result.lines(), ""]:
                say(line)


lab.add_command(lab_door.show)
lab.add_command(lab_door.open_set)
