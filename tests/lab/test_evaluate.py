"""`lab list`, `evaluate`, `reproduce` and `show`, none of which needs a home."""

import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from facelatch.cli import root
from facelatch.lab import crops as crops_module
from facelatch.lab import folders, memory
from facelatch.lab.closed_set import accuracies, evaluate
from facelatch.lab.crops import load_crops
from facelatch.lab.data import Data
from facelatch.lab.drawing import draw
from facelatch.lab.papers import hog_elm, subspaces
from facelatch.lab.reproduce import EXPERIMENTS, experiment_named
from facelatch.lab.results import Row, Sheet, Table
from facelatch_models.pipeline import pipeline
from facelatch_models.recipes import PAPERS, RECIPES

PAPER_RECIPES = [recipe.name for recipes in PAPERS.values() for recipe in recipes]
FLOORS = {"igfc-svm": 95, "dct-gabor-ica": 95, "gabor-kmeans-svm": 85, "deepid-jb": 80}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FACELATCH_HOME", str(tmp_path / "no home"))


def lab(*words):
    return CliRunner().invoke(root, ["lab", *map(str, words)], catch_exceptions=False)


def records(*words):
    result = lab(*words, "--json")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_list_names_every_recipe_with_its_paper():
    listed = {record["recipe"]: record["paper"] for record in records("list")}
    assert list(listed) == ["neural", "classic", "classic-deepid", *PAPER_RECIPES]
    assert all(experiment_named(name) == listed[name] in EXPERIMENTS for name in PAPER_RECIPES)


@pytest.mark.parametrize("name", PAPER_RECIPES)
def test_each_recipe_reaches_its_floor_on_orl(name, data, orl, monkeypatch):
    monkeypatch.setattr(crops_module, "load_crops", lambda folder, warn: orl)
    (record,) = records("evaluate", data / "orl", "--recipe", name, "--train", 8)
    assert record["tested"] == 80
    assert record["accuracy"] >= FLOORS.get(name, 90)


def test_pca_gives_the_papers_row_for_80_components_exactly(orl):
    rates = accuracies(pipeline("pca"), orl, map(orl.first, (8, 7, 5, 3)))
    assert [round(rate, 2) for rate in rates] == [96.25, 96.67, 89.5, 84.64]


def test_nothing_is_learnt_from_the_test_photos(orl):
    """With their names shuffled, a model that had seen them would still name them "rightly"."""
    few = orl.first_people(10)
    few.people[~few.first(5)] = np.roll(few.people[~few.first(5)], 5)
    assert evaluate(pipeline("null-lda"), few, 5).percent < 10


def test_no_experiment_is_given_a_photo_twice(data):
    (yale,) = Data(data).sets("yale", most_people=15)
    assert len({image.tobytes() for image in yale.images}) == len(yale.images) == 165 - 9


def test_evaluate_says_how_many_test_photos_it_has_trained_on(orl_part):
    folder = orl_part(3, 3)
    assert lab("evaluate", folder, "--recipe", "pca", "--train", 2).stderr == ""
    (folder / "s2" / "4.pgm").symlink_to(folder / "s2" / "1.pgm")
    assert "1 test photo is a copy" in lab("evaluate", folder, "--recipe", "pca", "--train", 2).stderr


def test_an_experiment_reads_only_the_people_who_take_part(orl_part):
    folder, warnings = orl_part(3, 2), []
    (folder / "s3" / "notes.txt").write_text("not a photo")
    (crops,) = Data(folder, warnings.append).sets(most_people=2)
    assert (set(crops.people), warnings) == (
        {"s1", "s2"},
        [f"only the first 2 people of {folder.name} take part"],
    )


@pytest.mark.parametrize(("free_kb", "refused"), [(50, True), (2000, True), (20_000, False)])
def test_what_would_not_fit_in_memory_is_refused(orl_part, tmp_path, monkeypatch, free_kb, refused):
    monkeypatch.setattr(memory, "MEMINFO", tmp_path / "meminfo")
    memory.MEMINFO.write_text(f"MemFree:  1 kB\nMemAvailable:   {free_kb} kB\n")
    result = lab("evaluate", orl_part(3, 3), "--recipe", "pca", "--train", 2)
    assert (result.exit_code, "MB are free" in result.stderr) == (refused, refused)


@pytest.mark.parametrize("most", [2, 8])
def test_too_many_files_are_refused(orl_part, monkeypatch, most):
    monkeypatch.setattr(folders, "MAX_FILES", most)
    assert f"over {most} files" in lab("evaluate", orl_part(3, 3), "--recipe", "pca").stderr


def test_random_splits_differ_and_leave_everybody_on_both_sides(orl):
    uneven = orl.where(orl.places < np.repeat(np.arange(40) % 9 + 2, 10))
    first, second = uneven.random_splits(0.8, 2)
    assert (first != second).any()
    assert set(uneven.people[first]) == set(uneven.people[~first]) == set(orl.people)


@pytest.fixture
def untidy(data, tmp_path):
    """Colour and grey, several sizes and formats, unequal counts, and what else gathers in folders."""
    folder = tmp_path / "$un_{tidy$"
    for person, count in enumerate([7, 5, 6, 1], start=1):
        (folder / f"Zoë {person}").mkdir(parents=True)
        for number in range(1, count + 1):
            photo = cv2.imread(str(data / "orl" / f"s{person}" / f"{number}.pgm"))
            tinted = (photo * (1 - number % 2 * 0.1, 1, 1)).astype(np.uint8)
            resized = cv2.resize(tinted, None, fx=1 + number % 3, fy=1 + number % 3)
            cv2.imwrite(
                str(folder / f"Zoë {person}" / f"{number * 5}.{'png' if number % 2 else 'jpg'}"), resized
            )
    (folder / "empty").mkdir()
    for stray in ("README", "Zoë 1/0 notes.txt", "Zoë 1/.DS_Store"):
        (folder / stray).write_text("not a photo")
    cv2.imwrite(str(folder / "Zoë 2" / "icon.png"), np.zeros((4, 4), np.uint8))
    return folder


