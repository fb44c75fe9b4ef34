"""Enrolment from photos, for one person or a folder of them."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from facelatch import recognition
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.recognition import Roster
from facelatch.store import faces, people
from facelatch.store.database import Change
from facelatch_enroll.enrolment import Enrolment
from facelatch_enroll.errors import Duplicate, PoorFace, Unusable
from facelatch_enroll.photos import read_photo
from facelatch_models.engine import Engine
from facelatch_models.recipes import Recipe


@dataclass
class PhotoSet:
    """One person's photos, looked at. `used` runs parallel to the enrolment's samples."""

    enrolment: Enrolment
    used: list[Path] = field(default_factory=list)
    left_out: dict[Path, Unusable] = field(default_factory=dict)

    def require_sound(self) -> None:
        """A photo with a poor face may be passed over. One that is unreadable or shows two people may not."""
        for path, why in self.left_out.items():
            if not isinstance(why, PoorFace) or not self.used:
                raise Problem(f"{path}: {why}")


def look_at(engine: Engine, paths: Sequence[Path]) -> PhotoSet:
    photos = PhotoSet(Enrolment(engine))
    for path in paths:
        try:
            if len(photos.used) >= faces.MAX_ANCHORS:
                raise PoorFace(f"only {faces.MAX_ANCHORS} photos of a person are kept")
            photos.enrolment.add_photo(read_photo(path))
        except Unusable as why:
            photos.left_out[path] = why.with_traceback(None)
        if len(photos.enrolment.specimens) > len(photos.used):
            photos.used.append(path)
    return photos


def look_at_all(
    home: Home, recipe: Recipe, folders: Mapping[str, Sequence[Path]]
) -> Iterator[tuple[str, PhotoSet]]:
    """In order, on every core. The networks and OpenCV release the interpreter while they work."""
    own = threading.local()

    def look(paths: Sequence[Path]) -> PhotoSet:
        if not hasattr(own, "engine"):
            # On Linux this lowers the one thread, which keeps the door responsive.
            os.nice(10)
            own.engine = recognition.build_engine(home, recipe)
        return look_at(own.engine, paths)

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from zip(folders, pool.map(look, folders.values()), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def store_face(
    change: Change,
    roster: Roster,
    person: str,
    photos: PhotoSet,
    consent: str,
    stranger_rate: float,
    *,
    replace: bool = False,
    lookalike: bool = False,
) -> int:
    """Check the photos against each other and the roster, and store them. Returns how many were new."""
    store, enrolment = change.store, photos.enrolment
    if (odd := enrolment.odd_one_out()) is not None:
        raise Problem(f"{photos.used[odd]} does not show the same person as the other photos; leave it out")
    anchors = None if replace else roster.anchors_of(person)
    if anchors is not None and (odd := enrolment.odd_one_out(anchors)) is not None:
        raise Problem(
            f"{photos.used[odd]} does not look like the enrolled {people.name_of(store, person)}; "
            "use --replace for a new face, or --namesake for somebody else"
        )
    known = set() if replace else faces.portraits_of(store, person)
    new = [specimen for specimen in enrolment.specimens if specimen.portrait.jpeg not in known]
    if not new:
        return 0
    try:
        twins = enrolment.lookalikes(roster.gallery, stranger_rate, person, allowed=lookalike)
    except Duplicate as duplicate:
        raise Problem(
            f"this face is already enrolled as {people.name_of(store, duplicate.person)}; "
            "for a twin or look-alike add --lookalike, and both will need a card or PIN"
        ) from None
    if replace:
        faces.erase(change, person)
    samples = [recognition.to_sample(specimen, roster.engine.recipe) for specimen in new]
    faces.enrol(change, person, samples, consent, twins)
    return len(new)
