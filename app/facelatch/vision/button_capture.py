"""An enrolment at the button, from the first frame to the samples or the reason why not."""

from facelatch import recognition
from facelatch.door.events import Captured
from facelatch.recognition import Roster
from facelatch.store import invitations
from facelatch.vision.evidence import MAX_LOOKS
from facelatch.vision.liveness import LivenessCheck
from facelatch_enroll.capture import GuidedCapture
from facelatch_enroll.errors import Unusable
from facelatch_enroll.quality import Quality
from facelatch_models.faces import Face, Floats, Image
from facelatch_models.liveness.verdict import Look


class ButtonCapture:
    """`Unusable` ends it."""

    def __init__(
        self, invitation: str, roster: Roster, liveness: LivenessCheck, stranger_rate: float, now: float
    ):
        self.invitation = invitation
        self.guide = GuidedCapture(roster.engine, now)
        self._roster, self._liveness, self._stranger_rate = roster, liveness, stranger_rate
        self._looks: list[Look] = []

    def start_over(self) -> None:
        self.guide.start_over()
        self._looks.clear()

    def offer(
        self, frame: Image, face: Face, template: Floats, quality: Quality, now: float
    ) -> Captured | None:
        gallery, enrolment = self._roster.gallery, self.guide.enrolment
        self._looks = [*self._looks[1 - MAX_LOOKS :], self._liveness.look(frame, face.box, quality.weight)]
        liveness = self._liveness.for_enrolment(self._looks)
        if liveness == "spoof":
            raise Unusable("suspected spoof: a photo or screen cannot be enrolled")
        if not self.guide.offer(frame, face, template, now, gallery, self._stranger_rate):
            return None
        if liveness != "live":
            self.guide.note(
                "the face could not be told from a picture; check the light and `facelatch camera learn`"
            )
            return None
        invitation = invitations.require(self._roster.store, self.invitation)
        twins = enrolment.lookalikes(
            gallery, self._stranger_rate, invitation.person, allowed=invitation.lookalike
        )
        samples = tuple(
            recognition.to_sample(specimen, enrolment.engine.recipe) for specimen in enrolment.specimens
        )
        return Captured(self.invitation, samples, twins)
