"""Bringing templates and the classifier up to date. The door runs this in a short-lived process."""

import os
from collections.abc import Callable, Iterator

import numpy as np

from facelatch import arrays, config_file, fit_review, recognition
from facelatch.clocks import SystemClock
from facelatch.home import Home
from facelatch.store import templates
from facelatch.store.database import Store
from facelatch_models.engine import Engine
from facelatch_models.guard import nominator_of
from facelatch_models.portrait import Portrait
from facelatch_models.recipes import Recipe

# Small, so that each transaction is short and a kill loses little work.
PORTRAITS_PER_CHANGE = 50
ACTOR = "training"


def train(store: Store, engine: Engine, on_progress: Callable[[int], None] = lambda done: None) -> None:
    maker = engine.recipe.template_maker
    for missing in _without_templates(store, maker):
        made = {
            sample: arrays.vector_bytes(Portrait(jpeg, geometry).template(engine))
            for sample, jpeg, geometry in missing
        }
        with store.change(ACTOR) as change:
            templates.add_templates(change, maker, made)
        on_progress(len(made))
    fit_classifier(store, engine.recipe)


def _without_templates(store: Store, maker: str) -> Iterator[list[tuple[str, bytes, tuple[float, ...]]]]:
    """Each batch goes on from the last. At the end it looks from the start, for whoever enrolled meanwhile."""
    after = ""
    while (missing := templates.without_template(store, maker, PORTRAITS_PER_CHANGE, after)) or after:
        after = missing[-1][0] if missing else ""
        if missing:
            yield missing


def trained_roster(store: Store, engine: Engine) -> recognition.Roster:
    roster = recognition.Roster(store, engine)
    if roster.needs_training:
        train(store, engine)
        roster.refresh()
    return roster


def fit_classifier(store: Store, recipe: Recipe) -> None:
    """Fit on the anchors and publish. If the roster changes meanwhile, the fit is dropped and made again.

    Every change of faces ends here, so this is also where new members are compared with the home's fits.
    """
    fit_review.review_members(store)
    while recipe.nominate and not templates.classifier(store, recipe.template_maker, recipe.nominate.name):
        with store.reading():
            if not recognition.uses_classifier(recipe, templates.count_faces(store)):
                return
            read_at = store.revision
            anchors = {
                person: rows
                for person, stored in templates.templates_since(store, recipe.template_maker, 0)
                if (rows := recognition.anchors_in(stored)) is not None
            }
        if len(anchors) < 2:
            return
        labels = np.repeat(np.arange(len(anchors)), [len(own) for own in anchors.values()])
        fitted = nominator_of(recipe).fit(np.vstack(list(anchors.values())), labels)
        with store.change(ACTOR) as change:
            packed = arrays.pack(fitted.to_arrays())
            templates.publish_classifier(
                change, recipe.template_maker, recipe.nominate.name, list(anchors), packed, read_at
            )


def main() -> None:
    os.nice(15)
    home = Home.of_side_process()
    with Store.open(home.database, SystemClock()) as store:
        train(store, recognition.build_engine(home, recognition.recipe_of(config_file.load(home))))


if __name__ == "__main__":
    main()
