"""Calibrating a paper's recipe, choosing it, and what it then admits and keeps."""

from dataclasses import replace

import numpy as np
import pytest

from facelatch import recognition, training
from facelatch.errors import Problem
from facelatch.lab import calibrating
from facelatch.lab.fitting import people_to_fit_on
from facelatch.lab.impostors import Impostors, fit_cosine_table
from facelatch.lab.subjects import Reader
from facelatch.store import fits, people
from facelatch_enroll.folders import people_folders
from facelatch_models.calibration import shipped
from facelatch_models.detect.skin_viola_jones import SkinViolaJones
from facelatch_models.engine import Engine
from facelatch_models.faces import unit
from facelatch_models.guard import GUARD_NUMBERS
from facelatch_models.project.cohort import ShippedProjection
from facelatch_models.recipes import PAPERS, RECIPES
from support import Site, command, press, visit

PAPER_RECIPES = [recipe.name for recipes in PAPERS.values() for recipe in recipes]
CONSENT = ("--consent", "signed forms")


@pytest.fixture(scope="module", autouse=True)
def remembering():
    """Every recipe finds the same faces and asks the same guard, so each answer is worked out once."""
    answers = {}

    def remember(owner, method, applies=lambda self: True):
        real = getattr(owner, method)

        def remembered(self, image, *face):
            if not applies(self):
                return real(self, image, *face)
            key = method, hash(image[::4].tobytes()), *(one.landmarks.tobytes() for one in face)
            if key not in answers:
                answers[key] = real(self, image, *face)
            return answers[key]

        patch.setattr(owner, method, remembered)

    with pytest.MonkeyPatch.context() as patch:
        remember(Engine, "faces_in_photo", lambda engine: engine.recipe.detect == RECIPES["classic"].detect)
        remember(SkinViolaJones, "refine")
        for method in ("template", "enrolment_template"):
            remember(Engine, method, lambda engine: engine.recipe.name == "classic")
        yield


@pytest.fixture(scope="module")
def staff(orl_part):
    return orl_part(40, 8)


@pytest.fixture(scope="module")
def with_ana(blank_homes, data, tmp_path_factory):
    site = Site.copy_of(blank_homes("classic", None), tmp_path_factory.mktemp("ana") / "home")
    site.enrol("Ana", sorted((data / "visits/people/n01").iterdir()))
    return site.folder


@pytest.fixture(scope="module")
def with_pca(with_ana, staff, tmp_path_factory):
    site = Site.copy_of(with_ana, tmp_path_factory.mktemp("pca") / "home")
    site.ok("calibrate", staff, "--recipe", "pca", *CONSENT)
    site.ok("engine", "use", "pca")
    return site.folder


@pytest.fixture
def door(with_pca, tmp_path):
    return Site.copy_of(with_pca, tmp_path / "home")


def makers(site):
    with site.store() as store:
        return {
            maker
            for (maker,) in store.rows("SELECT maker FROM templates UNION SELECT maker FROM classifiers")
        }


def fitted_on(staff):
    return people_to_fit_on(people_folders(staff), ())


def scraps_of_the_fit(site):
    with site.store() as store:
        ((arrays, likenesses),) = store.rows("SELECT arrays, likenesses FROM fits")
    return [blob[start : start + 32] for blob in (arrays, likenesses) for start in range(999, 30000, 3001)]


@pytest.mark.parametrize("name", ["classic-deepid", *PAPER_RECIPES])
def test_each_recipe_is_calibrated_chosen_and_replayed(name, with_ana, staff, data, tmp_path):
    site, live = Site.copy_of(with_ana, tmp_path / "home"), data / "visits" / "live"
    if name in PAPER_RECIPES:
        assert f"calibrate DIR --recipe {name}" in site.refusal("engine", "use", name)
    site.ok("calibrate", staff, "--recipe", name, "--enrolled", 1, *CONSENT)
    site.ok("engine", "use", name)
    assert [row["engine"] for row in site.rows("engine", "list") if row["in_use"]] == [name]
    story = site.replay(visit(0, live / "n01_1"), visit(12, live / "n05_1", empty_s=0))
    assert story.verdicts == [("granted", "Ana", "face"), ("denied", None, "unknown face")]


def test_a_new_home_cannot_start_on_a_recipe_that_is_not_calibrated(tmp_path):
    assert "start with --engine classic" in Site(tmp_path / "new").refusal("init", "--engine", "pca")


