import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch_models.liveness.verdict import Look, judge_visit

REAL, PRINT, SCREEN = Look(0.9, "same", 1), Look(0.0, "same", 1), Look(0.99, "foreign", 1)
ANY_LOOK = st.builds(Look, st.floats(0, 1), st.sampled_from(["same", "unsure", "foreign"]), st.floats(0.1, 1))


def at_the_door(looks):
    """The door opens at the first "live", and otherwise keeps the last answer."""
    answers = [judge_visit(looks[:count]) for count in range(len(looks) + 1)]
    return "live" if "live" in answers else answers[-1]


@pytest.mark.parametrize(
    ("look", "answer"),
    [
        (REAL, "live"),
        (PRINT, "spoof"),
        (SCREEN, "doubt"),
        (Look(0.9, "unsure", 1), "doubt"),
        (Look(0.03, "same", 1), "doubt"),
        (Look(None, "same", 1), "live"),
        (Look(None, "foreign", 1), "doubt"),
        (Look(math.nan, "same", 1), "doubt"),
        (Look(0.9, "same", math.nan), "doubt"),
        (Look(0.9, "same", 0), "doubt"),
    ],
)
def test_three_like_looks_decide_and_two_do_not(look, answer):
    assert (judge_visit([look] * 2), judge_visit([look] * 3)) == ("doubt", answer)


@pytest.mark.parametrize(("usual", "answer"), [(REAL, "live"), (PRINT, "spoof"), (SCREEN, "doubt")])
@given(odd=ANY_LOOK, place=st.integers(0, 11))
def test_one_odd_frame_never_decides(usual, answer, odd, place):
    assert at_the_door([usual] * place + [odd] + [usual] * (11 - place)) == answer


def test_a_lucky_run_does_not_outvote_what_came_before():
    assert at_the_door([SCREEN] * 4 + [REAL] * 8) == "doubt"


def test_both_layers_must_pass_the_same_frames():
    assert at_the_door([PRINT, SCREEN] * 6) == "doubt"


def test_poor_frames_count_for_less():
    assert at_the_door([Look(0.0, "foreign", 0.1)] * 4 + [REAL] * 3) == "live"