def test_an_untidy_folder_is_read_in_natural_order_and_its_strays_are_named(untidy):
    assert [file.stem for file in load_crops(untidy).files[:3]] == ["5", "10", "15"]
    result = lab("evaluate", untidy, "--recipe", "pca", "--train", 4)
    assert result.stdout.split()[-8:-3] == ["pca", "4", "4", "6", "6"]
    assert all(words in result.stderr for words in ("0 notes.txt", "icon.png", "1 person has no photo past"))


@pytest.mark.parametrize("name", ["classic", "classic-deepid", *PAPER_RECIPES])
def test_each_recipe_takes_an_untidy_folder_and_draws_its_stages(name, untidy, data, monkeypatch):
    sheets = []
    monkeypatch.setattr("facelatch.lab.drawing.draw", lambda sheet, file: sheets.append(sheet))
    (record,) = records("evaluate", untidy, "--recipe", name, "--train", 4)
    assert (record["people"], record["tested"]) == (4, 6) and record["right"] >= 2
    assert lab("show", name, data / "gatech" / "s01" / "01.jpg").exit_code == 0
    pictures = sheets[0].pictures.values()
    assert sum("numbers" in label for label in sheets[0].pictures) >= len(RECIPES[name].describe)
    assert len(pictures) >= 3 and all(picture.dtype == np.uint8 and np.ptp(picture) for picture in pictures)


@pytest.mark.parametrize(
    ("people", "photos", "words", "reason"),
    [
        (1, 3, ["--recipe", "pca"], "two or more people"),
        (0, 0, ["--recipe", "pca"], "has no folders"),
        (3, 3, ["--recipe", "pca", "--train", 3], "no photo is left to test on"),
        (3, 3, ["--recipe", "lda", "--train", 1], "two or more different photos of a person"),
        (3, 3, ["--recipe", "igfc-smv"], "try igfc-svm"),
        (3, 3, [], "name a recipe with --recipe"),
        (3, 3, ["--recipe", "neural"], "facelatch init"),
    ],
)
def test_evaluate_refuses_in_one_line(orl_part, people, photos, words, reason):
    result = lab("evaluate", orl_part(people, photos), *words)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout, reason in line) == (1, "", True)


@pytest.mark.parametrize(("paper", "figures"), [("igfc", 2), ("hog-elm", 2), ("subspaces", 3)])
def test_reproduce_on_other_people_draws_and_claims_nothing_for_the_paper(
    paper, figures, untidy, tmp_path, monkeypatch
):
    monkeypatch.setattr(hog_elm, "REPEATS", 1)
    monkeypatch.setattr(subspaces, "REPEATS", 1)
    rows = records("reproduce", paper, "--data", untidy)
    assert {row["paper"] for row in rows} == {None}
    assert max(row["ours"] for row in rows if row["unit"] == "%") == 100
    assert [file.read_bytes()[1:4] for file in (tmp_path / "figures" / paper).iterdir()] == [b"PNG"] * figures


def test_reproduce_sets_the_papers_figure_beside_ours_and_needs_no_matplotlib(data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setattr("facelatch.lab.papers.igfc.GAINS", [7])
    monkeypatch.setattr("facelatch.lab.papers.igfc.TRAINING", {"orl": [8]})
    (tmp_path / "att_faces").symlink_to(data / "orl")
    result = lab("reproduce", "igfc-svm", "--data", tmp_path / "att_faces")
    assert "97.5% [100]" in result.stdout
    assert "left out orl-fn.png" in result.stderr


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_folders_name_is_drawn_whatever_its_script_or_encoding(tmp_path):
    name = folders.name_of(tmp_path / os.fsdecode("人 caf".encode() + b"\xe9"))
    draw(Sheet(name, name, {"a": np.zeros((2, 2), np.uint8)}), tmp_path / f"{name}.png")
    assert [file.read_bytes()[1:4] for file in tmp_path.iterdir()] == [b"PNG"]


def test_a_table_has_a_line_for_each_method():
    rows = [Row("a", "x", 96.666, 96.67), Row("a", "y", 0.0312, unit="s"), Row("long", "y", 100)]
    assert Table("T", rows).lines()[1:4] == [
        "      x               y",
        "a     96.67% [96.67]  0.031 s",
        "long  -               100%",
    ]


def test_show_draws_a_file_and_refuses_what_it_cannot_show(data, tmp_path):
    photo, blank = data / "orl" / "s1" / "1.pgm", tmp_path / "blank.png"
    cv2.imwrite(str(blank), np.zeros((90, 90), np.uint8))
    assert "not shown until pca is calibrated" in lab("show", "pca", photo).stderr
    assert cv2.imread("figures/pca.png").shape[1] > 500
    for words, reason in [
        ([blank], "finds no face"),
        ([blank, "--out", blank], "is the photo itself"),
        (["figures/pca.png"], "is the photo itself"),
        ([photo, "--out", "a.doc"], "must end in"),
        (["missing.jpg"], "missing.jpg: No such file"),
    ]:
        result = lab("show", "pca", *words)
        assert (result.exit_code, reason in result.stderr) == (1, True)


def test_the_python_example_in_the_manual_runs(orl_part, tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs" / "lab.md").read_text()
    (tmp_path / "orl").symlink_to(orl_part(4, 10))
    exec(page.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out.startswith("8 of 8, 100%")
