"""Widely used recognisers, run as their own samples run them. Each gives the template of the largest face."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from facelatch_models.faces import Floats, Image, unit
from facelatch_models.networks.catalogue import PUBLISHED


class Peer(Protocol):
    def template(self, picture: Image) -> Floats | None: ...

    def likeness(self, enrolled: Floats, template: Floats) -> Floats:
        """One score for each enrolled row; higher is more alike."""


class OpenCvZoo:
    """YuNet and SFace on OpenCV. With `shrink`, faces are found on a picture that many times smaller."""

    THRESHOLD = 0.363

    def __init__(self, models: Path, shrink: int = 1) -> None:
        self._detector = cv2.FaceDetectorYN.create(str(models / PUBLISHED["yunet"].file), "", (320, 320))
        self.recogniser = cv2.FaceRecognizerSF.create(str(models / PUBLISHED["sface"].file), "")
        self._shrink = shrink
        if shrink > 1:
            # Small faces score lower, and the stock 0.9 would miss them and so skip the costly part.
            self._detector.setScoreThreshold(0.6)

    def template(self, picture: Image) -> Floats | None:
        scale = 1 / self._shrink
        small = picture if scale == 1 else cv2.resize(picture, None, fx=scale, fy=scale)
        self._detector.setInputSize(small.shape[1::-1])
        faces = self._detector.detect(small)[1]
        if faces is None:
            return None
        largest = max(faces, key=lambda face: face[2] * face[3]) * self._shrink
        return unit(
            np.array(self.recogniser.feature(self.recogniser.alignCrop(picture, largest))[0], np.float32)
        )

    def likeness(self, enrolled: Floats, template: Floats) -> Floats:
        return enrolled @ template


class FaceRecognition:
    """The face_recognition package, on dlib. It is no dependency of this project."""

    THRESHOLD = -0.6

    def __init__(self) -> None:
        import face_recognition

        self._api = face_recognition

    def template(self, picture: Image) -> Floats | None:
        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        boxes = self._api.face_locations(rgb)
        if not boxes:
            return None
        largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[1] - box[3]))
        return self._api.face_encodings(rgb, [largest])[0].astype(np.float32)

    def likeness(self, enrolled: Floats, template: Floats) -> Floats:
        return -self._api.face_distance(enrolled, template)


class HaarHog:
    """OpenCV's Viola-Jones and HOG at their stock settings, and a linear SVM from scikit-learn."""

    def __init__(self, people: int) -> None:
        from sklearn.svm import LinearSVC

        folder = Path(cv2.__file__).parent / "data"
        self._cascade = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_default.xml"))
        self._hog = cv2.HOGDescriptor((64, 64), (16, 16), (8, 8), (8, 8), 9)
        # Its speed does not depend on what it has learnt.
        features = np.random.default_rng(0).random((2 * people, self._hog.getDescriptorSize()))
        self._svm = LinearSVC(tol=0.1).fit(features, np.arange(2 * people) % people)

    def template(self, picture: Image) -> Floats | None:
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        boxes = self._cascade.detectMultiScale(grey)
        if not len(boxes):
            return None
        x, y, width, height = max(boxes, key=lambda box: box[2])
        return np.asarray(
            self._hog.compute(cv2.resize(grey[y : y + height, x : x + width], (64, 64))), np.float32
        )

    def likeness(self, enrolled: Floats, template: Floats) -> Floats:
        return self._svm.decision_function(template[None])[0]
