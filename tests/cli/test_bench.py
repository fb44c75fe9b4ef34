"""That the benchmark runs and reports. How fast anything is, no test says."""

import pytest

from facelatch.bench.timing import Cost, contest


def test_a_contest_compares_typical_processor_time():
    ours, peer = [Cost(1, 9), Cost(2, 9), Cost(50, 9)], [Cost(5, 1)]
    _, near, far = contest("case", lambda: ours, {"near": (lambda: peer, 2), "far": (lambda: peer, 3)})
    assert [(figure.times_ours, figure.met) for figure in (near, far)] == [(2.5, True), (2.5, False)]


@pytest.mark.parametrize("case", ["frame", "classic", "roster", "networks", "rest", "commands"])
def test_a_case_gives_figures_and_leaves_the_home_alone(neural, data, case):
    clip, before = data / "visits/live/n09_2", neural.contents()
    rows = neural.rows(
        "bench", "--visit", clip / "frames", "--empty", clip / "empty.jpg", "--quick", "--only", case
    )
    assert rows[0]["value"] > 0
    assert any(row["target"] for row in rows)
    assert neural.contents() == before


@pytest.mark.parametrize("case", ["photo", "visit", "crowd", "start", "memory", "import"])
def test_the_other_cases_give_figures(neural, data, case):
    clip = data / "visits/live/n09_2"
    inputs = ["--visit", clip / "frames", "--empty", clip / "empty.jpg", "--people", data / "visits/people"]
    rows = neural.rows("bench", *inputs, "--crowd", data / "videos/no_faces.mp4", "--quick", "--only", case)
    assert len(rows) >= 2
    assert all(row["value"] > 0 and "refused" not in row["case"] for row in rows)


def test_a_recording_with_nobody_in_it_is_refused(neural, data):
    empty = data / "visits/live/n09_2/empty.jpg"
    result = neural.run("bench", "--visit", empty, "--empty", empty, "--quick")
    assert (result.exit_code, "no face was found" in result.stderr) == (1, True)
