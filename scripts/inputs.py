"""What the fitting and measuring scripts are given: a folder of data, and one of published networks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from facelatch_models.engine import Engine
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.networks.rewrite import prepare
from facelatch_models.recipes import RECIPES, Recipe

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def engine_from(models: Path, recipe: Recipe = RECIPES["neural"]) -> Engine:
    with TemporaryDirectory() as folder:
        graphs = {name: Path(folder, name) for name in recipe.networks}
        for name, graph in graphs.items():
            graph.write_bytes(prepare(name, (models / PUBLISHED[name].file).read_bytes()))
        return Engine(recipe, graphs)
