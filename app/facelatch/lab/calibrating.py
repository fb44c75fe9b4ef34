"""What `facelatch calibrate` does: read a folder of people, fit if the recipe needs it, and store the table."""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facelatch import arrays, recognition
from facelatch.fit_review import Reviewer
from facelatch.lab.fitting import Examples, people_to_fit_on
from facelatch.lab.folders import People, count_files
from facelatch.lab.memory import BYTES_A_PAIR, require_memory
from facelatch.lab.site import calibrate_on, require_people
from facelatch.lab.subjects import Reader, Subject
from facelatch.store import fits
from facelatch.store.database import Change
from facelatch_models.calibration import Calibration
from facelatch_models.engine import Engine
from facelatch_models.recipes import Recipe


@dataclass(frozen=True)
class Calibrated:
    """`subjects` made the table. `fit` is None for a recipe that learns nothing."""

    engine: Engine
    table: Calibration
    subjects: list[Subject]
    fit: fits.Fit | None = None

    def store_in(self, change: Change, read_at: int, consent: str) -> None:
        recipe, reason = self.engine.recipe, f"on {len(self.subjects):,} people"
        if self.fit:
            fits.publish(change, self.fit, read_at, consent)
            reason += f", fitted on {len(self.fit.names):,} others"
        else:
            change.store.set_state(recognition.calibration_key(recipe), self.table.to_json())
        change.audit("calibrated", reason=f"{recipe.name}, {reason}")


def calibrated(
    recipe: Recipe,
    networks: Mapping[str, Path],
    people: People,
    reader: Reader,
    members: Collection[str] = (),
) -> Calibrated:
    """`members` are the names in `people` that are enrolled."""
    require_people(recipe, len(people))
    require_memory(count_files(people) * len(people) * BYTES_A_PAIR)
    if not recipe.learn:
        engine = Engine(recipe, networks)
        subjects = reader.subjects(engine, people)
        return Calibrated(engine, calibrate_on(recipe, subjects), subjects)
    chosen = people_to_fit_on(people, members)
    examples = Examples(Engine(replace(recipe, learn=(), guard=None), networks))
    for name in chosen:
        examples.add(name, reader.photos(people[name]))
        reader.advance(1)
    learnt = examples.fit(recipe.learn)
    fit_id = secrets.token_hex(8)
    engine = Engine(replace(recipe, fit_id=fit_id), networks, learnt)
    subjects = reader.subjects(engine, {name: files for name, files in people.items() if name not in chosen})
    table = calibrate_on(engine.recipe, subjects, len(examples.portraits))
    likenesses = np.array(list(map(Reviewer().likeness, examples.portraits.values())))
    fit = fits.Fit(
        recipe.maker,
        fit_id,
        table.to_json(),
        tuple(examples.portraits),
        arrays.pack({"likenesses": likenesses}),
        arrays.pack(learnt),
    )
    return Calibrated(engine, table, subjects, fit)
