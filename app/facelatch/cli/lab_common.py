"""What the lab's commands and `calibrate` share."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.output import warn
from facelatch.cli.session import Session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.lab.results import Chart, Sheet
    from facelatch_models.recipes import Recipe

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


def lab_recipe(session: Session, name: str | None) -> "Recipe":
    """With the paper's own settings. A home is asked only for the default, or for model files."""
    from facelatch import recognition

    if name is None and not session.home.config.exists():
        raise Problem("name a recipe with --recipe; `facelatch lab list` has them")
    recipe = recognition.recipe_named(session.config().recognition.engine if name is None else name)
    return recognition.recipe_of(session.config(), recipe.name) if recipe.networks else recipe


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise Problem(NO_MATPLOTLIB)


def draw_figure(figure: "Chart | Sheet", file: Path) -> None:
    if not find_spec("matplotlib"):
        warn(f"left out {file.name}: {NO_MATPLOTLIB}")
        return
    from facelatch.lab.drawing import draw

    draw(figure, file)
    warn(f"drew {file}")
