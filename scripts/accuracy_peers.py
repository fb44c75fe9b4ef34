"""The benchmark's peers at their stock thresholds, behind the lab's interfaces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facelatch.bench.peers import FaceRecognition, OpenCvZoo
from facelatch.lab.judge import Judge, Verdict
from facelatch.lab.subjects import Look, Subject
from facelatch_models.faces import Floats, Image


@dataclass(frozen=True)
class NearestPhoto:
    peer: OpenCvZoo | FaceRecognition

    def look(self, photo: Image, for_enrolment: bool) -> Look | None:
        template = self.peer.template(photo)
        return None if template is None else Look(template, template if for_enrolment else None)

    def enrol(self, roster: Sequence[Subject]) -> Judge:
        """Neither peer knows of visits, so a visit's score is the mean over its frames, as at the door."""
        photos = np.vstack([member.enrolment for member in roster])
        owners = [member.name for member in roster for _ in member.enrolment]

        def judge(visit: Floats) -> Verdict:
            scores = np.mean([self.peer.likeness(photos, frame) for frame in visit], axis=0)
            best = float(scores.max())
            return Verdict(owners[scores.argmax()], best, best >= self.peer.THRESHOLD)

        return judge
