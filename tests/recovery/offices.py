"""Working on a small home behind the commands' backs, and damaging it."""

from facelatch.door.events import Sample
from facelatch.store import ledger, people

ANA, BEN = "Anastasia Quist", "Benedikt Okoro"
DAY = 86400


def sample(letter):
    return Sample(b"portrait " + letter * 900, (0.0,) * 14, "test/1", b"template " + letter * 503)


def change(site, job):
    with site.store() as store, store.change("test") as open_change:
        return job(open_change)


def person(site, name):
    with site.store() as store:
        return people.require(store, name)


def every_file(site):
    return {path: path.read_bytes() for path in site.folder.rglob("*") if path.is_file()}


def holds(site, *needles):
    return [needle for needle in needles if any(needle in content for content in every_file(site).values())]


def wreck(site, how):
    database = site.home.database
    if how == "deleted":
        database.unlink()
    elif how == "overwritten":
        database.write_bytes(b"rubbish " * 512 + database.read_bytes()[4096:])
    elif how == "ledger lost":
        ledger.beside(database).unlink()


def spoil_table(site, table):
    with site.store() as store:
        page = store.value("SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with site.home.database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def restore_after(how, site, file):
    """From each of these states, every removal can be known."""
    wreck(site, how)
    (outcome,) = site.rows("restore", file, "--yes")
    assert outcome["removals_unknown_after"] is None
    return outcome