def test_the_fit_and_the_table_are_made_on_different_people_and_members_are_kept_out_of_the_fit(staff):
    members = fitted_on(staff)[:5]
    made = calibrating.calibrated(RECIPES["dct"], {}, people_folders(staff), Reader(1), members)
    in_table = {subject.name for subject in made.subjects}
    assert (len(made.fit.names), len(in_table)) == (13, 27)
    assert in_table.isdisjoint(made.fit.names) and in_table.issuperset(members)


def test_too_few_people_are_refused_before_any_fit(door, orl_part):
    assert "40 people or more; found 12" in door.refusal("calibrate", orl_part(12, 2), *CONSENT)


def test_a_face_must_pass_both_the_recipe_and_its_guard(door):
    with door.store() as store:
        roster = recognition.Roster(store, recognition.build_engine(door.home, RECIPES["pca"].for_door()))
        (ana,) = roster.gallery.people
        anchors = roster.anchors_of(ana)
    assert len(ShippedProjection().transform(np.ones((1, 8752), np.float32))[0]) == GUARD_NUMBERS
    gallery, noise = roster.gallery, np.random.default_rng(0).normal(size=anchors.shape[1]).astype(np.float32)
    assert gallery.match(anchors[:1]).admits(0.001) and gallery.taken_for([anchors], 0.001) == [[ana]]
    for part in (np.s_[-GUARD_NUMBERS:], np.s_[:-GUARD_NUMBERS]):
        half_alike = anchors[0].copy()
        half_alike[part] = unit(noise[part])
        assert not gallery.match(half_alike[None]).admits(0.001)
        same_face = gallery.score_against(anchors, half_alike) > gallery.calibration.score_at(0.01)
        assert same_face == (part.start is None)


def test_the_guard_is_as_strict_as_the_site_has_made_classic(door, data):
    photo, table = data / "visits/people/n01/1.jpg", shipped("classic/1")
    assert door.rows("identify", photo)[0]["person"] == "Ana"
    unreachable = replace(table, scores=tuple(score + 2 for score in table.scores))
    with door.store() as store, store.change("test"):
        store.set_state(recognition.calibration_key(RECIPES["classic"]), unreachable.to_json())
    assert door.rows("identify", photo)[0]["person"] is None


def test_people_who_share_a_camera_enrol_and_are_told_apart(door, data):
    for person in ("n03", "n05", "n07", "n09", "n11"):
        door.enrol(person, sorted((data / "visits/people" / person).iterdir()))
    photos = [*sorted((data / "visits/people").glob("n1[35]/*")), data / "visits/people/n05/2.jpg"]
    assert [row["person"] for row in door.rows("identify", *photos)] == [None] * 6 + ["n05"]


def test_somebody_enrols_at_the_button_and_is_reviewed_without_a_command(door, data):
    clip = data / "visits" / "live" / "n05_1"
    story = door.replay(
        command(1, "invite", "Ben"),
        visit(0, clip),
        press(3.2),
        visit(5.5, clip),
        command(15, "people", "remove", "Ben", "--yes"),
    )
    assert (story.granted, story.events("fit_erased")) == (["Ben"], [])


def test_a_refit_makes_new_templates_and_an_engine_from_before_it_stops(door, staff, data):
    before, stale = makers(door), recognition.build_engine(door.home, RECIPES["pca"].for_door())
    door.ok("calibrate", staff, *CONSENT)
    assert makers(door) & before == {"classic/1"} and len(makers(door)) == 2
    with door.store() as store, pytest.raises(Problem, match="fitted anew"):
        recognition.Roster(store, stale)
    assert door.rows("identify", data / "visits/people/n01/1.jpg")[0]["person"] == "Ana"


def test_removing_somebody_else_keeps_the_fit(door, data):
    door.enrol("Ben", sorted((data / "visits/people/n05").iterdir()))
    door.ok("people", "add", "Guest", "--card", "7")
    for name in ("Ben", "Guest"):
        assert door.run("people", "remove", name, "--yes").stderr == ""
    assert door.rows("identify", data / "visits/people/n01/1.jpg")[0]["person"] == "Ana"


