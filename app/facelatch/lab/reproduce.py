"""Running a paper's experiments by name."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from facelatch.errors import Problem
from facelatch.lab.data import Data
from facelatch.lab.folders import Warn, unheard
from facelatch.lab.results import Result
from facelatch_models.recipes import PAPER_OF

# The fifth paper is three experiments: detectors, subspaces and deepid.
EXPERIMENTS = ("igfc", "hog-elm", "pmlpq", "gabor-kmeans", "detectors", "subspaces", "deepid")


def experiment_named(name: str) -> str:
    """A recipe's name stands for its paper."""
    name = name.replace("_", "-")
    if name not in EXPERIMENTS and name not in PAPER_OF:
        raise Problem(f"there is no paper {name!r}; choose {', '.join(EXPERIMENTS)}")
    return PAPER_OF.get(name, name)


def reproduce(paper: str, folder: Path | str, warn: Warn = unheard) -> Iterator[Result]:
    """Each table and figure as it is finished. `folder` is as for `Data`."""
    module = import_module(f"facelatch.lab.papers.{experiment_named(paper).replace('-', '_')}")
    return module.run(Data(Path(folder), warn))
