import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch_models.calibration import DEFAULT_STRANGER_RATE, Calibration, shipped
from facelatch_models.recipes import RECIPES

TABLE = Calibration("test/1", 0.05, (0.2, 0.3, 0.38, 0.44), (-1.0, -2.0, -3.0, -4.0), pairs=2_000_000)

scores = st.floats(-1, 1)
sizes = st.integers(1, 100_000)
rates = st.floats(1e-12, 0.5)


def cross_scores(people, mean=0.05):
    """Each member against the others, for a roster a little less alike than the table expects."""
    return np.random.default_rng(people).normal(mean, 0.08, (people, people - 1)).astype(np.float32)


def test_chance_is_the_tables_rate_compounded_over_the_roster():
    assert TABLE.chance(0.44, 1) == pytest.approx(1e-4, rel=1e-3)
    assert TABLE.chance(0.44, 1000) == pytest.approx(1 - (1 - 1e-4) ** 1000, rel=1e-3)


def test_the_tail_carries_on_past_the_last_row():
    assert TABLE.chance(0.44 + 8 * 0.06, 1) == pytest.approx(1e-12, rel=1e-6, abs=0)


@given(scores, scores, sizes, sizes)
def test_chance_falls_with_score_and_rises_with_the_roster(one, other, some, more):
    low, high = sorted((one, other))
    assert 0 < TABLE.chance(high, some) <= TABLE.chance(low, some) * (1 + 1e-12)
    assert TABLE.chance(low, some) <= TABLE.chance(low, some + more) <= 1


@given(rates, sizes, st.integers(1, 200), st.floats(0, 0.2))
def test_threshold_is_the_inverse_of_chance(rate, size, floor, lead):
    table = replace(TABLE, smallest_roster=floor, unproven_lead=lead)
    assert table.chance(table.threshold(rate, size), size) == pytest.approx(rate, rel=1e-6, abs=0)


@pytest.mark.parametrize("score", [math.nan, math.inf, -math.inf, -1e30])
def test_a_score_that_is_no_evidence_is_certain_for_a_stranger(score):
    assert TABLE.chance(score, 1) == 1


def test_small_rosters_share_the_floor():
    table = replace(TABLE, smallest_roster=100)
    assert table.threshold(0.001, 1) == TABLE.threshold(0.001, 100) < table.threshold(0.001, 101)


@pytest.mark.parametrize("people", range(1, 12))
def test_a_roster_is_either_read_for_its_own_scores_or_held_to_the_lead(people):
    table = replace(TABLE, unproven_lead=0.1)
    is_read = table.raised_by(cross_scores(people, mean=0.5)) != table
    lead = table.threshold(0.001, people) - TABLE.threshold(0.001, people)
    assert lead == pytest.approx(0 if is_read else 0.1)


def test_a_stricter_rate_supports_a_smaller_roster():
    assert (TABLE.largest_roster(0.001), TABLE.largest_roster(0.0001)) == (2000, 200)


@given(st.integers(1, 60), st.floats(-0.5, 0.8), scores)
def test_a_roster_never_lowers_the_threshold(people, mean, score):
    raised = TABLE.raised_by(cross_scores(people, mean))
    assert raised.chance(score, people) >= TABLE.chance(score, people) * (1 - 1e-9)


def test_a_roster_of_similar_people_raises_the_threshold_in_step():
    alike, more_alike = (TABLE.raised_by(cross_scores(50, mean)).threshold(0.001, 50) for mean in (0.3, 0.4))
    assert alike > TABLE.threshold(0.001, 50) + 0.1
    assert more_alike - alike == pytest.approx(0.1, abs=1e-4)


@pytest.mark.parametrize(
    ("people", "copies"), [(2, 2), (3, 2), (3, 3), (8, 2), (12, 4), (8, 5), (8, 8), (200, 2)]
)
def test_twins_and_repeated_enrolments_do_not_raise_it_for_everybody(people, copies):
    cross = cross_scores(people)
    cross[:copies, : copies - 1] = 0.99
    assert TABLE.raised_by(cross) == TABLE


def test_members_with_broken_scores_are_left_out():
    cross = cross_scores(20, mean=0.4)
    assert TABLE.raised_by(np.vstack([cross, np.full((1, 19), np.nan)])) == TABLE.raised_by(cross) != TABLE


def test_json_round_trip():
    assert Calibration.from_json(TABLE.to_json()) == TABLE


@pytest.mark.parametrize(
    "damage",
    [
        {"scores": [0.2, 0.3, 0.3, 0.44]},
        {"scores": [0.2, 0.3]},
        {"scores": [0.2], "log_rates": [-1]},
        {"log_rates": [-1, -2, -3, -2]},
        {"margin": math.nan},
        {"margin": -1},
        {"margin": "wide"},
        {"pairs": 0},
        {"unknown": 1},
    ],
)
def test_a_damaged_table_is_refused(damage):
    with pytest.raises(ValueError):
        Calibration.from_json(json.dumps(json.loads(TABLE.to_json()) | damage))


@pytest.mark.parametrize("text", ["", "[]", "{}", "null"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError):
        Calibration.from_json(text)


@pytest.mark.parametrize("engine", ["neural", "classic"])
def test_each_engine_ships_a_table_good_for_a_thousand_people(engine):
    table = shipped(RECIPES[engine].maker)
    assert table.maker == RECIPES[engine].maker
    assert table.largest_roster(DEFAULT_STRANGER_RATE) >= 1000


def test_another_version_has_no_table():
    assert shipped("neural/0") is None
