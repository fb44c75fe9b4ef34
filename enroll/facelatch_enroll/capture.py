"""Guided enrolment at the door: a few live samples of one face, then a test match."""

from collections import Counter

from facelatch_enroll.enrolment import Enrolment
from facelatch_enroll.errors import PoorFace, Unusable
from facelatch_models.engine import Engine
from facelatch_models.faces import Face, Floats, Image
from facelatch_models.gallery import Gallery

SAMPLES = 5
# Far enough apart to differ, and in all longer than the hold of the button that gives consent.
BETWEEN_SAMPLES_S = 0.19
LIMIT_S = 10.0
DARK_BELOW = 20


class GuidedCapture:
    """Time is passed in. `Unusable` ends the capture, and says why."""

    def __init__(self, engine: Engine, now: float) -> None:
        self.enrolment = Enrolment(engine)
        self._ends_at, self._next_at = now + LIMIT_S, now
        self._obstacles: Counter[str] = Counter()

    def check_time(self, now: float) -> None:
        if now >= self._ends_at:
            raise Unusable(
                max(self._obstacles, key=self._obstacles.__getitem__, default="the camera gave no pictures")
            )

    def note(self, obstacle: str) -> None:
        """If time runs out, the commonest obstacle is given as the reason."""
        self._obstacles[obstacle] += 1

    def note_no_face(self, frame: Image) -> None:
        dark = frame[::8, ::8].mean() < DARK_BELOW
        self.note(
            "it is too dark; add light" if dark else "no face was near and still; stand close and look ahead"
        )

    def start_over(self) -> None:
        """The face in front may no longer be the same one."""
        self.enrolment.specimens.clear()

    def wants_frame(self, now: float) -> bool:
        return now >= self._next_at

    def offer(
        self, frame: Image, face: Face, template: Floats, now: float, gallery: Gallery, stranger_rate: float
    ) -> bool:
        """True once there are enough samples and this further frame would open the door on them.

        `template` is the door's own for this face and frame.
        """
        enrolment = self.enrolment
        self._next_at = now + BETWEEN_SAMPLES_S
        if len(enrolment.specimens) < SAMPLES:
            try:
                enrolment.add(frame, face)
            except PoorFace as flaw:
                self.note(str(flaw))
            return False
        score = gallery.score_against(enrolment.templates, template)
        if (
            gallery.calibration.chance(score, len(gallery) + 1) <= stranger_rate
            and enrolment.odd_one_out() is None
        ):
            return True
        self.note("the test match failed; hold still and look straight at the camera")
        del enrolment.specimens[0]
        return False
