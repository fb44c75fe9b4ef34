"""What the 8-bit variant costs in members, on every LFW person with more than one photo.

python scripts/compare_precisions.py DATA MODELS
"""

from pathlib import Path

import click
import cv2
import numpy as np
from inputs import FOLDER, engine_from

from facelatch_enroll.folders import people_folders
from facelatch_enroll.photos import read_photo
from facelatch_models.calibration import DEFAULT_STRANGER_RATE
from facelatch_models.faces import unit
from facelatch_models.portrait import Portrait
from facelatch_models.recipes import RECIPES

MOST_ENROLLED = 3
ROSTER_SIZES = (100, 1000)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    engines = {"exact": engine_from(models), "int8": engine_from(models, RECIPES["neural-int8"])}
    enrolled, probes, owners = [], [], []
    for paths in people_folders(data / "lfw").values():
        photos = map(read_photo, paths)
        seen = [(photo, face) for photo in photos for face in engines["exact"].faces_in_photo(photo)[:1]]
        if not seen:
            continue
        kept = min(max(len(seen) // 2, 1), MOST_ENROLLED)
        portraits = [Portrait.cut(*sight) for sight in seen[:kept]]
        enrolled.append([unit(sum(one.template(engine) for one in portraits)) for engine in engines.values()])
        probes += [[engine.template(*sight) for engine in engines.values()] for sight in seen[kept:]]
        owners += [len(enrolled) - 1] * len(seen[kept:])
    is_member = np.arange(len(enrolled)) == np.array(owners)[:, None]
    click.echo(f"{len(probes):,} photos against {len(enrolled):,} people")
    for label, at_enrolment, at_door in (("exact, exact", 0, 0), ("int8, int8", 1, 1), ("exact, int8", 0, 1)):
        scores = np.array(probes)[:, at_door] @ np.array(enrolled)[:, at_enrolment].T
        # Each gets the threshold that lets the same number of strangers' pairs through.
        thresholds = np.quantile(
            scores[~is_member], [1 - DEFAULT_STRANGER_RATE / size for size in ROSTER_SIZES]
        )
        admitted = (f"{(scores[is_member] > threshold).mean():.2%}" for threshold in thresholds)
        click.echo(f"| {label} | {' | '.join(admitted)} |")


if __name__ == "__main__":
    main()
