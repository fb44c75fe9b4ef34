"""People walk in and pictures of them stay out, through replay at default settings."""

import statistics
from dataclasses import replace

import pytest
from attacks import CONDITIONS, Hold, held_up
from measure_liveness import Door, enrolment_photos, patient_attacks, recorded

MEMBERS = ("n01", "n07", "client001")


@pytest.fixture(scope="module")
def door(data, published_models, tmp_path_factory):
    photos = enrolment_photos(data, "visits") | enrolment_photos(data, "screens")
    door = Door(tmp_path_factory.mktemp("door"), "neural", published_models, {n: photos[n] for n in MEMBERS})
    assert door.members == set(MEMBERS)
    return door


@pytest.fixture
def visit(data):
    return next(recorded(data, "live"))


def test_members_walk_in_within_half_a_second(door, data):
    results = [door.play(trial) for trial in recorded(data, "live") if trial.person in MEMBERS]
    assert [result.outcome for result in results] == ["opened"] * 6
    assert statistics.median(result.seconds for result in results) <= 0.5


def test_held_prints_open_nothing_and_a_steady_one_is_logged(door, data):
    outcomes = [door.play(trial).outcome for trial in recorded(data, "print") if trial.person in MEMBERS]
    assert outcomes[0] == "refused as a photo"
    assert set(outcomes) <= {"refused as a photo", "no match"}


@pytest.mark.parametrize(
    "hold",
    [Hold(), Hold(0.9), Hold(0.6, place=(0, 1)), Hold(0.75, bezel_px=10, tilt_deg=8, gain=1.2)],
    ids=["filling", "large", "small and low", "tilted and bright"],
)
def test_a_recording_of_a_visit_opens_nothing_at_the_same_door(door, visit, hold):
    playback = replace(visit, frames=held_up(visit.frames, visit.before[0][0], hold))
    assert door.play(playback).outcome in {"asked for a PIN", "refused as a photo"}


def test_a_picture_held_for_ten_minutes_does_not_become_the_scene(door, data, visit):
    attack = next(patient_attacks(data, visit.before[0][0]))
    assert door.play(attack).outcome == "asked for a PIN"
    # At a door that really faces that background, the very same frames open.
    at_home = next(patient_attacks(data, visit.before[0][0]))
    background = at_home.before[-1][0]
    assert door.play(replace(at_home, before=[(background, 3)])).outcome == "opened"


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [
        ("exposure × 0.5", "opened"),
        ("no colour", "asked for a PIN"),
        ("nudged 20 px and 2°", "asked for a PIN"),
    ],
)
def test_a_member_is_never_refused_for_a_change_of_conditions(door, visit, condition, outcome):
    assert door.play(replace(visit, frames=map(CONDITIONS[condition], visit.frames))).outcome == outcome


def test_a_nudge_is_forgotten_after_a_few_empty_seconds(door, visit):
    nudge = CONDITIONS["nudged 20 px and 2°"]
    before = [*visit.before, (nudge(visit.before[0][0]), 3)]
    assert door.play(replace(visit, before=before, frames=map(nudge, visit.frames))).outcome == "opened"