@pytest.mark.parametrize("known_by", ["face", "name", "nothing yet"])
def test_removing_somebody_who_may_be_in_the_fit_erases_it(door, staff, data, known_by):
    inside, scraps = fitted_on(staff)[0], scraps_of_the_fit(door)
    name = {"face": "Cy", "name": inside.upper(), "nothing yet": "Ana"}[known_by]
    if known_by == "face":
        door.enrol(name, [data / "orl" / inside / f"{unseen}.pgm" for unseen in (9, 10)])
    elif known_by == "name":
        door.ok("people", "add", name)
    else:
        with door.store() as store:
            store.rows("DELETE FROM fit_reviews")
    assert any(map(door.holds, scraps))
    assert "pca must be calibrated again" in door.run("people", "remove", name, "--yes").stderr
    assert not any(map(door.holds, scraps)) and makers(door) <= {"classic/1"}
    assert "pca is not calibrated" in door.refusal("identify", data / "visits/people/n01/1.jpg")
    door.ok("engine", "use", "classic")


def test_templates_made_for_a_fit_that_is_then_refused_are_not_kept(door, staff, monkeypatch):
    door.ok("people", "add", "Guest")
    before, train = makers(door), training.train

    def train_while_somebody_is_removed(store, engine):
        train(store, engine)
        with store.change("test") as change:
            people.remove(change, people.require(store, "Guest"))

    monkeypatch.setattr(training, "train", train_while_somebody_is_removed)
    assert "removed meanwhile" in door.run("calibrate", staff, *CONSENT).stderr
    assert makers(door) == before


def test_open_set_leaves_out_the_people_of_the_fit(door, staff, orl_part):
    others = {f"s{number}" for number in range(1, 9)} - set(fitted_on(staff))
    (row,) = door.rows("lab", "open-set", orl_part(8, 2), "--enrolled", 1, "--roster", 1)
    assert row["members_admitted"]["of"] == len(others) < 8


def test_a_papers_recipe_is_refused_for_a_large_roster(door, staff, monkeypatch):
    door.ok("engine", "use", "classic")
    monkeypatch.setattr(recognition, "MOST_FACES_FOR_A_PAPER", 0)
    for words in (["engine", "use", "pca"], ["calibrate", staff, "--recipe", "lpq"]):
        assert "0 faces at most, and 1 are enrolled" in door.refusal(*words)


def test_vision_that_is_running_stops_once_its_fit_is_erased(door, staff):
    inside = fitted_on(staff)[0]
    door.ok("people", "add", inside)
    with door.store() as store:
        roster = recognition.Roster(store, recognition.build_engine(door.home, RECIPES["pca"].for_door()))
        door.ok("people", "remove", inside, "--yes")
        with pytest.raises(Problem, match="pca is not calibrated"):
            roster.refresh()


def test_a_fit_is_not_published_if_somebody_was_removed_while_it_was_made(door):
    with door.store() as store:
        read_at, fit = store.revision, fits.Fit("lda/1", "id", "{}", ("Ana",), b"", b"")
        with store.change("test") as change:
            people.remove(change, people.require(store, "Ana"))
        with pytest.raises(Problem, match="removed meanwhile"), store.change("test") as change:
            fits.publish(change, fit, read_at, "forms")
        with store.change("test") as change:
            fits.publish(change, fit, store.revision, "forms")
        assert fits.current(store, "lda/1") == ("id", "{}")


def test_the_released_engines_keep_their_marks_and_have_no_guard():
    assert [RECIPES[name].template_maker for name in ("neural", "neural-int8", "classic")] == [
        "neural/1",
        "neural/1",
        "classic/1",
    ]
    assert replace(RECIPES["pca"], fit_id="ab").template_maker == "pca/1&classic/1+ab"


def test_a_table_for_cosines_stays_under_one_and_holds_on_fresh_strangers():
    def cosines(count, seed):
        return unit(np.random.default_rng(seed).normal(size=(count, 12)).astype(np.float32))[:, 0]

    table = fit_cosine_table("x", Impostors(cosines(7000, 0), pairings=700))
    assert table.threshold(0.001, 1000) < 1
    assert 1e-5 < np.mean(cosines(500_000, 1) > table.score_at(1e-4)) < 2e-4


def test_a_fit_is_not_kept_without_a_record_of_consent(door, staff):
    assert door.run("calibrate", staff, "--recipe", "lda").exit_code == 2
    assert [row["how"] for row in door.rows("consent", "list") if "pca was fitted on" in row["name"]] == [
        "signed forms"
    ]
