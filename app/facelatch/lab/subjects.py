"""The people of an experiment, with their photos turned into templates once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facelatch_enroll.errors import Unusable
from facelatch_enroll.photos import read_photo
from facelatch_models.engine import Engine
from facelatch_models.faces import Floats, Image
from facelatch_models.portrait import Portrait


@dataclass(frozen=True, eq=False)
class Look:
    """The largest face of a photo: as the door sees it and, for an enrolment photo, as it is stored."""

    seen: Floats
    stored: Floats | None = None


# Takes a photo and whether it is for enrolment. None if it shows no face.
Looker = Callable[[Image, bool], Look | None]


@dataclass(frozen=True, eq=False)
class Subject:
    """`enrolment` is what a roster would store. A visit is (frames, d); it is empty if no face was found.

    `enrolment_visits` are the enrolment photos as the door would see them: fair only from a stranger.
    """

    name: str
    enrolment: list[Floats]
    enrolment_visits: list[Floats]
    later_visits: list[Floats]

    @property
    def visits_as_stranger(self) -> list[Floats]:
        """Visits without a face are left out, so that a blind detector cannot improve the stranger rate."""
        return [visit for visit in (*self.enrolment_visits, *self.later_visits) if len(visit)]


def readable_photos(files: Iterable[Path], warn: Callable[[str], None]) -> Iterator[Image]:
    """A file that is no photo is skipped with a warning, and counts for nothing."""
    for file in files:
        try:
            yield read_photo(file)
        except Unusable as reason:
            warn(f"skipped {file}: {reason}")


def look_with(engine: Engine, photo: Image, for_enrolment: bool) -> Look | None:
    """The steps of `enroll` and `identify`, without their quality checks."""
    faces = engine.faces_in_photo(photo)
    if not faces:
        return None
    stored = Portrait.cut(photo, faces[0]).template(engine) if for_enrolment else None
    return Look(engine.template(photo, faces[0]), stored)


def subject_from(name: str, photos: Iterable[Image], enrolled: int, look: Looker) -> Subject:
    """The first `enrolled` photos enrol the person, and each later one is a visit."""
    looks = [look(photo, number < enrolled) for number, photo in enumerate(photos)]
    stored = [found.stored for found in looks if found and found.stored is not None]
    visits = [found.seen[None] if found else np.empty((0, 0), np.float32) for found in looks]
    return Subject(name, stored, visits[:enrolled], visits[enrolled:])
