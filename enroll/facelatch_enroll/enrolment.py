"""The one way in for a face, whether it comes from photos or from the camera."""

from dataclasses import dataclass

import numpy as np

from facelatch_enroll.errors import Duplicate, PoorFace, Unusable
from facelatch_enroll.quality import Quality, has_rival
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image, unit
from facelatch_models.gallery import Gallery
from facelatch_models.portrait import Portrait


@dataclass(frozen=True, eq=False)
class Specimen:
    portrait: Portrait
    template: Floats


class Enrolment:
    """Collects one person's samples, with no I/O. Each check raises `Unusable`, saying what to do."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.specimens: list[Specimen] = []

    @property
    def templates(self) -> Floats:
        return np.array([specimen.template for specimen in self.specimens])

    def add_photo(self, photo: Image) -> None:
        found = self.engine.faces_in_photo(photo)
        if not found:
            raise PoorFace("no face was found; use a photo in which the head is large, upright and well lit")
        if has_rival(found[0], found[1:]):
            raise Unusable("there are two faces of similar size; crop the photo to the one person")
        self.add(photo, found[0])

    def add(self, image: Image, face: Face) -> None:
        if flaw := Quality.of(image, face).flaw:
            raise PoorFace(flaw)
        portrait = Portrait.cut(image, face)
        if all(portrait != earlier.portrait for earlier in self.specimens):
            # From the portrait, not the picture, so that it is exactly what a later recomputation gives.
            self.specimens.append(Specimen(portrait, portrait.template(self.engine)))

    def odd_one_out(self, enrolled: Floats | None = None) -> int | None:
        """The index of a sample that surely shows somebody other than the rest, or than `enrolled`."""
        own = self.templates
        if enrolled is not None:
            likeness = own @ unit(enrolled.sum(axis=0))
        elif len(own) > 1:
            likeness = (own * unit(own.sum(axis=0) - own)).sum(axis=1)
        else:
            return None
        return int(likeness.argmin()) if likeness.min() < self.engine.recipe.other_person_below else None

    def lookalikes(
        self, gallery: Gallery, stranger_rate: float, own_id: str | None, *, allowed: bool
    ) -> tuple[str, ...]:
        """Other members whom the door would take this face for. Unless that is `allowed`, it is refused."""
        (members,) = gallery.taken_for([self.templates], stranger_rate)
        others = tuple(member for member in members if member != own_id)
        if others and not allowed:
            raise Duplicate(others[0])
        return others
