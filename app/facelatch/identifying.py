"""Who the door would take one photo for."""

from dataclasses import dataclass
from pathlib import Path

from facelatch.recognition import Roster
from facelatch.store import people
from facelatch_enroll.photos import read_photo


@dataclass(frozen=True)
class Identity:
    """`score` is against the nearest member, and `reason` says why `person` is None."""

    person: str | None
    score: float | None
    reason: str | None


def identify(roster: Roster, path: Path, stranger_rate: float) -> Identity:
    photo, engine = read_photo(path), roster.engine
    found = engine.faces_in_photo(photo)
    if not found:
        return Identity(None, None, "no face")
    match = roster.gallery.match(engine.template(photo, found[0])[None])
    if match is None:
        return Identity(None, None, "unknown face")
    if match.admits(stranger_rate):
        return Identity(people.name_of(roster.store, match.person), round(match.score, 4), None)
    return Identity(
        None, round(match.score, 4), "ambiguous" if match.chance <= stranger_rate else "unknown face"
    )
