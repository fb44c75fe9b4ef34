"""Two widely used recognisers at their stock settings, behind the lab's interfaces."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from facelatch.lab.judge import Judge, Verdict
from facelatch.lab.subjects import Look, Subject
from facelatch_models.faces import Floats, Image, unit
from facelatch_models.networks.catalogue import PUBLISHED


class OpenCvZoo:
    """YuNet and SFace as OpenCV's own sample runs them."""

    LEAST_COSINE = 0.363

    def __init__(self, models: Path) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(models / PUBLISHED["yunet"].file), "", (320, 320))
        self._recogniser = cv2.FaceRecognizerSF.create(str(models / PUBLISHED["sface"].file), "")

    def look(self, photo: Image, for_enrolment: bool) -> Look | None:
        self._detector.setInputSize(photo.shape[1::-1])
        faces = self._detector.detect(photo)[1]
        if faces is None:
            return None
        largest = max(faces, key=lambda face: face[2] * face[3])
        feature = self._recogniser.feature(self._recogniser.alignCrop(photo, largest))
        template = unit(np.array(feature[0], np.float32))
        return Look(template, template if for_enrolment else None)

    def enrol(self, roster: Sequence[Subject]) -> Judge:
        return _nearest_photo(roster, np.matmul, self.LEAST_COSINE)


class FaceRecognition:
    """The face_recognition package, on dlib. It is no dependency of this project."""

    TOLERANCE = 0.6

    def __init__(self) -> None:
        import face_recognition  # type: ignore[import-not-found]

        self._api = face_recognition

    def look(self, photo: Image, for_enrolment: bool) -> Look | None:
        rgb = cv2.cvtColor(photo, cv2.COLOR_BGR2RGB)
        boxes = self._api.face_locations(rgb)
        if not boxes:
            return None
        largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[1] - box[3]))
        template = self._api.face_encodings(rgb, [largest])[0].astype(np.float32)
        return Look(template, template if for_enrolment else None)

    def enrol(self, roster: Sequence[Subject]) -> Judge:
        return _nearest_photo(roster, lambda *pair: -self._api.face_distance(*pair), -self.TOLERANCE)


def _nearest_photo(
    roster: Sequence[Subject], likeness: Callable[[Floats, Floats], Floats], threshold: float
) -> Judge:
    """Neither peer knows of visits, so a visit's score is the mean over its frames, as at the door."""
    photos = np.vstack([member.enrolment for member in roster])
    owners = [member.name for member in roster for _ in member.enrolment]

    def judge(visit: Floats) -> Verdict:
        scores = np.mean([likeness(photos, frame) for frame in visit], axis=0)
        return Verdict(owners[scores.argmax()], float(scores.max()), bool(scores.max() >= threshold))

    return judge
