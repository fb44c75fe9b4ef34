"""A home's engine, its calibration, and its enrolled faces kept in step with the store."""

from dataclasses import replace

import cv2
import numpy as np

from facelatch import arrays, model_files
from facelatch.config import Config
from facelatch.door.events import Sample
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import faces
from facelatch.store.database import Store
from facelatch_enroll.enrolment import Specimen
from facelatch_models import calibration
from facelatch_models.calibration import Calibration
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats
from facelatch_models.gallery import Gallery, Templates
from facelatch_models.recipes import RECIPES, Recipe
from facelatch_models.stages import Stage

# However many and however fresh, updates together weigh this share of the anchors, so they cannot take over.
UPDATES_SHARE = 0.5
TIGHTENING_SAMPLE = 64
RELOAD_AFTER_S = 86400


def recipe_of(config: Config, name: str | None = None) -> Recipe:
    """The configured recipe, or the one named, with the configured classifier if it has one."""
    if name is not None and name not in RECIPES:
        raise Problem(f"there is no recipe {name!r}; choose {' or '.join(RECIPES)}")
    recipe = RECIPES[name or config.recognition.engine]
    classifier = config.recognition.classifier
    swap = recipe.nominate is not None and recipe.nominate.name != classifier
    return replace(recipe, nominate=Stage(classifier)) if swap else recipe


def build_engine(home: Home, recipe: Recipe) -> Engine:
    # The pictures are small, and OpenCV's pool would cost more than it saves.
    cv2.setNumThreads(1)
    return Engine(recipe, {name: model_files.prepared(home, name) for name in recipe.networks})


def calibration_key(recipe: Recipe) -> str:
    """Where the store keeps a calibration made on site."""
    return f"calibration {recipe.maker}"


def calibration_of(store: Store, recipe: Recipe) -> Calibration:
    own = store.state(calibration_key(recipe))
    found = Calibration.from_json(own) if own else calibration.shipped(recipe.maker)
    if found is None:
        raise Problem(
            f"{recipe.name} is not calibrated; run `facelatch calibrate DIR --recipe {recipe.name}`"
        )
    return found


def to_sample(specimen: Specimen, recipe: Recipe) -> Sample:
    portrait = specimen.portrait
    return Sample(portrait.jpeg, portrait.geometry, recipe.maker, arrays.vector_bytes(specimen.template))


def anchors_in(stored: list[faces.StoredTemplate]) -> Floats:
    return arrays.vectors([template.vector for template in stored if template.credibility is None])


class Roster:
    """The gallery of a home. It only reads the store."""

    _revision: int
    _loaded_at: float

    def __init__(self, store: Store, engine: Engine) -> None:
        self.store, self.engine = store, engine
        self.needs_training = False
        self._start_over()
        self.refresh()

    def refresh(self) -> bool:
        """Take in whatever changed. True if anything did."""
        store, recipe = self.store, self.engine.recipe
        # Updates lose weight with age, so a door that runs for months reloads daily.
        if store.clock.steady() - self._loaded_at > RELOAD_AFTER_S:
            self._start_over()
        if store.revision == self._revision:
            return False
        with store.reading():
            if calibration_of(store, recipe) != self._calibration:
                self._start_over()
            for person, stored in faces.templates_since(store, recipe.maker, max(self._revision, 0)):
                self._take(person, stored)
            self._revision = store.revision
            self.needs_training = bool(faces.count_without_template(store, recipe.maker))
            if recipe.nominate and len(self.gallery) > 1:
                if fitted := faces.classifier(store, recipe.maker, recipe.nominate.name):
                    nominator = recipe.nominate.build().load_arrays(arrays.unpack(fitted[1]))
                    self.gallery.nominate_with(nominator, fitted[0])
                else:
                    self.needs_training = True
        self.gallery.tighten(self._sample)
        return True

    def anchors_of(self, person: str) -> Floats | None:
        stored = faces.templates_of(self.store, self.engine.recipe.maker, person)
        return anchors_in(stored) if any(template.credibility is None for template in stored) else None

    def too_large_for(self, stranger_rate: float) -> str | None:
        """Why a face alone is not enough for a roster of this size, if so."""
        limit = self.gallery.calibration.largest_roster(stranger_rate)
        if len(self.gallery) > limit:
            return f"more than {limit:,} faces are enrolled, which is past what the calibration supports"
        return None

    def _start_over(self) -> None:
        self._calibration = calibration_of(self.store, self.engine.recipe)
        self.gallery = Gallery(self.engine.verifier, self._calibration)
        self._sample: dict[str, Floats] = {}
        self._revision, self._loaded_at = -1, self.store.clock.steady()

    def _take(self, person: str, stored: list[faces.StoredTemplate]) -> None:
        self._sample.pop(person, None)
        is_anchor = np.array([template.credibility is None for template in stored], bool)
        if not is_anchor.any():
            self.gallery.drop(person)
            return
        unix = self.store.clock.unix()
        weights = np.array(
            [1 if t.credibility is None else faces.decayed(t.credibility, t.taken_at, unix) for t in stored],
            np.float32,
        )
        if (updates := weights[~is_anchor].sum()) > (allowed := UPDATES_SHARE * is_anchor.sum()):
            weights[~is_anchor] *= allowed / updates
        rows = arrays.vectors([template.vector for template in stored])
        self.gallery.put(person, Templates(rows, weights))
        if person in self.gallery:
            # The members who changed last stand for the roster.
            self._sample[person] = rows[is_anchor.argmax()]
            if len(self._sample) > TIGHTENING_SAMPLE:
                del self._sample[next(iter(self._sample))]
