"""The scene memory and the scene check, in drawn rooms."""

from itertools import islice, repeat

import cv2
import numpy as np
import pytest
from attacks import Hold, colourless, exposed, held_up, nudged

from facelatch_models.faces import Box
from facelatch_models.liveness import scene_memory
from facelatch_models.liveness.scene_memory import SceneMemory

FACE = Box(130, 70, 60, 80)
SHORT_CALM_S = 100


def room(seed):
    random = np.random.default_rng(seed)
    picture = np.full((240, 320, 3), 130, np.uint8)
    for _ in range(250):
        outline = (random.uniform(0, (320, 240)), random.uniform(8, 40, 2), random.uniform(0, 180))
        cv2.ellipse(picture, outline, random.uniform(30, 200, 3), -1, cv2.LINE_AA)
    return picture


HALL, ELSEWHERE, THIRD_PLACE = room(1), room(2), room(3)
WALL = np.full_like(HALL, 170)
BLACK = np.zeros_like(HALL)


def with_visitor(scene):
    picture = scene.copy()
    cv2.ellipse(picture, ((160, 240), (190, 170), 0), (90, 50, 40), -1)
    cv2.ellipse(picture, ((160, 105), (70, 100), 0), (120, 150, 200), -1)
    return picture


class Camera:
    """Feeds a memory on a virtual clock."""

    def __init__(self, scene=None):
        self.memory, self.now = SceneMemory(), 0.0
        if scene is not None:
            self.show(scene, 2, step_s=0.1)

    def play(self, frames, seconds, step_s=1.0, face=False):
        for frame in islice(frames, round(seconds / step_s)):
            self.memory.observe(frame, self.now, face)
            self.now += step_s

    def show(self, frame, seconds, **how):
        self.play(repeat(frame), seconds, **how)

    def judge_visitor(self, scene):
        return self.memory.judge(with_visitor(scene), FACE)

    def judge_clip(self, frames, face=FACE):
        verdicts = []
        for frame in islice(frames, 8):
            self.show(frame, 0.1, step_s=0.1, face=True)
            verdicts.append(self.memory.judge(frame, face))
        return verdicts

    def restart(self):
        self.memory, self.now = SceneMemory.from_arrays(self.memory.to_arrays()), 0.0


@pytest.fixture
def short_calm(monkeypatch):
    monkeypatch.setattr(scene_memory, "LONG_CALM_S", SHORT_CALM_S)


@pytest.mark.parametrize("step_s", [0.03, 0.1, 0.2])
def test_first_two_seconds_with_no_face_become_the_scene(step_s):
    camera = Camera()
    assert camera.judge_visitor(HALL) == "unsure"
    camera.show(BLACK, step_s, step_s=step_s)
    camera.show(HALL, 2 - step_s, step_s=step_s)
    assert camera.memory.known
    assert [camera.judge_visitor(scene) for scene in (HALL, ELSEWHERE)] == ["same", "foreign"]


def test_darkness_faces_and_gaps_teach_no_first_scene():
    camera = Camera()
    camera.show(BLACK, 10, step_s=0.1)
    camera.show(HALL, 100, step_s=10)
    for _ in range(5):
        camera.show(HALL, 0.1, step_s=0.1, face=True)
        camera.show(HALL, 1, step_s=0.1)
    camera.restart()
    assert not camera.memory.known


def test_a_passer_by_is_left_out_of_the_first_scene():
    camera = Camera()
    camera.show(with_visitor(HALL), 0.4, step_s=0.1)
    camera.show(HALL, 1.6, step_s=0.1)
    assert np.array_equal(camera.memory.to_arrays()["taught"], Camera(HALL).memory.to_arrays()["taught"])


@pytest.mark.parametrize(
    "changed",
    [exposed(HALL, 0.25), exposed(HALL, 1.8), exposed(HALL, gamma=0.5), exposed(HALL, (0.7, 1, 1.2))],
    ids=["dim", "bright", "gamma", "warm"],
)
def test_other_light_is_the_same_place_and_nothing_to_save(changed, short_calm):
    camera = Camera(HALL)
    camera.show(changed, 2 * SHORT_CALM_S)
    assert (camera.judge_visitor(changed), camera.memory.tampered) == ("same", False)
    assert camera.memory.revision == 1


def test_night_is_neither_tampering_nor_a_scene(short_calm):
    camera = Camera(HALL)
    camera.show(BLACK, 2 * SHORT_CALM_S)
    assert (camera.memory.tampered, camera.memory.revision) == (False, 1)


def test_frames_may_change_size_and_lose_their_colour():
    frame = cv2.resize(colourless(with_visitor(HALL)), (1280, 960))
    assert Camera(HALL).memory.judge(frame, Box(520, 280, 240, 320)) == "same"


def test_a_bare_wall_proves_nothing():
    assert Camera(WALL).judge_visitor(WALL) == "unsure"


def test_a_companion_may_hide_one_side():
    crowded = HALL.copy()
    crowded[:, :160] = ELSEWHERE[:, :160]
    assert Camera(HALL).judge_visitor(crowded) == "same"


@pytest.mark.parametrize("size", [0.6, 0.75, 0.9])
@pytest.mark.parametrize("shown", [HALL, ELSEWHERE, WALL], ids=["same room", "other room", "wall"])
def test_the_scene_around_a_picture_on_a_stand_counts_for_nothing(size, shown):
    frames = held_up(repeat(with_visitor(shown)), HALL, Hold(size, shake_px=0))
    face = Box.around((160, 120 - 10 * size), FACE.width * size, FACE.height * size)
    assert set(Camera(HALL).judge_clip(frames, face)) == {"foreign"}


