"""Replay real visits, held prints and synthetic attacks at a door with default settings; print a table.

python scripts/measure_liveness.py DATA MODELS
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, Literal, get_args

import click
import cv2
import numpy as np
from attacks import CONDITIONS, FPS, held_up, painted_out, random_hold, with_people_behind

from facelatch.home import Home
from facelatch.lab.counts import Count
from facelatch.terminal import scenario
from facelatch.terminal.replay import replay
from facelatch_enroll.photos import read_photo
from facelatch_models.faces import Image

EMPTY_S = 3
CLIP_FRAMES = 25
TEN_MINUTES_S = 600
SETUPS = ("neural", "classic", "classic-offline")

Outcome = Literal["opened", "asked for a PIN", "refused as a photo", "no match"]
HEADINGS = ("", "opened (95% interval)", "of odd people", *get_args(Outcome)[1:], "median wait")
OUTCOME_OF_EVENT: dict[str, Outcome] = {"granted": "opened", "pin_requested": "asked for a PIN"}


@dataclass(frozen=True)
class Trial:
    """The door sees each still of `before` for so many seconds, and then `frames`."""

    kind: str
    person: str
    before: Sequence[tuple[Image, float]]
    frames: Iterable[Image]


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    seconds: float | None = None


class Door:
    """A home made by the product's own commands. Each trial runs on a fresh copy of it."""

    def __init__(self, folder: Path, setup: str, models: Path, photos: dict[str, list[Path]]) -> None:
        self._home = Home.at(folder / "home")
        source = ["--models", str(models)] if setup != "classic-offline" else []
        self._command("init", "--engine", setup.removesuffix("-offline"), *source).check_returncode()
        consent = ("--consent", "public research data")
        self.members = {
            name
            for name, files in photos.items()
            if not self._command("enroll", name, *files, *consent).returncode
        }

    def play(self, trial: Trial) -> Result:
        rows: list[dict[str, Any]] = []
        with tempfile.TemporaryDirectory() as folder:
            script = _scenario(trial, Path(folder))
            replay(self._home, script, rows.append, run_command=lambda *_: None)
        arrival = sum(seconds for _, seconds in trial.before)
        for event, outcome in OUTCOME_OF_EVENT.items():
            if times := [row["t"] for row in rows if row.get("event") == event]:
                return Result(outcome, times[0] - arrival)
        accused = any("spoof" in (row.get("reason") or "") for row in rows)
        return Result("refused as a photo" if accused else "no match")

    def _command(self, *words: str | Path) -> subprocess.CompletedProcess[bytes]:
        environment = os.environ | {"FACELATCH_HOME": str(self._home.state_dir)}
        return subprocess.run(
            [sys.executable, "-m", "facelatch", *words], env=environment, capture_output=True
        )


def _scenario(trial: Trial, folder: Path) -> scenario.Scenario:
    lines: list[dict[str, Any]] = [{"start": "2027-03-01T09:00:00+01:00"}]
    now = 0.0
    for index, (still, seconds) in enumerate(trial.before):
        cv2.imwrite(str(folder / f"{index}.jpg"), still)
        lines.append({"t": now, "frames": f"{index}.jpg", "seconds": seconds})
        now += seconds
    (folder / "clip").mkdir()
    for index, frame in enumerate(islice(trial.frames, CLIP_FRAMES)):
        cv2.imwrite(str(folder / "clip" / f"{index:03}.jpg"), frame)
    lines.append({"t": now, "frames": "clip", "fps": FPS})
    return scenario.parse("\n".join(map(json.dumps, lines)), folder, UTC)


def recorded(data: Path, kind: Literal["live", "print"]) -> Iterator[Trial]:
    for clip in sorted((data / "visits" / kind).iterdir()):
        frames = map(read_photo, sorted((clip / "frames").iterdir()))
        before = [(read_photo(clip / "empty.jpg"), EMPTY_S)]
        yield Trial(f"`visits/{kind}`", clip.name.partition("_")[0], before, frames)


def changed_visits(data: Path) -> Iterator[Trial]:
    """The door learns the scene as recorded, and the visit comes in other conditions."""
    bystander = read_photo(min(data.glob("screens/*/live.jpg")))[:, 200:520]
    for visit in recorded(data, "live"):
        frames, empty = list(visit.frames), visit.before[0][0]
        for name, change in CONDITIONS.items():
            yield replace(visit, kind=f"{name}, as the visit starts", frames=map(change, frames))
            if name.startswith("nudged"):
                before = [*visit.before, (change(empty), EMPTY_S)]
                yield Trial(f"{name}, {EMPTY_S} s earlier", visit.person, before, map(change, frames))
        for name, sides in (("left", [0]), ("right", [1]), ("both sides", [0, 1])):
            crowded = with_people_behind(frames, bystander, sides)
            yield replace(visit, kind=f"people behind, {name}", frames=crowded)


