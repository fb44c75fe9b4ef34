"""Templates and the classifier catch up with the roster."""

import pytest

from facelatch import recognition, training
from facelatch.door.events import Sample
from facelatch.store import faces, people, templates
from facelatch_enroll.photos import read_photo
from facelatch_models.engine import Engine
from facelatch_models.portrait import Portrait
from facelatch_models.recipes import RECIPES

CLASSIC = RECIPES["classic"]


@pytest.fixture(scope="module")
def engine():
    return Engine(CLASSIC)


@pytest.fixture
def enrol(engine, data):
    def enrol(store, number):
        photo = read_photo(data / "orl" / f"s{number}" / "1.pgm")
        portrait = Portrait.cut(photo, engine.faces_in_photo(photo)[0])
        with store.change("test") as change:
            person = people.add(change, people.Details(f"s{number}"))
            faces.enrol(change, person, [Sample(portrait.jpeg, portrait.geometry, "other/1", b"")], "form")

    return enrol


def test_whoever_enrols_during_training_gets_a_template_too(site, engine, enrol, monkeypatch):
    monkeypatch.setattr(training, "PORTRAITS_PER_CHANGE", 1)
    # Each sorts before the last, so that going on from there would never reach it.
    falling = (f"{number:032x}" for number in range(99, 0, -1))
    monkeypatch.setattr(faces, "new_id", lambda: next(falling))
    newcomers = [2, 3]
    with site.store() as store:
        enrol(store, 1)
        training.train(store, engine, lambda done: newcomers and enrol(store, newcomers.pop()))
        assert len(recognition.Roster(store, engine).gallery) == 3


@pytest.mark.parametrize(("most", "classified"), [(3, True), (2, False)])
def test_a_large_roster_gets_no_classifier_and_asks_for_none(
    site, engine, enrol, monkeypatch, most, classified
):
    monkeypatch.setattr(recognition, "MOST_FACES_CLASSIFIED", most)
    with site.store() as store:
        for number in (1, 2, 3):
            enrol(store, number)
        training.train(store, engine)
        assert bool(templates.classifier(store, CLASSIC.template_maker, "svm")) == classified
        assert not recognition.Roster(store, engine).needs_training
