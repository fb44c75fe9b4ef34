"""Enrol by button, walk up, the lock opens: on real recordings, through replay."""

import cv2
import numpy as np
import pytest

from facelatch.vision import learning
from support import command, press, visit


@pytest.fixture
def clips(data):
    return data / "visits/live"


def frames_of(clip):
    return [cv2.imread(str(path)) for path in sorted((clip / "frames").iterdir())]


def filmed(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.bmp"), frame)
    return folder


@pytest.mark.parametrize("clip", ["n01_2", "n05_1", "n07_2", "n09_1", "n13_1"])
def test_invite_press_enrol_leave_return(either_engine, clips, clip):
    story = either_engine.replay(
        command(1, "invite", "Ana"),
        visit(0, clips / clip),
        press(3.2),
        visit(5.5, clips / clip),
        visit(15, clips / "n11_1", empty_s=0),
    )
    ((opened, closed),) = story.spans()
    assert 8.5 < opened < 9.5
    assert closed - opened == pytest.approx(5)
    assert [person for _, person, _ in story.events("enrolled", "granted", "denied")] == ["Ana", "Ana", None]
    assert either_engine.names() == [], "replay changed the real home"


@pytest.mark.parametrize(
    "before",
    [
        [],
        [command(1, "invite", "Ana"), command(2, "invite", "Ana", "--cancel")],
        [command(1, "invite", "Ana"), {"t": 2, "clock": "2027-03-01T09:02:00+01:00"}],
        [command(1, "invite", "Ana"), {"t": 2, "clock": "2027-03-01T08:00:00+01:00"}],
    ],
    ids=["never invited", "withdrawn", "run out", "clock set back"],
)
def test_an_uninvited_press_only_rings(either_engine, clips, before):
    story = either_engine.replay(before, visit(0, clips / "n07_2"), press(3.2), visit(5.5, clips / "n07_2"))
    assert (story.events("doorbell", "enrolled", "person_added"), story.spans()) == (
        [("doorbell", None, None)],
        [],
    )


def test_an_invitation_is_used_once(neural, clips):
    story = neural.replay(
        command(1, "invite", "Ana"),
        visit(0, clips / "n07_1"),
        press(3.2),
        visit(8, clips / "n09_1", 0),
        press(8.2),
    )
    assert [event for event, _, _ in story.events("enrolled", "doorbell")] == ["enrolled", "doorbell"]


def test_a_code_arms_the_button_later_and_opens_nothing(neural, clips):
    (invitation,) = neural.rows("invite", "Ana", "--code")
    typed = {"t": 1, "keys": invitation["code"] + "#"}
    story = neural.replay(
        typed, visit(0, clips / "n07_2"), press(3.2), typed | {"t": 9}, start=neural.rows("log")[0]["time"]
    )
    assert story.events("enrolled", "denied") == [("enrolled", "Ana", None), ("denied", None, "wrong PIN")]
    assert story.spans() == []


def test_an_enroller_invites_the_next_person(neural, clips, data):
    neural.enrol("Boss", (data / "visits/people/n07").iterdir(), "--enroller")
    story = neural.replay(
        visit(0, clips / "n07_1"),
        press(4),
        visit(10, clips / "n09_1", 0),
        press(10.2),
        visit(16, clips / "n09_1", 0),
    )
    assert (story.events("enrolled"), story.granted) == (
        [("enrolled", "New person 1", None)],
        ["Boss", "New person 1"],
    )


def test_a_member_cannot_take_somebody_elses_invitation(neural, clips, data):
    neural.enrol("Ben", (data / "visits/people/n07").iterdir())
    story = neural.replay(command(1, "invite", "Ana"), visit(0, clips / "n07_2"), press(3))
    ((event, _, reason),) = story.events("enrolled", "enrolment_failed")
    assert (event, "already enrolled" in reason) == ("enrolment_failed", True)


def test_a_second_face_stops_the_enrolment(either_engine, clips, tmp_path):
    # The pasted-together frames would be refused as a picture first.
    either_engine.ok("config", "set", "liveness.policy", "photos may open this door")
    pairs = enumerate(zip(frames_of(clips / "n07_2"), frames_of(clips / "n05_2"), strict=True))
    frames = [np.hstack([one[:, 170:490], other[:, 200:520] * (n > 5)]) for n, (one, other) in pairs]
    story = either_engine.replay(
        command(0, "invite", "Ana"), {"t": 1, "frames": filmed(tmp_path / "two", frames)}, press(1)
    )
    assert story.events("enrolled", "enrolment_failed") == [
        ("enrolment_failed", None, "a second face came near; enrol one person at a time")
    ]


def test_a_print_or_one_still_picture_cannot_be_enrolled(neural, data, clips):
    held = [{"t": 0, "frames": clips / "n07_2/frames/003.jpg", "seconds": 15}]
    for shown in (visit(0, data / "visits/print/n07_3"), held):
        story = neural.replay(command(1, "invite", "Ana"), shown, press(3), {"t": 20, "end": True})
        assert [event for event, _, _ in story.events("enrolled", "enrolment_failed")] == ["enrolment_failed"]


def test_an_infrared_camera_can_enrol_and_then_asks_for_a_pin(neural, clips, tmp_path):
    grey = tmp_path / "grey"
    grey.mkdir()
    filmed(grey / "frames", [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames_of(clips / "n07_2")])
    cv2.imwrite(str(grey / "empty.jpg"), cv2.imread(str(clips / "n07_2/empty.jpg"), cv2.IMREAD_GRAYSCALE))
    story = neural.replay(command(1, "invite", "Ana"), visit(0, grey), press(3.2), visit(5.5, grey))
    assert [event for event, _, _ in story.events("enrolled", "granted", "pin_requested")] == [
        "enrolled",
        "pin_requested",
    ]


def test_enrolment_in_the_dark_ends_on_time_and_a_pin_still_works(site, tmp_path):
    site.ok("people", "add", "Ben")
    (given,) = site.rows("pin", "new", "Ben")
    cv2.imwrite(str(tmp_path / "night.png"), np.zeros((480, 640, 3), np.uint8))
    night = {"t": 0, "frames": tmp_path / "night.png", "seconds": 12}
    story = site.replay(command(0, "invite", "Ana"), night, press(1), {"t": 5, "keys": given["pin"] + "#"})
    assert (story.granted, story.events("enrolment_failed")) == (
        ["Ben"],
        [("enrolment_failed", None, "it is too dark; add light")],
    )


def test_replay_is_deterministic(neural, clips):
    lines = (command(1, "invite", "Ana"), visit(0, clips / "n07_2"), press(3.2), visit(6, clips / "n07_2"))
    assert neural.replay(*lines).rows == neural.replay(*lines).rows


class TestIntent:
    """Rules of the visit, with liveness off so that it cannot be what keeps the door shut."""

    @pytest.fixture
    def door(self, neural, data):
        neural.ok("config", "set", "liveness.policy", "photos may open this door")
        for person in ("n05", "n07", "n09"):
            neural.enrol(person, (data / "visits/people" / person).iterdir())
        return neural

    @pytest.fixture
    def show(self, door, tmp_path):
        return lambda frames: door.replay({"t": 0, "frames": filmed(tmp_path / "clip", frames)}).granted

    def test_a_member_who_pauses_gets_in(self, show, clips):
        assert show(frames_of(clips / "n07_2")) == ["n07"]

    def test_one_who_walks_past_does_not(self, show, clips):
        assert (
            show([np.roll(f, 16 * n - 200, axis=1) for n, f in enumerate(frames_of(clips / "n07_2"))]) == []
        )

    def test_nor_one_far_off(self, show, clips):
        far = [cv2.resize(frame, (320, 240)) for frame in frames_of(clips / "n07_2")]
        assert (
            show([cv2.copyMakeBorder(frame, 120, 120, 160, 160, cv2.BORDER_CONSTANT) for frame in far]) == []
        )

    def test_a_member_behind_does_not_admit_a_stranger_in_front(self, show, clips):
        frames = frames_of(clips / "n01_2")
        for frame, behind in zip(frames, frames_of(clips / "n07_2"), strict=True):
            frame[:240, :200] = cv2.resize(behind[60:400, 190:473], (200, 240))
        assert show(frames) == []

    def test_a_frozen_picture_is_one_frame_even_under_a_ticking_clock(self, show, clips):
        frozen = frames_of(clips / "n07_2")[3]
        assert (
            show([cv2.putText(frozen.copy(), f"09:00:{n}", (9, 30), 0, 1, (0, 0, 255), 2) for n in range(30)])
            == []
        )

    def test_a_flicker_of_members_opens_nothing(self, show, clips):
        clips = [frames_of(clips / name) for name in ("n05_2", "n07_2", "n09_1")]
        assert show([clips[n % 3][n] for n in range(24)]) == []

    def test_the_next_member_may_step_into_the_same_place(self, show, clips):
        assert show(frames_of(clips / "n07_2") + frames_of(clips / "n09_1")) == ["n07", "n09"]

    def test_removal_and_enrolment_hold_at_the_next_visit(self, door, clips, data):
        story = door.replay(
            visit(0, clips / "n07_2", 0),
            command(8, "people", "remove", "n07", "--yes"),
            visit(8, clips / "n07_2", 0),
            command(16, "enroll", "Back", data / "visits/people/n07/1.jpg", "--consent", "form"),
            visit(16, clips / "n07_2", 0),
        )
        assert story.granted == ["n07", "Back"]


class TestAskingForMore:
    @pytest.fixture
    def member(self, clips):
        return sorted((clips / "n07_2/frames").iterdir())[::6]

    @pytest.mark.parametrize(
        ("setting", "verdict"),
        [("ask for a card or PIN", "pin_requested"), ("photos may open this door", "granted")],
    )
    def test_real_pins_without_the_liveness_network(self, site, clips, member, setting, verdict):
        site.enrol("Ana", member)
        site.ok("config", "set", "pins.driver", "lgpio")
        site.ok("config", "set", "liveness.without_network", setting)
        assert [event for event, _, _ in site.replay(visit(0, clips / "n07_2")).verdicts] == [verdict]

    def test_lookalikes(self, neural, clips, member):
        neural.enrol("Ana", member[:2])
        neural.enrol("Twin", member[2:], "--lookalike")
        ((event, _, reason),) = neural.replay(visit(0, clips / "n07_2")).verdicts
        assert (event, reason) == ("pin_requested", "has a look-alike")

    def test_a_roster_past_the_evidence(self, neural, clips, member, monkeypatch):
        monkeypatch.setattr("facelatch_models.calibration.Calibration.largest_roster", lambda *_: 0)
        neural.enrol("Ana", member)
        ((event, _, reason),) = neural.replay(visit(0, clips / "n07_2")).verdicts
        assert (event, "past what the calibration supports" in reason) == ("pin_requested", True)

    def test_repeated_failures_survive_a_restart(self, neural, clips, member):
        neural.enrol("Ana", member)
        neural.ok("card", "add", "Ana", 7)
        strangers = [visit(3 + 4 * n, clips / "n05_2", 0) for n in range(10)]
        story = neural.replay(
            visit(0, clips / "n07_2")[0],
            *strangers,
            {"t": 45, "restart": True},
            visit(46, clips / "n07_2", 1),
            {"t": 51, "card": "7"},
        )
        assert story.verdicts[-2:] == [
            ("pin_requested", "Ana", "repeated failures"),
            ("granted", "Ana", "face and card"),
        ]


@pytest.mark.parametrize(
    ("setting", "updates"),
    [
        ([], 1),
        (["recognition.update_templates", "false"], 0),
        (["liveness.policy", "photos may open this door"], 0),
    ],
)
def test_a_strong_live_match_updates_the_templates_once_a_day(neural, clips, setting, updates):
    clip = clips / "n07_2"
    story = neural.replay(
        [command(0, "config", "set", *setting)] if setting else [],
        command(0, "enroll", "Ana", clip / "frames/020.jpg", "--consent", "form"),
        {"t": 0, "clock": "2027-03-03T09:00:00+01:00"},
        visit(0, clip),
        visit(10, clip),
    )
    assert (story.granted, len(story.events("template_updated"))) == (["Ana", "Ana"], updates)


@pytest.mark.parametrize(("stricter", "updates"), [(learning.STRICTER, 2), (1e300, 0)])
def test_an_update_needs_a_strong_match_and_can_be_undone(neural, clips, monkeypatch, stricter, updates):
    monkeypatch.setattr(learning, "STRICTER", stricter)
    clip = clips / "n07_2"
    story = neural.replay(
        command(0, "enroll", "Ana", clip / "frames/020.jpg", "--consent", "form"),
        {"t": 0, "clock": "2027-03-03T09:00:00+01:00"},
        visit(0, clip),
        # Only if the first update is really gone may there be a second on the same day.
        command(9, "people", "undo-updates", "Ana"),
        visit(10, clip),
    )
    assert (story.granted, len(story.events("template_updated"))) == (["Ana", "Ana"], updates)
