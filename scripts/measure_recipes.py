"""Put every recipe on the door's own measure, and write the table into docs/papers.md.

python scripts/measure_recipes.py DATA MODELS [RECIPE...]

With recipes named, the other rows stay as they are.
"""

import re
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import click
import cv2
import numpy as np
from accuracy_sets import REPORTING_HALF, FaceSets
from inputs import FOLDER, engine_from

from facelatch.lab.calibrating import calibrated
from facelatch.lab.folders import People
from facelatch.lab.impostors import impostors_among
from facelatch.lab.judge import judge_for
from facelatch.lab.open_set import Trials, largest_size, run_trials
from facelatch.lab.subjects import Reader, Subject, look_with
from facelatch_enroll.folders import people_folders
from facelatch_enroll.photos import read_photo
from facelatch_models import fitted
from facelatch_models.calibration import DEFAULT_STRANGER_RATE, Calibration, shipped
from facelatch_models.engine import Engine
from facelatch_models.gallery import Templates
from facelatch_models.guard import OWN_PART
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.recipes import RECIPES, Recipe, engine_names

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"
CALIBRATED_ON, FEWEST_PHOTOS, ROSTER = 120, 5, 5
SETS = ("orl", "gatech", "visits")
_COHORT = ("cohort.npz", "projection-*")
SHIPPED_FILES = {
    "cohort": _COHORT,
    "with-deepid": (*_COHORT, "cohort-deepid.npz"),
    "deepid": ("deepid-{patch}.onnx",),
    "joint-bayesian": ("joint-bayesian.npz",),
}
HEADING = (
    "| recipe | members at 0.1%: ORL | Georgia Tech | members at the door | strangers at the door "
    "| strangers unguarded | ms a face | model, MB |\n" + "|---" * 8 + "|"
)


def members_at_limit(engine: Engine, subjects: list[Subject]) -> float:
    """By the recipe's own score, at the threshold that 0.1% of this set's strangers pass against one member."""
    verifier, passed = engine.verifier, []
    threshold = np.quantile(impostors_among(verifier, subjects, subjects).scores, 1 - DEFAULT_STRANGER_RATE)
    for subject in subjects:
        own = Templates.enrolled(subject.enrolment)
        reference = verifier.reference(own.rows, own.weights)
        passed += [len(v) > 0 and reference @ verifier.query(v[0]) > threshold for v in subject.later_visits]
    return float(np.mean(passed))


def at_the_door(recipe: Recipe, table: Calibration, sets: list[list[Subject]]) -> Trials:
    """Members at a roster of five; strangers at that roster and at one."""
    enrol, pooled = partial(judge_for, recipe, table, DEFAULT_STRANGER_RATE), Trials(ROSTER)
    for subjects in sets:
        trials = run_trials(subjects, min(ROSTER, largest_size(len(subjects))), enrol)
        pooled.members += trials.members
        pooled.strangers += trials.strangers + run_trials(subjects, 1, enrol).strangers
    return pooled


def unguarded(subject: Subject) -> Subject:
    parts = (subject.enrolment, subject.enrolment_visits, subject.later_visits)
    return Subject(subject.name, *([rows[..., OWN_PART] for rows in part] for part in parts))


def own_ms(engine: Engine, photo: Path) -> float:
    """From a found face to the recipe's own template."""
    picture, spent = read_photo(photo), []
    face = engine.faces_in_photo(picture)[0]
    for _ in range(51):
        started = time.thread_time()
        engine.learnt.transform(engine.features(engine.aligner.align(picture, face)[None]))
        spent.append(time.thread_time() - started)
    return 1000 * median(spent)


def model_bytes(engine: Engine, models: Path) -> int:
    """What describing and scoring need, the detector aside."""
    recipe = engine.recipe
    stages = [*recipe.describe, *filter(None, [recipe.project]), recipe.verify]
    patterns = [
        pattern.format(**stage.settings) for stage in stages for pattern in SHIPPED_FILES.get(stage.name, ())
    ]
    files = [file for pattern in patterns for file in fitted.FOLDER.glob(pattern)]
    files += [models / PUBLISHED[stage.network].file for stage in stages if stage.network]
    learnt = sum(array.nbytes for array in engine.learnt.to_arrays().values())
    return learnt + sum(file.stat().st_size for file in files)


def row(recipe: Recipe, data: Path, models: Path, people: People) -> str:
    if table := shipped(recipe.maker):
        engine = engine_from(models, recipe)
    else:
        made = calibrated(recipe, {}, people, Reader(enrolled=3))
        engine, table = made.engine, made.table
    faces = FaceSets(data, partial(look_with, engine))
    sets = [faces.small(name, REPORTING_HALF) for name in SETS]
    door, alone = at_the_door(recipe, table, sets), "-"
    if recipe.guard:
        bare = at_the_door(replace(recipe, guard=None), table, [list(map(unguarded, one)) for one in sets])
        alone = f"{bare.strangers_admitted.percent:.1f}%"
    cells = (
        f"`{recipe.name}`",
        *(f"{members_at_limit(engine, subjects):.0%}" for subjects in sets[:2]),
        f"{door.members_admitted.hits} of {door.members_admitted.trials}",
        f"{door.strangers_admitted.hits} of {door.strangers_admitted.trials:,}",
        alone,
        f"{own_ms(engine, data / 'gatech' / 's01' / '01.jpg'):.1f}",
        f"{model_bytes(engine, models) / 1e6:.2f}",
    )
    return f"| {' | '.join(cells)} |"


def write_row(name: str, measured: str) -> None:
    before, table, after = re.split(r"(?s)<!-- door -->(.*?)<!-- end -->", PAGE.read_text())
    rows = {line.split("`")[1]: line for line in table.splitlines() if "`" in line} | {name: measured}
    lines = [HEADING, *(rows[known] for known in engine_names() if known in rows)]
    PAGE.write_text("\n".join([f"{before}<!-- door -->", *lines, f"<!-- end -->{after}"]))


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
@click.argument("names", nargs=-1, type=click.Choice(engine_names()), metavar="[RECIPE]...")
def main(data: Path, models: Path, names: tuple[str, ...]) -> None:
    cv2.setNumThreads(1)
    enough = [item for item in people_folders(data / "lfw").items() if len(item[1]) >= FEWEST_PHOTOS]
    for name in names or engine_names():
        measured = row(RECIPES[name].for_door(), data, models, dict(enough[:CALIBRATED_ON]))
        click.echo(measured)
        write_row(name, measured)


if __name__ == "__main__":
    main()
