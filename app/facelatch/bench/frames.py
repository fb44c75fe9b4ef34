"""The cases that run in this process, on one thread: a frame, a photo, a visit, a crowd and a large roster."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np

from facelatch import arrays, identifying, recognition
from facelatch.bench.material import FPS, Material, ScratchHome, fitted
from facelatch.bench.peers import Peer
from facelatch.bench.timing import Contender, Cost, Figure, contest, cost_of, typical, under
from facelatch.door.actions import LookAgain
from facelatch.door.events import Sighting
from facelatch.errors import Problem
from facelatch.hardware.cameras.recordings import clip
from facelatch.store.database import Store
from facelatch.terminal.replay import Row, replaying
from facelatch.vision.vision import Vision
from facelatch_models.faces import Image

# The slower peers get every third frame, which keeps a run on a Pi to minutes.
PEER_SAMPLING = 3
# Slow enough that the door wants a look at every frame.
LOOK_STEP_S = 0.2
CROWD_FRAMES = 1500


@dataclass(frozen=True)
class Rival:
    """A peer with a roster as large as ours."""

    peer: Peer
    people: int

    def recognise(self, picture: Image) -> bool:
        template = self.peer.template(picture)
        if template is not None:
            self.peer.likeness(np.broadcast_to(template, (self.people, template.size)), template).argmax()
        return template is not None

    def on_faces(self, frames: Sequence[Image]) -> Iterator[Cost]:
        return (cost_of(self.recognise, frame) for frame in frames[::PEER_SAMPLING])

    def on_files(self, paths: Sequence[Path]) -> Iterator[Cost]:
        return (cost_of(lambda path: self.recognise(cv2.imread(str(path))), path) for path in paths)  # type: ignore[arg-type]


Rivals = Mapping[str, tuple[Rival, float]]


def one_frame(case: str, scratch: ScratchHome, material: Material, rivals: Rivals) -> Iterator[Figure]:
    """Only frames that went the whole way count: gate, detection, tracking, both liveness layers and the match."""
    steps = count(step=LOOK_STEP_S)

    def ours() -> Iterator[Cost]:
        looks = 0
        vision.process(None, max(islice(steps, 10)))
        for frame, now in zip(material.visit, steps, strict=False):
            reports: list[object] = []
            cost = cost_of(lambda *shot: reports.extend(vision.process(*shot)), frame, now)  # noqa: B023
            for sighting in (report for report in reports if isinstance(report, Sighting)):
                looks += 1
                yield cost
                if sighting.last:
                    vision.obey(LookAgain(), now)
        if not looks:
            raise Problem("the visit cannot be used: no face in it is near, facing the camera and pausing")

    with scratch.open_store() as store:
        vision = Vision(scratch.home, scratch.config, store)
        peers = {
            name: (partial(rival.on_faces, material.visit), lead) for name, (rival, lead) in rivals.items()
        }
        yield from contest(case, ours, peers)


def photos(case: str, scratch: ScratchHome, paths: Sequence[Path], rivals: Rivals) -> Iterator[Figure]:
    """From the file to the name, with the networks loaded."""
    with scratch.open_store() as store:
        roster = recognition.Roster(store, recognition.build_engine(scratch.home, scratch.recipe))
        rate = scratch.config.recognition.stranger_rate
        peers = {name: (partial(rival.on_files, paths), lead) for name, (rival, lead) in rivals.items()}
        yield from contest(
            case, lambda: [cost_of(identifying.identify, roster, path, rate) for path in paths], peers
        )


def whole_visit(scratch: ScratchHome, material: Material, rivals: Rivals) -> Iterator[Figure]:
    """Through replay, so the door's rules, the rights look-up and the log count too."""
    frames, rows = material.empty + material.visit, list[Row]()

    def play() -> None:
        door.show((number / FPS, frame) for number, frame in enumerate(frames))
        door.advance(door.clock.elapsed + len(frames) / FPS + 5)

    def theirs(rival: Rival) -> Contender:
        return lambda: [cost_of(lambda: [rival.recognise(frame) for frame in frames])]

    with scratch.open_store() as store, replaying(scratch.home, store.clock.unix(), rows.append) as door:
        play()
        case = (
            "a whole visit"
            if any(row.get("event") == "granted" for row in rows)
            else "a whole visit, refused"
        )
        yield from contest(
            case, lambda: [cost_of(play)], {name: (theirs(r), lead) for name, (r, lead) in rivals.items()}
        )


def crowd(scratch: ScratchHome, video: Path) -> Iterator[Figure]:
    """Every frame of the video at its own rate, without the decoding."""
    spent_ms = seconds = 0.0
    with scratch.open_store() as store:
        vision = Vision(scratch.home, scratch.config, store)
        for seconds, frame in islice(clip(video), CROWD_FRAMES):
            spent_ms += cost_of(vision.process, fitted(frame), seconds).cpu_ms
    if seconds < 1:
        raise Problem(f"{video} is under a second long")
    yield under("people moving, no face", scratch.recipe.name, spent_ms / seconds / 10, "% of a core", 5)


def large_roster(scratch: ScratchHome, size: int) -> Iterator[Figure]:
    case, template = f"{size:,} people, synthetic", arrays.vectors([scratch.samples[0].template])
    with scratch.open_store() as writer, scratch.open_store() as reader:
        with writer.change("bench") as change:
            scratch.add_synthetic(change, size - 1)
        engine, loaded = recognition.build_engine(scratch.home, scratch.recipe), []
        load = cost_of(lambda: loaded.append(recognition.Roster(reader, engine)))
        (roster,) = loaded
        match = typical(cost_of(roster.gallery.match, template) for _ in range(30))
        yield under(case, "one match", match.cpu_ms, "ms", 5)
        pauses, waits = zip(*(_newcomer(scratch, writer, roster) for _ in range(5)), strict=True)
        yield under(case, "from storing a new person to matching them", max(waits), "ms", 1000)
        yield Figure(case, "of which vision pauses", max(pauses), "ms")
        yield Figure(case, "loading them at start", load.cpu_ms, "ms", load.wall_ms)


def _newcomer(scratch: ScratchHome, writer: Store, roster: recognition.Roster) -> tuple[float, float]:
    def store_one() -> None:
        with writer.change("bench") as change:
            scratch.add_synthetic(change, 1)

    before = len(roster.gallery)
    storing, taking_in = cost_of(store_one), cost_of(roster.refresh)
    if len(roster.gallery) != before + 1:
        raise Problem("the new person did not reach the gallery")
    return taking_in.wall_ms, storing.wall_ms + taking_in.wall_ms
