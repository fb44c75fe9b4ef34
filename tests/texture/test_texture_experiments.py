"""The protocols of the PMLPQ and the Gabor papers, on small folders of made-up people."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from facelatch.errors import Problem
from facelatch.lab.conditions import conditions_of
from facelatch.lab.crops import Crops, load_crops
from facelatch.lab.damage import coarsened, occluded, scarred
from facelatch.lab.data import Data
from facelatch.lab.papers import gabor_kmeans, pmlpq, pmlpq_trials
from facelatch.lab.results import Table
from facelatch_models.pipeline import pipeline
from facelatch_models.project.kmeans import KMeansQuantiser

WHITE = np.full((112, 92), 255, np.uint8)


def folder_of(folder, names, people=2):
    """Each person is a pattern, and each of their photos adds a little noise."""
    random = np.random.default_rng(0)
    for person in range(people):
        (folder / f"p{person}").mkdir(parents=True)
        pattern = cv2.resize(random.uniform(20, 230, (14, 12)), (46, 56))
        for name in names:
            photo = pattern + random.normal(0, 2, pattern.shape)
            cv2.imwrite(str(folder / f"p{person}" / f"{name}.png"), photo.astype(np.uint8))
    return folder


def figures(results, title):
    (table,) = (result for result in results if isinstance(result, Table) and result.title.startswith(title))
    return {(row.method, row.condition): row for row in table.rows}


def blank_crops(people, files=()):
    return Crops("blank", np.zeros((len(people), 1, 1), np.uint8), np.array(people), tuple(map(Path, files)))


@pytest.mark.parametrize("share", [0.1, 0.5, 1.0])
def test_an_occlusion_covers_its_share_wherever_it_falls(share):
    random = np.random.default_rng(0)
    for _ in range(20):
        assert (occluded(WHITE, share, random) == 0).mean() == pytest.approx(share, abs=0.005)


def test_coarsening_loses_fine_detail_only():
    stripes = WHITE * (np.arange(92, dtype=np.uint8) % 2)
    assert np.array_equal(coarsened(stripes, 1), stripes)
    assert np.abs(coarsened(stripes, 4) - 127.5).max() < 1


def test_scars_are_small_dark_and_differ():
    random = np.random.default_rng(0)
    scars = [scarred(WHITE, random) < 150 for _ in range(20)]
    assert all(0.003 < scar.mean() < 0.03 for scar in scars)
    assert len({scar.tobytes() for scar in scars}) == 20


def test_a_condition_is_read_from_the_file_and_not_from_the_person():
    files = ["a/LeftLight.gif", "a/a.sad", "Sadie/sadie_1.jpg", "Sadie/sadie_wink.jpg", "a/glasses.gif"]
    assert conditions_of(blank_crops(["a"] * 5, files)).tolist() == [
        "light",
        "sad",
        "neutral",
        "wink",
        "neutral",
    ]


@pytest.mark.parametrize(("people", "photos", "half"), [(40, 10, 5), (10, 64, 10)])
def test_groups_have_the_papers_sizes_and_never_test_on_a_training_photo(people, photos, half):
    crops = blank_crops(np.repeat(np.arange(people), photos).astype(str))
    groups = pmlpq_trials.draw_groups(crops)
    assert len({group.train.tobytes() for group in groups}) == 5
    for group in groups:
        assert not (group.train & group.test).any()
        assert sorted(crops.people[group.train]) == sorted(crops.people[group.test])
        assert np.unique(crops.people[group.test], return_counts=True)[1].tolist() == [half] * min(people, 20)


def test_pmlpq_runs_on_a_folder_of_ones_own(tmp_path):
    results = list(pmlpq.run(Data(folder_of(tmp_path, ["1", "2", "3", "sad"]))))
    same, different = (figures(results, f"Matching degree, {pairs}") for pairs in ("same", "different"))
    assert all(0 <= different[key].ours < same[key].ours <= 1 for key in same)
    assert figures(results, "Recognition by resolution")["pmlpq", "1/1"].ours == 100
    assert figures(results, "Recognition by expression")["pmlpq", "sad"].ours == 100
    assert figures(results, "Templates")["pmlpq", "replaced"].ours == 100
    assert figures(results, "Recognition by occlusion")["pmlpq", "50%"].paper is None


def test_kmeans_is_fitted_in_each_fold_without_the_photo_or_its_scarred_twin(tmp_path, monkeypatch):
    faces = gabor_kmeans.prepared(load_crops(folder_of(tmp_path, ["1", "2", "happy"])))
    assert faces.photo.tolist() == [0, 1, 2, 3, 4, 5, 0, 1, 3, 4]
    seen, learn = [], KMeansQuantiser.learn

    def spy(self, features, labels):
        seen.append(features[:, 0].tolist())
        learn(self, features, labels)

    monkeypatch.setattr(KMeansQuantiser, "learn", spy)
    numbered = np.arange(10, dtype=np.float32)[:, None].repeat(20, axis=1)
    gabor_kmeans.leave_one_out(pipeline("gabor-kmeans-svm"), numbered, faces, faces.study("scar"))
    assert seen == [[1, 3, 4, 7, 8, 9], [0, 3, 4, 6, 8, 9], [0, 1, 4, 6, 7, 9], [0, 1, 3, 6, 7, 8]]


def test_the_gabor_experiment_runs_the_conditions_that_a_folder_has(tmp_path):
    warnings = []
    results = list(gabor_kmeans.run(Data(folder_of(tmp_path, ["1", "happy"]), warnings.append)))
    rates = figures(results, "Recognition")
    assert {condition for _, condition in rates} == {"expression"}
    assert (rates["with K-means", "expression"].ours, rates["with K-means", "expression"].paper) == (100, 91)
    assert "neutral, light, scar" in warnings[0]


@pytest.mark.parametrize("paper", [pmlpq, gabor_kmeans])
def test_one_photo_each_is_refused_in_plain_words(paper, tmp_path):
    with pytest.raises(Problem, match=r"second photo|two or more photos"):
        list(paper.run(Data(folder_of(tmp_path, ["1"]))))


def test_mfa_is_left_out_where_each_person_has_one_training_photo(tmp_path):
    warnings = []
    results = list(pmlpq.run(Data(folder_of(tmp_path, ["1", "sad"]), warnings.append)))
    for title in ("Recognition by occlusion", "Recognition by expression"):
        assert {"pmlpq", "mfa"} & {method for method, _ in figures(results, title)} == {"pmlpq"}
    assert "mfa" in warnings[0]
