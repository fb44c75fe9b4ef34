from functools import partial

import numpy as np
import pytest

from facelatch.lab.counts import Count
from facelatch.lab.impostors import Impostors, fit_table, impostors_among, raised_to, with_heavier_tail
from facelatch.lab.judge import Verdict, judge_for
from facelatch.lab.open_set import run_trials
from facelatch.lab.subjects import Look, Subject, subject_from
from facelatch_models.classify.cosine import CosineVerifier
from facelatch_models.faces import unit
from facelatch_models.recipes import RECIPES

NO_FACE = np.empty((0, 0), np.float32)


def crowd(people, seed=0):
    """Made-up people with two photos enrolled and two later visits."""
    random = np.random.default_rng(seed)
    photos = random.normal(size=(people, 1, 128)) + 0.4 * random.normal(size=(people, 4, 128))
    return [
        subject_from(f"{seed}/{number}", own, 2, lambda face, enrol: Look(face, face if enrol else None))
        for number, own in enumerate(unit(photos.astype(np.float32)))
    ]


def normal_scores(pairs, mean=0.0, pairings=None):
    scores = np.random.default_rng(pairs).normal(mean, 0.1, pairs).astype(np.float32)
    return Impostors(scores, pairings or pairs)


@pytest.fixture(scope="module")
def table():
    people = crowd(300, seed=9)
    return fit_table("neural/1", impostors_among(CosineVerifier(), people, people))


def test_counts_carry_the_exact_interval():
    assert Count(0, 1000).interval == pytest.approx((0, 1 - 0.025 ** (1 / 1000)))
    assert str(Count(97, 100)) == "97 of 100, 97% (91.5–99.4)"
    assert (Count(0, 0).rate, str(Count(0, 0))) == (None, "none tried")


@pytest.mark.parametrize("size", [1, 7, 16, 30])
def test_everybody_is_a_member_once_and_never_a_stranger_to_their_own_roster(size):
    subjects, padding = crowd(20), crowd(20, seed=1)
    owner = {id(visit): subject.name for subject in subjects for visit in subject.visits_as_stranger}
    sizes = set()

    def enrol(roster):
        names = {member.name for member in roster}
        sizes.add(len(names))
        return lambda visit: Verdict(owner[id(visit)], 1.0, owner[id(visit)] in names)

    trials = run_trials(subjects, size, enrol, padding)
    assert sizes == {size}
    assert trials.members_admitted == Count(40, 40)
    assert trials.strangers_admitted.hits == 0
    assert {verdict.person for _, verdict in trials.strangers} == {subject.name for subject in subjects}


def test_a_door_that_calls_everybody_by_one_name_is_caught():
    trials = run_trials(crowd(10), 5, lambda roster: lambda visit: Verdict(roster[0].name, 1.0, True))
    assert (trials.members_admitted, trials.members_mistaken) == (Count(4, 20), Count(16, 20))
    assert trials.strangers_admitted == Count(40, 40)


def test_a_missed_face_is_a_missed_member_but_not_a_stranger_kept_out(table):
    first, second = crowd(2)
    unseen = Subject("unseen", first.enrolment, [], [NO_FACE])
    unenrolled = Subject("unenrolled", [], [NO_FACE], second.later_visits)
    trials = run_trials([unseen, unenrolled], 1, partial(judge_for, RECIPES["neural"], table, 0.001))
    assert (trials.members_admitted, trials.strangers_admitted) == (Count(0, 3), Count(0, 2))


def test_a_roster_that_leaves_no_strangers_is_refused():
    with pytest.raises(ValueError, match="too few people"):
        run_trials(crowd(10), 10, lambda roster: None)


@pytest.mark.parametrize("size", [10, 100])
def test_a_table_holds_its_rate_on_other_people(table, size):
    trials = run_trials(
        crowd(300), size, partial(judge_for, RECIPES["neural"], table, 0.02), member_share=0.5
    )
    assert 0.005 < trials.strangers_admitted.rate < 0.03
    assert trials.members_admitted.rate == 1


def test_impostors_leave_out_each_visitors_own_score():
    people = crowd(5)
    impostors = impostors_among(CosineVerifier(), people[:3], people)
    assert (impostors.scores.size, impostors.pairings) == (3 * 4 * 4, 3 * 4)
    assert impostors.scores.max() < 0.5


def test_the_modelled_tail_errs_high_but_not_wildly():
    one_in_ten_million = 0.52  # of a normal distribution with this spread
    assert one_in_ten_million < fit_table("t/1", normal_scores(200_000)).score_at(1e-7) < 0.65


def test_too_few_scores_make_no_table():
    with pytest.raises(ValueError, match="too few"):
        fit_table("t/1", normal_scores(1000))


def test_a_worse_set_raises_the_whole_tail_and_a_better_one_changes_nothing():
    base = fit_table("t/1", normal_scores(200_000))
    worse = raised_to(base, normal_scores(3000, mean=0.1))
    assert worse.score_at(1e-7) - base.score_at(1e-7) == pytest.approx(0.1, abs=0.02)
    assert raised_to(base, normal_scores(3000, mean=-0.1)) == base


def test_two_look_alikes_with_many_photos_do_not_set_the_tail():
    base = fit_table("t/1", normal_scores(200_000))
    small = normal_scores(2400, pairings=156)
    small.scores[:30] = 0.9
    assert raised_to(base, small).score_at(1e-6) < base.score_at(1e-6) + 0.04


def test_a_heavier_tail_leaves_the_bulk_and_lowers_nothing():
    base = fit_table("t/1", normal_scores(200_000))
    heavier = with_heavier_tail(base, 0.2)
    assert heavier.scores[:2] == base.scores[:2]
    assert heavier.score_at(1e-5) == pytest.approx(base.score_at(0.1) + 4 * 0.2)
    assert with_heavier_tail(base, 0) == base