def attacks(data: Path, seed: int) -> Iterator[Trial]:
    random = np.random.default_rng(seed)
    scenes = [visit.before[0][0] for visit in recorded(data, "live")]

    def shown(what: str, person: str, pictures: list[Image], own: Image | None = None) -> Iterator[Trial]:
        for how, filling, shaking in (
            ("filling the view, hand-held", True, True),
            ("at 60–90%, hand-held", False, True),
            ("at 60–90%, on a stand", False, False),
        ):
            scene = scenes[random.integers(len(scenes))] if own is None else own
            frames = held_up(
                pictures, scene, random_hold(random, filling, shaking), int(random.integers(2**31))
            )
            yield Trial(f"{what}, {how}", person, [(scene, EMPTY_S)], frames)

    for path in sorted(data.glob("screens/*/*.jpg")):
        yield from shown("`screens`", path.parent.name, [read_photo(path)] * CLIP_FRAMES)
    for visit in recorded(data, "live"):
        frames = list(visit.frames)
        for _ in range(2):
            yield from shown("clip played at a random door", visit.person, frames)
            yield from shown("clip played at its own door", visit.person, frames, visit.before[0][0])


def patient_attacks(data: Path, scene: Image) -> Iterator[Trial]:
    """A picture's background stands before the camera for ten minutes; then the member appears in it."""
    for path in sorted(data.glob("screens/*/live.jpg")):
        picture = read_photo(path)
        hold = random_hold(np.random.default_rng(0), filling=True, shaking=False)
        background = next(held_up([painted_out(picture)], scene, hold))
        before = [(scene, EMPTY_S), (background, TEN_MINUTES_S)]
        yield Trial(
            "ten minutes on a stand, then a member",
            path.parent.name,
            before,
            held_up(repeat(picture), scene, hold),
        )


def enrolment_photos(data: Path, source: Literal["visits", "screens"]) -> dict[str, list[Path]]:
    folder, pattern = (
        (data / "visits" / "people", "*.jpg") if source == "visits" else (data / "screens", "live.jpg")
    )
    return {person.name: sorted(person.glob(pattern)) for person in sorted(folder.iterdir())}


def _row(kind: str, results: list[tuple[Result, bool]]) -> str:
    outcomes = Counter(result.outcome for result, _ in results)
    odd = [result.outcome == "opened" for result, is_odd in results if is_odd]
    waits = [result.seconds or 0 for result, _ in results if result.outcome == "opened"]
    cells = (
        kind,
        Count(outcomes["opened"], len(results)),
        f"{sum(odd)} of {len(odd)}",
        *(outcomes[outcome] for outcome in get_args(Outcome)[1:]),
        f"{statistics.median(waits):.1f} s" if waits else "",
    )
    return f"| {' | '.join(map(str, cells))} |"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("models", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--setup", type=click.Choice(SETUPS), default="neural", help="classic-offline has no passive network."
)
@click.option("--only", multiple=True, default=[""], metavar="TEXT", help="Only rows that mention this.")
@click.option("--seed", default=2027, help="For the ways in which pictures are held.")
def main(data: Path, models: Path, setup: str, only: Sequence[str], seed: int) -> None:
    cv2.setNumThreads(1)
    rosters = enrolment_photos(data, "visits"), enrolment_photos(data, "screens")
    odd_people = {name for roster in rosters for name in list(roster)[1::2]}
    scene = next(recorded(data, "live")).before[0][0]
    trials = (
        recorded(data, "live"),
        recorded(data, "print"),
        attacks(data, seed),
        patient_attacks(data, scene),
        changed_visits(data),
    )
    results: dict[str, list[tuple[Result, bool]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        photos = rosters[0] | rosters[1]
        door = Door(Path(folder), setup, models, photos)
        click.echo(f"{len(door.members)} of {len(photos)} people enrolled", err=True)
        for trial in chain.from_iterable(trials):
            if any(text in trial.kind for text in only) and trial.person in door.members:
                results[trial.kind].append((door.play(trial), trial.person in odd_people))
    click.echo(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for kind, rows in results.items():
        click.echo(_row(kind, rows))


if __name__ == "__main__":
    main()
