import cv2
import pytest
from attacks import colourless, exposed

from facelatch_models.detect.yunet import YuNet
from facelatch_models.liveness.passive import LIVE_ABOVE, PICTURE_BELOW, PassiveLiveness


@pytest.fixture(scope="module")
def scores(data, networks):
    """The network's answer for the first frame of each clip of a kind, after a change to the frame."""
    detector, passive = YuNet(networks["yunet"]), PassiveLiveness(networks["minifasnet"])

    def score(kind, change=lambda frame: frame):
        frames = [cv2.imread(str(path)) for path in sorted(data.glob(f"visits/{kind}/*/frames/000.jpg"))]
        boxes = [max((face.box for face in detector.detect(f, 50)), key=lambda b: b.area) for f in frames]
        return [passive.live_probability(change(f), box) for f, box in zip(frames, boxes, strict=True)]

    return score


def test_real_faces_and_held_prints_fall_on_opposite_sides(scores):
    assert min(scores("live")) > LIVE_ABOVE
    assert max(scores("print")) < PICTURE_BELOW


@pytest.mark.parametrize("kind", ["live", "print"])
@pytest.mark.parametrize("tint", [1.0, (1.0, 0.8, 1.0)], ids=["grey", "purple"])
def test_without_colour_it_neither_admits_nor_accuses(scores, kind, tint):
    answers = scores(kind, lambda frame: exposed(colourless(frame), tint))
    assert PICTURE_BELOW < min(answers) <= max(answers) < LIVE_ABOVE
