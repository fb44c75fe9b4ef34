"""Every way of losing a face takes with it the fit that may have been made from that face."""

import pytest
from msgspec.structs import replace

from facelatch.door.events import Sample
from facelatch.errors import Problem
from facelatch.store import faces, fits, people
from facelatch.store.fleet import records

FIT = fits.Fit("pca/1", "id", "{}", ("Eva",), b"", b"eigenfaces")
SAMPLE = Sample(b"", (), "classic/1", b"")


@pytest.fixture
def store(site):
    with site.store() as opened:
        yield opened


@pytest.fixture
def ana(store):
    """She has a face, and has not been compared with the fit."""
    with store.change("test") as change:
        person = people.add(change, people.Details("Ana"))
        faces.enrol(change, person, [SAMPLE], "form")
    with store.change("test") as change:
        fits.publish(change, FIT, store.revision, "forms")
    return person


def review(store, person, inside):
    fits.record_review(store, FIT.id, person, inside, store.revision)


def fit_outlives(store, person):
    with store.change("test") as change:
        people.remove(change, people.require_id(store, person))
    return fits.current(store, FIT.recipe) is not None


def test_somebody_who_was_cleared_leaves_the_fit(store, ana):
    review(store, ana, inside=False)
    assert fit_outlives(store, ana)


def test_new_photos_are_compared_anew(store, ana):
    review(store, ana, inside=False)
    with store.change("test") as change:
        faces.enrol(change, ana, [SAMPLE], "form")
    assert fits.unreviewed(store) == [(FIT.id, ana)]
    assert not fit_outlives(store, ana)


def test_photos_that_come_during_a_review_are_not_cleared_by_it(store, ana):
    read_at = store.revision
    with store.change("test") as change:
        faces.enrol(change, ana, [SAMPLE], "form")
    fits.record_review(store, FIT.id, ana, False, read_at)
    assert not fit_outlives(store, ana)


def test_a_likeness_is_remembered_when_the_face_has_gone(store, ana):
    review(store, ana, inside=True)
    with store.change("test") as change:
        faces.erase(change, ana)
    assert not fit_outlives(store, ana)


def test_a_name_in_the_fit_is_remembered_through_a_renaming(site, store, ana):
    site.ok("people", "add", "Eva")
    site.ok("people", "rename", "Eva", "Eva Roth")
    assert not fit_outlives(store, people.require(store, "Eva Roth").id)


def test_a_fit_is_not_published_if_consent_was_withdrawn_while_it_was_made(site, store, ana):
    read_at = store.revision
    site.ok("consent", "withdraw", "Ana", "--yes")
    with pytest.raises(Problem, match="removed meanwhile"), store.change("test") as change:
        fits.publish(change, FIT, read_at, "forms")


def test_a_fleets_door_erases_its_fit_when_the_hub_takes_the_face_away(store, ana):
    with store.change("hub") as change:
        records.write(change, replace(records.read(store, ana), enrolments=()))
    assert fits.current(store, FIT.recipe) is None


def test_a_fleets_door_compares_the_portraits_that_it_is_sent(store, ana):
    review(store, ana, inside=False)
    record, second = records.read(store, ana), records.Enrolment("f" * 32, "form", 1.0, "hub")
    with store.change("hub") as change:
        records.write(change, replace(record, enrolments=(*record.enrolments, second)))
        records.add_portraits(change, second.id, [records.Portrait(1.0, (), b"", {})])
    assert fits.unreviewed(store) == [(FIT.id, ana)]
