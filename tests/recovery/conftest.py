import pytest

from facelatch.recovery.sealing import Stretching
from facelatch.store import credentials, faces, people
from recovery.offices import ANA, BEN, change, sample


@pytest.fixture(autouse=True)
def passphrase(monkeypatch):
    """With the cheapest stretching. `test_sealing` uses the real one."""
    monkeypatch.setenv("FACELATCH_PASSPHRASE", "five words make it long")
    monkeypatch.setattr(Stretching, "fresh", lambda: Stretching(1, 8, 1, bytes(16)))


@pytest.fixture
def office(site):
    """Two people with a face, a card and a PIN each."""
    site.ok("schedule", "set", "days", "daily 08:00-18:00")
    site.ok("group", "set", "staff", "--schedule", "days")

    def add(change):
        for name, number, letter in ((ANA, "7301945", b"a"), (BEN, "8412056", b"b")):
            added = people.add(change, people.Details(name, enroller=True))
            credentials.add_card(change, added, number)
            change.store.insert("pins", digest=letter * 32, person=added, duress=False)
            faces.enrol(change, added, [sample(letter)], "form")

    change(site, add)
    return site


@pytest.fixture
def saved(office, tmp_path):
    office.ok("backup", tmp_path / "door.backup")
    return tmp_path / "door.backup"
