"""The small parts of vision and of the terminal, on made-up inputs."""

import cv2
import numpy as np
import pytest

from facelatch.terminal.indicator import Indicator
from facelatch.vision.exposure import FaceMeter
from facelatch.vision.motion import MotionGate
from facelatch.vision.tracking import follow
from facelatch_enroll.quality import Quality
from facelatch_models.faces import Box, Face


def face(x, width=100):
    return Face(Box(x, 100, width, width * 1.3), np.zeros((5, 2), np.float32), 1.0)


def test_the_gate_sleeps_through_sensor_noise_and_wakes_for_a_person():
    rng, gate = np.random.default_rng(0), MotionGate()

    def frame():
        return rng.normal(100, 6, (480, 640, 3)).astype(np.uint8)

    assert [gate.is_awake(frame(), now) for now in range(5)] == [True, True, False, False, False]
    person = cv2.rectangle(frame(), (320, 160, 96, 128), (130, 130, 130), -1)
    assert gate.is_awake(person, 5)
    assert gate.moving(person) == Box(320, 160, 96, 128)


@pytest.mark.parametrize(
    ("faces", "after_s", "continues"),
    [
        ([face(110)], 0.1, True),
        ([], 0.1, True),
        ([face(400, 105), face(100)], 0.1, True),
        ([face(400, 60)], 0.1, True),
        ([face(110)], 0.8, True),
        ([], 0.6, False),
        ([face(110)], 1.6, False),
        ([face(300)], 0.1, False),
        ([face(100), face(170)], 0.1, False),
        ([face(400, 130), face(100)], 0.1, False),
    ],
    ids=[
        "moves",
        "missed",
        "neighbour",
        "missed, another behind",
        "slow board",
        "gone",
        "breaks",
        "jumps",
        "crosses",
        "overtaken",
    ],
)
def test_when_a_track_ends(faces, after_s, continues):
    track = follow(None, [face(100)], 0)
    assert (follow(track, faces, after_s) is track) == continues


def test_exposure_follows_a_backlit_face_and_returns_afterwards():
    meter = FaceMeter()
    dim, lit = (Quality(150, 0, 5, highlight, 0.2) for highlight in (40, 150))
    shown = [(dim, 0), (dim, 0.1), (dim, 1), (lit, 2), (None, 3), (None, 6)]
    assert [meter.stops(*moment) for moment in shown] == [0.5, 0.5, 1, 1, 1, 0]


def test_a_signal_plays_once_and_then_the_standing_one_sleeps_between_changes():
    indicator, now, beeps = Indicator(), 0.0, ""
    indicator.stand("fault", now)
    indicator.play("use PIN", now)
    while now < 1.15:
        levels, now = indicator.levels(now)
        beeps += ".#"[levels["buzzer"]]
    assert beeps == "#.#.#......."
    assert indicator.levels(now) == ({"green": False, "red": False, "buzzer": False}, pytest.approx(3))
