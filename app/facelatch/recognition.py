"""A home's engine, its calibration, and its enrolled faces kept in step with the store."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import cv2
import numpy as np

from facelatch import arrays, model_files
from facelatch.clocks import SystemClock
from facelatch.config import Config
from facelatch.door.events import Sample
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import fits, templates
from facelatch.store.database import Store
from facelatch_enroll.enrolment import Specimen
from facelatch_models import calibration
from facelatch_models.calibration import Calibration
from facelatch_models.credibility import decayed
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats
from facelatch_models.gallery import Templates
from facelatch_models.guard import gallery_of, nominator_of
from facelatch_models.recipes import RECIPES, Recipe, engine_names
from facelatch_models.stages import Stage

# However many and however fresh, updates together weigh this share of the anchors, so they cannot take over.
UPDATES_SHARE = 0.5
TIGHTENING_SAMPLE = 64
TYPICAL_PAIR_RATE = 1e-5
# Tightening scores the sample against everybody, and a few changes in a large roster cannot move it.
TIGHTEN_AFTER_SHARE = 0.01
REWEIGH_AFTER_S = 86400
# A classifier is fitted anew at every enrolment, in a time that grows with the square of the roster.
MOST_FACES_CLASSIFIED = 2000
# The papers' templates take up to 150 kB each, and their classifiers keep them all or compare all pairs of people.
MOST_FACES_FOR_A_PAPER = 200


class NotCalibrated(Problem):
    def __init__(self, recipe: Recipe) -> None:
        name = recipe.variant_of or recipe.name
        options = f"--recipe {name}" + " --consent HOW" * bool(recipe.learn)
        super().__init__(f"{name} is not calibrated; run `facelatch calibrate DIR {options}`")


def recipe_named(name: str) -> Recipe:
    if name not in engine_names():
        close = get_close_matches(name, engine_names(), n=1)
        raise Problem(
            f"there is no recipe {name!r}; {f'try {close[0]}, or ' if close else ''}see `facelatch lab list`"
        )
    return RECIPES[name]


def recipe_of(config: Config, name: str | None = None) -> Recipe:
    """The configured recipe, or the one named, with the configured precision and classifier."""
    recipe = recipe_named(config.recognition.engine if name is None else name)
    recipe = RECIPES.get(f"{recipe.name}-{config.recognition.precision}", recipe).for_door()
    return (
        replace(recipe, nominate=Stage(config.recognition.classifier))
        if recipe.name.startswith("classic")
        else recipe
    )


def networks_of(home: Home, recipe: Recipe) -> dict[str, Path]:
    # The pictures are small, and OpenCV's pool would cost more than it saves.
    cv2.setNumThreads(1)
    return {name: model_files.prepared(home, name) for name in recipe.networks}


def uses_classifier(recipe: Recipe, roster_size: int) -> bool:
    """Otherwise the best score nominates. The limit on strangers rests on that score alone."""
    most = MOST_FACES_FOR_A_PAPER if recipe.guard else MOST_FACES_CLASSIFIED
    return recipe.nominate is not None and 1 < roster_size <= most


def require_room(store: Store, recipe: Recipe) -> None:
    if recipe.guard and (faces := templates.count_faces(store)) > MOST_FACES_FOR_A_PAPER:
        raise Problem(
            f"a paper's recipe takes {MOST_FACES_FOR_A_PAPER} faces at most, and {faces:,} are enrolled; "
            f"try {recipe.name} in another home"
        )


def build_engine(home: Home, recipe: Recipe) -> Engine:
    """A recipe that needs a fit gets the home's, and the engine's own `recipe` then carries its mark."""
    if not recipe.learn:
        return Engine(recipe, networks_of(home, recipe))
    with Store.open(home.database, SystemClock()) as store, store.reading():
        fitted = as_fitted(store, recipe)
        learnt = arrays.unpack(fits.arrays_of(store, _fit_key(recipe)))
    return Engine(fitted, networks_of(home, recipe), learnt)


def as_fitted(store: Store, recipe: Recipe) -> Recipe:
    return replace(recipe, fit_id=_fit_of(store, recipe)[0]) if recipe.learn else recipe


def calibration_key(recipe: Recipe) -> str:
    """Where the store keeps a calibration made on site. That of a fitted recipe is kept with its fit."""
    return f"calibration {recipe.template_maker}"


def calibration_of(store: Store, recipe: Recipe) -> Calibration:
    own = _fit_of(store, recipe)[1] if recipe.learn else store.state(calibration_key(recipe))
    tables = [Calibration.from_json(own) if own else None, calibration.shipped(recipe.maker)]
    # The site's table may have been raised from the other precision's, and must not loosen this one's.
    found = max(filter(None, tables), key=lambda table: table.score_at(TYPICAL_PAIR_RATE), default=None)
    if found is None:
        raise NotCalibrated(recipe)
    return found


def guards_calibration(store: Store, recipe: Recipe) -> Calibration | None:
    return calibration_of(store, recipe.guard) if recipe.guard else None


def is_calibrated(store: Store, recipe: Recipe) -> bool:
    with suppress(NotCalibrated):
        return bool(calibration_of(store, recipe))
    return False


def fitted_on(store: Store, recipe: Recipe, names: Collection[str]) -> set[str]:
    """Those of these folders' names that went into the recipe's fit."""
    return fits.folders_in(store, _fit_key(recipe), names)


def _fit_key(recipe: Recipe) -> str:
    return replace(recipe, fit_id=None).maker


def _fit_of(store: Store, recipe: Recipe) -> tuple[str, str]:
    fit = fits.current(store, _fit_key(recipe))
    if fit is None:
        raise NotCalibrated(recipe)
    if recipe.fit_id not in (None, fit[0]):
        raise Problem(f"{recipe.name} was fitted anew meanwhile; try again")
    return fit


def to_sample(specimen: Specimen, recipe: Recipe) -> Sample:
    portrait = specimen.portrait
    return Sample(
        portrait.jpeg, portrait.geometry, recipe.template_maker, arrays.vector_bytes(specimen.template)
    )


def anchors_in(stored: list[templates.StoredTemplate]) -> Floats | None:
    anchors = [template.vector for template in stored if template.credibility is None]
    return arrays.vectors(anchors) if anchors else None


class Roster:
    """The gallery of a home. It only reads the store."""

    def __init__(self, store: Store, engine: Engine) -> None:
        self.store, self.engine = store, engine
        self.needs_training = False
        self._revision = -1
        self._tables: tuple[Calibration, Calibration | None] | None = None
        self._sample: dict[str, Floats] = {}
        self._weighed_at: dict[str, float] = {}
        self._untightened = 0
        self.refresh()

    def refresh(self) -> bool:
        """Take in whatever changed in the store. True if anything did."""
        store, recipe = self.store, self.engine.recipe
        self._reweigh_one()
        if store.revision == self._revision:
            return False
        with store.reading():
            tables = calibration_of(store, recipe), guards_calibration(store, recipe)
            if tables != self._tables:
                self._tables, self._revision, self._sample = tables, -1, {}
                self.gallery = gallery_of(recipe, *tables)
            for person, stored in templates.templates_since(
                store, recipe.template_maker, max(self._revision, 0)
            ):
                self._take(person, stored)
                self._untightened += 1
            self.needs_training = templates.any_without_template(store, recipe.template_maker, self._revision)
            self.needs_training |= bool(recipe.learn and fits.unreviewed(store))
            self._revision = store.revision
            if recipe.nominate and uses_classifier(recipe, len(self.gallery)):
                if fitted := templates.classifier(store, recipe.template_maker, recipe.nominate.name):
                    nominator = nominator_of(recipe).load_arrays(arrays.unpack(fitted[1]))
                    self.gallery.nominate_with(nominator, fitted[0])
                else:
                    self.needs_training = True
        if self._untightened > TIGHTEN_AFTER_SHARE * len(self.gallery):
            self._untightened = 0
            self.gallery.tighten(self._sample)
        return True

    def anchors_of(self, person: str) -> Floats | None:
        return anchors_in(templates.templates_of(self.store, self.engine.recipe.template_maker, person))

    def too_large_for(self, stranger_rate: float) -> str | None:
        """Why a face alone is not enough for a roster of this size, if so."""
        limit = self.gallery.calibration.largest_roster(stranger_rate)
        if len(self.gallery) > limit:
            return f"more than {limit:,} faces are enrolled, which is past what the calibration supports"
        return None

    def _reweigh_one(self) -> None:
        """Updates lose weight with age. One person at a time keeps up with that, and never makes a pause."""
        person, weighed_at = next(iter(self._weighed_at.items()), (None, 0.0))
        if person and self.store.clock.steady() - weighed_at > REWEIGH_AFTER_S:
            self._take(person, templates.templates_of(self.store, self.engine.recipe.template_maker, person))

    def _take(self, person: str, stored: list[templates.StoredTemplate]) -> None:
        self._sample.pop(person, None)
        self._weighed_at.pop(person, None)
        anchors = [template.vector for template in stored if template.credibility is None]
        if not anchors:
            self.gallery.drop(person)
            return
        unix = self.store.clock.unix()
        updates = {
            t.vector: decayed(t.credibility, t.taken_at, unix) for t in stored if t.credibility is not None
        }
        allowed = UPDATES_SHARE * len(anchors)
        share = allowed / max(sum(updates.values()), allowed)
        weights = [1.0] * len(anchors) + [credibility * share for credibility in updates.values()]
        rows = arrays.vectors([*anchors, *updates])
        self.gallery.put(person, Templates(rows, np.array(weights, np.float32)))
        if updates:
            self._weighed_at[person] = self.store.clock.steady()
        if person in self.gallery:
            # The members who changed last stand for the roster.
            self._sample[person] = rows[0]
            if len(self._sample) > TIGHTENING_SAMPLE:
                del self._sample[next(iter(self._sample))]