def test_a_narrow_picture_is_betrayed_by_its_sides():
    frame = HALL.copy()
    frame[:, 105:215] = with_visitor(BLACK)[:, 105:215]
    assert Camera(HALL).memory.judge(frame, FACE) == "foreign"


def test_a_head_with_no_body_is_a_picture():
    frame = HALL.copy()
    frame[:155] = with_visitor(HALL)[:155]
    assert Camera(HALL).memory.judge(frame, FACE) == "foreign"


def test_a_picture_from_the_doors_own_viewpoint_must_not_shake():
    def verdicts(shake_px):
        return Camera(HALL).judge_clip(held_up(repeat(with_visitor(HALL)), HALL, Hold(shake_px=shake_px)))

    assert set(verdicts(0)) == {"same"}
    assert set(verdicts(1.5)[1:]) == {"foreign"}


def test_a_picture_on_a_stand_for_an_hour_is_tampering_and_never_the_scene():
    camera = Camera(HALL)
    camera.show(ELSEWHERE, 3600, step_s=2)
    camera.restart()
    assert (camera.judge_visitor(ELSEWHERE), camera.memory.tampered) == ("foreign", True)
    camera.show(HALL, 3)
    assert (camera.judge_visitor(HALL), camera.memory.tampered) == ("same", False)


def test_a_hand_held_picture_is_never_calm(short_calm):
    camera = Camera(HALL)
    shaking = islice(held_up(repeat(ELSEWHERE), HALL, Hold(shake_px=1)), None, None, 2)
    camera.play(shaking, 3 * SHORT_CALM_S)
    assert camera.judge_visitor(ELSEWHERE) == "foreign"


@pytest.mark.parametrize("creep", ["fade", "pieces"])
def test_a_picture_cannot_creep_in(creep, short_calm):
    camera = Camera(HALL)
    for share in np.linspace(0, 1, 41):
        mix = share if creep == "fade" else (np.arange(320) < 320 * share)[:, None]
        camera.show((mix * ELSEWHERE + (1 - mix) * HALL).astype(np.uint8), 3)
    assert camera.judge_visitor(ELSEWHERE) == "foreign"
    assert not len(camera.memory.to_arrays()["settled"])


def test_gaps_faces_and_separate_showings_do_not_add_up_to_calm(short_calm):
    camera = Camera(HALL)
    camera.show(ELSEWHERE, 3 * SHORT_CALM_S, step_s=10)
    camera.show(ELSEWHERE, 3 * SHORT_CALM_S, face=True)
    for _ in range(3):
        camera.show(ELSEWHERE, 0.8 * SHORT_CALM_S)
        camera.show(HALL, 2)
    assert camera.judge_visitor(ELSEWHERE) == "foreign"


def test_long_calm_adds_a_scene_despite_passers_by_and_keeps_the_old_one(short_calm):
    camera = Camera(HALL)
    for _ in range(4):
        camera.show(ELSEWHERE, 0.4 * SHORT_CALM_S)
        camera.show(THIRD_PLACE, 2)
    camera.restart()
    assert not camera.memory.tampered
    verdicts = [camera.judge_visitor(scene) for scene in (HALL, ELSEWHERE, THIRD_PLACE)]
    assert verdicts == ["same", "same", "foreign"]


def test_learn_trusts_a_view_at_once_and_drops_what_was_learnt_untold(short_calm):
    camera = Camera(HALL)
    camera.show(ELSEWHERE, 1.1 * SHORT_CALM_S)
    camera.show(THIRD_PLACE, 30)
    assert camera.memory.tampered
    revision = camera.memory.revision
    camera.memory.learn(THIRD_PLACE)
    assert (camera.memory.tampered, camera.memory.revision) == (False, revision + 1)
    verdicts = [camera.judge_visitor(scene) for scene in (HALL, ELSEWHERE, THIRD_PLACE)]
    assert verdicts == ["same", "foreign", "same"]


def test_teaching_the_night_keeps_the_day():
    camera = Camera(HALL)
    for _ in range(5):
        camera.memory.learn(BLACK)
    assert camera.judge_visitor(HALL) == "same"


def test_a_brief_obstruction_is_not_tampering():
    camera = Camera(HALL)
    for _ in range(3):
        camera.show(WALL, 10)
        camera.show(HALL, 2)
    assert camera.memory.revision == 1


@pytest.mark.parametrize("nudge", [(3, -2, 0), (-8, 6, 2), (12, 0, -1)])
def test_a_nudged_camera_is_followed_within_seconds_and_nothing_is_saved(nudge):
    camera, moved = Camera(HALL), exposed(nudged(HALL, *nudge), 0.7)
    camera.show(moved, 3, step_s=0.1)
    assert camera.judge_visitor(moved) == "same"
    camera.show(moved, 60)
    assert camera.memory.revision == 1


def test_an_enlarged_picture_of_the_scene_is_no_nudge():
    camera, enlarged = Camera(HALL), next(held_up([HALL], HALL, Hold(1.15, shake_px=0)))
    camera.show(enlarged, 10)
    assert camera.judge_visitor(enlarged) == "foreign"
