"""Measure the classic detector against YuNet's labels, by set and by skin lightness, on unseen people.

python scripts/measure_detector.py DATA MODELS
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import click
import cv2
import numpy as np
from inputs import FOLDER, engine_from

from facelatch_enroll.photos import read_photo
from facelatch_models.detect.skin import SkinModel
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Image
from facelatch_models.recipes import RECIPES
from facelatch_models.windows import to_grey

LIGHTNESS_BANDS = (0, 40, 50, 60, 70, 100)
DOOR_FACE_PX = 64


@dataclass(frozen=True)
class Outcome:
    source: str
    lightness: float
    cheeks_taken_for_skin: bool
    found: bool
    found_in_grey: bool
    extra_faces: int
    landmark_error: float


def reporting_photos(data: Path) -> Iterator[tuple[str, Path]]:
    odd = slice(1, None, 2)
    for source, part in {"lfw": slice(4, None, 5), "gatech": odd, "orl": odd}.items():
        for person in sorted((data / source).iterdir())[part]:
            yield from ((source, path) for path in sorted(person.iterdir()))
    for person in sorted((data / "visits" / "people").iterdir())[odd]:
        yield from (("visits", path) for path in sorted(data.glob(f"visits/live/{person.name}_*/frames/*")))


def examine(source: str, photo: Image, label: Face, classic: Engine, labeller: Engine) -> Outcome:
    def labelled_one(faces: Sequence[Face]) -> Face | None:
        return next((face for face in faces if face.box.overlap(label.box) > 0.5), None)

    cheeks = np.ascontiguousarray(labeller.aligner.align(photo, label)[64:76, np.r_[32:44, 68:80]])
    faces = classic.faces_in_photo(photo)
    face, everybody = labelled_one(faces), labeller.detector.detect(photo, 16)
    eye_gap = np.linalg.norm(label.landmarks[0] - label.landmarks[1])
    return Outcome(
        source,
        lightness=float(np.median(cv2.cvtColor(cheeks, cv2.COLOR_BGR2Lab)[..., 0])) / 2.55,
        cheeks_taken_for_skin=SkinModel().mask(cheeks).mean() > 0.5,
        found=face is not None,
        found_in_grey=labelled_one(classic.faces_in_photo(cv2.merge([to_grey(photo)] * 3))) is not None,
        extra_faces=sum(all(each.box.overlap(real.box) < 0.3 for real in everybody) for each in faces),
        landmark_error=np.linalg.norm(face.landmarks - label.landmarks, axis=1).mean() / eye_gap
        if face
        else np.nan,
    )


def row(title: str, outcomes: Sequence[Outcome]) -> str:
    shares = np.mean(
        [(each.cheeks_taken_for_skin, each.found, each.found_in_grey) for each in outcomes], axis=0
    )
    error = np.nanmedian([each.landmark_error for each in outcomes])
    extra = sum(each.extra_faces for each in outcomes)
    return f"| {title} | {len(outcomes)} | {' | '.join(f'{x:.1%}' for x in shares)} | {extra} | {error:.3f} |"


def timings_ms(classic: Engine, frames: Sequence[Image]) -> list[float]:
    """The median processor time of `detect`, `refine` and `template`."""
    laps = []
    for frame in frames:
        started = time.thread_time()
        for face in classic.detector.detect(frame, DOOR_FACE_PX)[:1]:
            detected = time.thread_time()
            classic.detector.refine(frame, face)
            refined = time.thread_time()
            classic.template(frame, face)
            laps.append(np.diff([started, detected, refined, time.thread_time()]))
    return (np.median(laps, axis=0) * 1000).tolist()


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    classic, labeller, outcomes = Engine(RECIPES["classic"]), engine_from(models), []
    for source, path in reporting_photos(data):
        photo = read_photo(path)
        outcomes += [examine(source, photo, x, classic, labeller) for x in labeller.faces_in_photo(photo)[:1]]
    for source in dict.fromkeys(each.source for each in outcomes):
        click.echo(row(source, [each for each in outcomes if each.source == source]))
    for least, most in pairwise(LIGHTNESS_BANDS):
        band = [each for each in outcomes if each.source == "lfw" and least < each.lightness <= most]
        click.echo(row(f"lfw, L* {least}–{most}", band))
    frames = [read_photo(path) for source, path in reporting_photos(data) if source == "visits"]
    click.echo("detect {:.1f} ms, refine {:.1f} ms, template {:.1f} ms".format(*timings_ms(classic, frames)))


if __name__ == "__main__":
    main()
