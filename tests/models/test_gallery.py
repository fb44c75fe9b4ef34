from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch_models.calibration import Calibration
from facelatch_models.classify.cosine import CosineVerifier
from facelatch_models.faces import unit
from facelatch_models.gallery import Gallery, Templates

TABLE = Calibration("test/1", 0.05, (0.12, 0.21, 0.28, 0.34), (-1.0, -2.0, -3.0, -4.0), pairs=1_000_000)
RATE = 0.001
FACES = unit(np.random.default_rng(0).normal(size=(40, 128)).astype(np.float32))
ANA, BEN, CY, STRANGER = FACES[:4]


def gallery_of(faces):
    gallery = Gallery(CosineVerifier(), TABLE)
    for person, face in faces.items():
        gallery.put(person, Templates.enrolled([face]))
    return gallery


class AlwaysFirst:
    def predict(self, templates):
        return np.zeros(len(templates), np.intp)


def test_a_member_is_admitted_and_a_stranger_is_not():
    gallery = gallery_of({"ana": ANA, "ben": BEN})
    match = gallery.match(BEN[None])
    assert (match.person, match.admits(RATE)) == ("ben", True)
    assert not gallery.match(STRANGER[None]).admits(RATE)


def test_an_empty_gallery_matches_nobody():
    assert gallery_of({}).match(ANA[None]) is None


def test_a_visit_scores_the_weighted_mean_of_its_frames():
    match = gallery_of({"ana": ANA}).match(np.stack([ANA, STRANGER]), np.array([3, 1], np.float32))
    assert match.score == pytest.approx((3 + ANA @ STRANGER) / 4, abs=1e-6)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_frame_that_is_not_finite_is_no_evidence(poison):
    frames = np.stack([ANA, ANA])
    frames[1, 5] = poison
    assert gallery_of({"ana": ANA}).match(frames) is None


@pytest.mark.parametrize("weights", [[0, 0], [1, np.nan], [1, np.inf], [2, -1]])
def test_unusable_weights_are_no_evidence(weights):
    assert gallery_of({"ana": ANA}).match(np.stack([ANA, BEN]), np.array(weights, np.float32)) is None


def test_a_visit_without_frames_is_no_evidence():
    assert gallery_of({"ana": ANA}).match(FACES[:0]) is None


def test_a_broken_template_removes_its_owner_and_spares_the_rest():
    gallery = gallery_of({"ana": ANA, "ben": BEN})
    gallery.put("ana", Templates.enrolled([ANA * np.nan]))
    assert gallery.people == ["ben"]
    assert gallery.match(BEN[None]).admits(RATE)


@pytest.mark.parametrize("order", list(permutations(["ana", "twin", "cy"])))
def test_a_face_near_two_people_is_ambiguous_whatever_the_roster_order(order):
    faces = {"ana": ANA, "twin": unit(ANA + 0.2 * BEN), "cy": CY}
    match = gallery_of({person: faces[person] for person in order}).match(ANA[None])
    assert match.person == "ana"
    assert match.chance < RATE and not match.admits(RATE)


@given(st.lists(st.tuples(st.sampled_from("abcdefghijklmnop"), st.none() | st.integers(0, 39)), max_size=60))
def test_any_puts_and_drops_leave_each_person_with_their_last_face(changes):
    gallery, expected = gallery_of({}), {}
    for person, face in changes:
        if face is None:
            gallery.drop(person)
            expected.pop(person, None)
        else:
            gallery.put(person, Templates.enrolled([FACES[face]]))
            expected[person] = float(FACES[face] @ ANA)
    scores = gallery.scores(ANA) if len(gallery) else []
    assert dict(zip(gallery.people, scores, strict=True)) == pytest.approx(expected, abs=1e-6)


def test_the_classifier_may_veto_but_only_for_the_roster_it_was_fitted_on():
    gallery = gallery_of({"ana": ANA, "ben": BEN})
    gallery.nominate_with(AlwaysFirst(), ["ana", "ben"])
    assert [gallery.match(face[None]).admits(RATE) for face in (ANA, BEN)] == [True, False]
    gallery.put("cy", Templates.enrolled([CY]))
    gallery.nominate_with(AlwaysFirst(), ["ana", "ben"])
    assert gallery.match(BEN[None]).admits(RATE)


@given(st.integers(1, 39), st.floats(0, 2))
def test_tightening_only_raises_and_does_not_add_up(people, likeness):
    faces = {str(number): unit(face + likeness * ANA) for number, face in enumerate(FACES[1 : people + 1])}
    gallery = gallery_of(faces)
    gallery.tighten(faces)
    once = gallery.calibration
    gallery.tighten(faces)
    assert gallery.calibration == once
    assert once.threshold(RATE, people) >= TABLE.threshold(RATE, people)


def test_tightening_keeps_out_a_stranger_who_shares_the_rosters_looks():
    *members, stranger = unit(FACES[1:] + ANA)
    faces = {str(number): face for number, face in enumerate(members)}
    gallery = gallery_of(faces)
    assert gallery.match(stranger[None]).chance < RATE
    gallery.tighten(faces | {"since removed": BEN})
    assert gallery.match(stranger[None]).chance > RATE
    assert gallery.match(members[0][None]).admits(RATE)
