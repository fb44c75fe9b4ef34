"""The people of an experiment, with their photos turned into templates once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facelatch.lab.folders import People, Warn, count_files, readable, unheard
from facelatch.lab.memory import TEMPLATES_A_PHOTO, require_memory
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


@dataclass(frozen=True)
class Reader:
    """`enrolled` of each person's photos enrol them. `advance` is told of each person read."""

    enrolled: int
    warn: Warn = unheard
    advance: Callable[[int], None] = lambda done: None

    def subjects(self, engine: Engine, people: People) -> list[Subject]:
        """Everybody who has a photo that can be read."""
        subjects, unread = [], count_files(people)
        for name, files in people.items():
            subject = subject_from(name, self.photos(files), self.enrolled, partial(look_with, engine))
            subjects.append(subject)
            unread -= len(files)
            if subject.enrolment:
                require_memory(unread * TEMPLATES_A_PHOTO * subject.enrolment[0].nbytes)
            self.advance(1)
        return [subject for subject in subjects if subject.enrolment_visits]

    def photos(self, files: Iterable[Path]) -> Iterator[Image]:
        return (photo for _, photo in readable(files, self.warn))
