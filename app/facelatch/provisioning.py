"""Making a home, and changing its engine. Everything that can fail is tried before anything is changed."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from facelatch import config_file, model_files
from facelatch.clocks import Clock
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import templates
from facelatch.store.database import Store
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.recipes import RECIPES, Recipe

PRECISION = "recognition.precision"


def create_home(
    home: Home, clock: Clock, settings: dict[str, str], models: Path | None, mirror: str | None
) -> None:
    """`settings` names the engine. Without a precision, the faster one on this processor is taken."""
    for existing in (home.config, home.database):
        if existing.exists():
            raise Problem(f"{existing} exists, so this home is set up; change it with `facelatch config set`")
    settings = {"camera.source": "picamera" if find_spec("picamera2") else "0"} | settings
    engine = config_file.parse(config_file.first_text(settings)).recognition.engine
    _require_shipped(engine)
    with model_files.gathered(networks_for(RECIPES[engine], models), models, mirror) as files:
        for folder in (home.config_dir, home.state_dir):
            if not home.installed or folder.exists() or os.access(folder.parent, os.W_OK):
                _make_private(folder, home)
            else:
                raise Problem(f"cannot make {folder}; name a folder of your own with --home DIR")
        model_files.install(home, files)
    text = config_file.first_text(settings if PRECISION in settings else settings | _fastest(home, engine))
    Store.create(home.database, clock).close()
    home.write(home.config, text.encode())


def networks_for(recipe: Recipe, models: Path | None) -> list[str]:
    """An engine that needs no download gets the liveness network only where the files are at hand."""
    at_hand = models is not None and (models / PUBLISHED[model_files.LIVENESS].file).exists()
    return [*recipe.networks, model_files.LIVENESS] if recipe.networks or at_hand else []


def fetch(home: Home, names: list[str], models: Path | None, mirror: str | None) -> None:
    with model_files.gathered(names, models, mirror) as files:
        model_files.install(home, files)


def count_to_recompute(store: Store, engine: str) -> int:
    from facelatch import recognition

    return templates.count_without_template(
        store, recognition.as_fitted(store, RECIPES[engine]).template_maker
    )


def switch_engine(
    home: Home, store: Store, actor: str, engine: str, on_progress: Callable[[int], None]
) -> None:
    """The door goes on with the old engine until every template of the new one is ready."""
    from facelatch import recognition, training

    text = config_file.edited_text(home, {"recognition.engine": engine} | _fastest(home, engine))
    recipe = recognition.recipe_of(config_file.parse(text))
    recognition.calibration_of(store, recipe)
    recognition.require_room(store, recipe)
    training.train(store, recognition.build_engine(home, recipe), on_progress)
    with store.change(actor) as change:
        change.audit("engine_changed", reason=engine)
        home.write(home.config, text.encode())


def _require_shipped(engine: str) -> None:
    from facelatch_models.calibration import shipped

    if not shipped(RECIPES[engine].maker):
        raise Problem(
            f"{engine} is not calibrated; start with --engine classic, "
            f"then run `facelatch calibrate DIR --recipe {engine}` and `facelatch engine use {engine}`"
        )


def _fastest(home: Home, engine: str) -> dict[str, str]:
    if not RECIPES[engine].networks:
        return {}
    from facelatch import tuning

    return {PRECISION: tuning.fastest(tuning.try_variants(home, engine))}


def _make_private(folder: Path, home: Home) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # A folder with other things in it is the user's to arrange; our own files are private either way.
    if not home.installed and not any(folder.iterdir()):
        folder.chmod(0o700)
