"""Template updates: keeping one look from a visit that left no doubt."""

from facelatch import recognition
from facelatch.recognition import Roster
from facelatch.store import faces
from facelatch.terminal.messages import LookLearnt
from facelatch.vision.evidence import Evidence
from facelatch_enroll.enrolment import Enrolment

# A wrong update does lasting harm, so it must be this many times less likely than a wrong opening.
STRICTER = 100


def learn_from(evidence: Evidence, person: str, roster: Roster, stranger_rate: float) -> LookLearnt | None:
    """Judged against the enrolment samples alone, so that one update can never vouch for the next."""
    looks, gallery = evidence.looks, roster.gallery
    if evidence.best is None or not all(look.live and look.passive is not None for look in looks):
        return None
    frame, face, quality = evidence.best
    if quality.flaw or not faces.wants_update(roster.store, person):
        return None
    anchors = roster.anchors_of(person)
    if anchors is None:
        return None
    enrolment = Enrolment(roster.engine)
    enrolment.add(frame, face)
    specimen = enrolment.specimens[0]
    score = gallery.score_against(anchors, specimen.template)
    if not gallery.calibration.chance(score, len(gallery)) <= stranger_rate / STRICTER:
        return None
    return LookLearnt(person, recognition.to_sample(specimen, roster.engine.recipe), quality.weight)
