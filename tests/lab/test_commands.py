import json
import shutil
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from facelatch import config_file, recognition
from facelatch.cli import root
from facelatch.clocks import SystemClock
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch_models.calibration import shipped
from facelatch_models.recipes import RECIPES


def facelatch(home, *words):
    return CliRunner().invoke(root, [*map(str, words), "--home", str(home)], catch_exceptions=False)


def recipe_in(home, name):
    return recognition.recipe_of(config_file.load(Home.at(home)), name)


def table_in(home, recipe):
    with Store.open(Home.at(home).database, SystemClock()) as store:
        return recognition.calibration_of(store, recipe_in(home, recipe))


@pytest.fixture(scope="module")
def new_home(tmp_path_factory, published_models):
    home = tmp_path_factory.mktemp("lab") / "home"
    assert facelatch(home, "init", "--engine", "neural", "--models", published_models).exit_code == 0
    return home


@pytest.fixture
def home(new_home, tmp_path):
    return shutil.copytree(new_home, tmp_path / "home")


@pytest.fixture
def staff(data, tmp_path):
    def make(people, photos):
        for person in range(1, people + 1):
            folder = tmp_path / "staff" / f"s{person}"
            folder.mkdir(parents=True)
            for photo in range(1, photos + 1):
                shutil.copyfile(data / "orl" / folder.name / f"{photo}.pgm", folder / f"{photo}.pgm")
        return tmp_path / "staff"

    return make


@pytest.fixture
def custom(monkeypatch):
    monkeypatch.setitem(RECIPES, "custom", replace(RECIPES["neural"], name="custom"))


def test_open_set_counts_members_and_strangers_and_draws(home, staff, tmp_path):
    folder = staff(5, 3)
    (folder / "s1" / "0 notes.txt").write_text("not a photo")
    result = facelatch(home, "lab", "open-set", folder, "--enrolled", 2, "--json", "--out", tmp_path / "out")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    outcomes = [
        (
            r["roster"],
            *((r[who]["count"], r[who]["of"]) for who in ("members_admitted", "strangers_admitted")),
        )
        for r in records
    ]
    assert outcomes == [(1, (5, 5), (0, 60)), (4, (5, 5), (0, 15))]
    assert "skipped" in result.stderr and "0 notes.txt" in result.stderr
    assert [file.read_bytes()[1:4] for file in (tmp_path / "out").iterdir()] == [b"PNG"] * 3


def test_open_set_names_a_person_filed_twice(home, staff, tmp_path):
    folder = staff(2, 1)
    shutil.copytree(folder / "s1", folder / "again")
    result = facelatch(home, "lab", "open-set", folder, "--roster", 1, "--out", tmp_path / "out")
    assert "2 of 6, 33.3%" in result.stdout
    assert "again was admitted as s1" in result.stderr
    assert "no member was tried" in result.stderr


@pytest.mark.parametrize(
    ("people", "words", "reason"),
    [
        (1, ["lab", "open-set"], "too few people (1)"),
        (3, ["lab", "open-set", "--roster", 3], "a roster of 3 and some strangers"),
        (3, ["lab", "open-set", "--recipe", "custom"], "not calibrated"),
        (3, ["lab", "open-set", "--recipe", "unheard-of"], "no recipe"),
        (9, ["calibrate"], "10 people or more; found 9"),
        (12, ["calibrate", "--recipe", "custom"], "40 people or more"),
        (40, ["calibrate", "--recipe", "custom"], "add people or photos"),
    ],
)
def test_too_little_is_refused_in_one_line(home, staff, custom, people, words, reason):
    result = facelatch(home, *words, staff(people, 1))
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert reason in result.stderr
    assert table_in(home, "neural") == shipped(recipe_in(home, "neural").maker)


def test_open_set_refuses_photos_without_faces(home, staff):
    folder = staff(2, 1)
    for photo in folder.glob("*/*"):
        photo.write_bytes(b"P5 40 40 255 " + bytes(1600))
    result = facelatch(home, "lab", "open-set", folder)
    assert (result.exit_code, "no face was found" in result.stderr) == (1, True)


def test_figures_without_matplotlib_are_refused_before_any_work(home, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = facelatch(home, "lab", "open-set", tmp_path, "--out", tmp_path / "out")
    assert (result.exit_code, "`lab` extra" in result.stderr) == (1, True)


def test_a_site_can_only_tighten_a_shipped_engine(home, staff):
    folder, base = staff(10, 1), shipped(recipe_in(home, "neural").maker)
    assert facelatch(home, "calibrate", folder).exit_code == 0
    assert all(own >= rest for own, rest in zip(table_in(home, "neural").scores, base.scores, strict=True))
    for number in range(4):
        shutil.copytree(folder / "s1", folder / f"look-alike {number}")
    assert facelatch(home, "calibrate", folder).exit_code == 0
    assert table_in(home, "neural").threshold(0.001, 10) > base.threshold(0.001, 10) + 0.1


def test_a_custom_recipe_gets_its_first_table(home, staff, custom):
    result = facelatch(home, "calibrate", staff(40, 4), "--recipe", "custom", "--enrolled", 1)
    table = table_in(home, "custom")
    assert 0.3 < table.threshold(0.001, 1) < 0.5
    assert f"past a roster of {table.pairs // 1000}," in result.stdout
