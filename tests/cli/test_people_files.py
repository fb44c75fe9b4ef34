"""Importing and exporting people."""

import csv
import json
import os
import stat
import zipfile
from datetime import date
from functools import partial

import pytest
from openpyxl import Workbook, load_workbook

from facelatch.home import Home
from support import Site

AWKWARD = ["=HYPERLINK(1)", "+1 Ana", "-Ben", "@Cy", "'t Hart", "'=Di", "#1 Al", 'Eve; "E", Jr', "李 小龍"]


def roster(site):
    return [{key: value for key, value in row.items() if key != "id"} for row in site.rows("people", "list")]


def test_an_hr_workbook_imports_and_a_dry_run_says_the_same_but_changes_nothing(site, tmp_path):
    book = Workbook()
    for row in (
        ["Staff"],
        ["First name", "Surname", "Badge", "Leaving date"],
        ["Ana", "Silva", 12, date(2027, 3, 4)],
        ["Ben", "Okoro", 12],
    ):
        book.active.append(row)
    book.save(tmp_path / "staff.xlsx")
    before = site.contents()
    dry = site.run("people", "import", tmp_path / "staff.xlsx", "--dry-run")
    assert site.contents() == before
    real = site.run("people", "import", tmp_path / "staff.xlsx")
    assert (
        (dry.exit_code, dry.stderr)
        == (real.exit_code, real.stderr)
        == (1, "line 4: card 12 belongs to Ana Silva; remove it there first\n")
    )
    assert [(row["name"], row["cards"], row["until"]) for row in roster(site)] == [
        ("Ana Silva", ["12"], "2027-03-05T00:00:00+01:00")
    ]


def test_a_dry_run_of_photos_stores_no_face(site, data, tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/Ana").symlink_to(data / "orl/s1")
    before = site.contents()
    assert (
        site.rows("people", "import", tmp_path / "photos", "--consent", "form", "--dry-run")[0]["added"] == 1
    )
    assert site.contents() == before


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_export_holds_no_formula_and_imports_to_the_same_roster(site, blank_homes, tmp_path, suffix):
    for name in AWKWARD:
        site.ok("people", "add", "--", name)
    site.ok(
        "people",
        "add",
        "Zoe",
        "--card",
        "12345678901234567890",
        "--group",
        "a",
        "--group",
        "b",
        "--until",
        "2027-06-30",
    )
    site.ok("card", "add", "Zoe", 7)
    site.ok("people", "suspend", "Zoe")
    site.ok("people", "add", "Zoe", "--namesake")
    file = tmp_path / f"roster{suffix}"
    site.ok("people", "export", "--output", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    if suffix == ".csv":
        assert not [
            cell
            for row in csv.reader(file.open(encoding="utf-8-sig"))
            for cell in row
            if cell.startswith(tuple("=+-@"))
        ]
    else:
        assert {cell.data_type for row in load_workbook(file).active for cell in row if cell.value} == {"s"}
    other = Site.copy_of(blank_homes("classic", None), tmp_path / "other")
    for home in (site, other, other):
        home.ok("people", "import", file)
        assert roster(home) == roster(site)
    assert len(roster(site)) == len(AWKWARD) + 2


def test_an_old_export_brings_back_neither_a_removed_nor_a_suspended_person(site, tmp_path):
    for name in ("Ana", "Ben"):
        site.ok("people", "add", name)
    site.ok("people", "export", "-o", tmp_path / "old.csv")
    site.ok("people", "remove", "Ana", "--yes")
    site.ok("people", "suspend", "Ben")
    assert "has been removed" in site.run("people", "import", tmp_path / "old.csv").stderr
    assert [(row["name"], row["suspended"]) for row in roster(site)] == [("Ben", True)]


def test_an_export_is_for_its_maker_alone_even_where_the_home_is_shared(site, tmp_path, monkeypatch, request):
    request.addfinalizer(partial(os.umask, os.umask(0o007)))
    monkeypatch.setattr(Home, "umask", 0o007)
    site.ok("people", "export", "-o", tmp_path / "roster.csv")
    assert (tmp_path / "roster.csv").stat().st_mode & 0o777 == 0o600


def test_an_export_cannot_replace_the_database(site):
    assert "own files" in site.refusal("people", "export", "-o", site.home.database)


def test_a_person_gets_everything_held_on_them_and_nothing_on_others(site, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.ok("stay", "add", 12, "../Ana", "Rui Silva", "--nights", 2)
    site.enrol("../Ana", sorted((data / "orl/s1").iterdir())[:3])
    site.ok("stay", "extend", "S1", "--nights", 1)
    (written,) = site.rows("people", "export", "../Ana")
    with zipfile.ZipFile(tmp_path / written["file"]) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    record = json.loads(files["person.json"])
    assert (record["stay"]["room"], record["consents"][0]["how"], len(record["former_rights"])) == (
        "12",
        "signed form",
        1,
    )
    assert {"person_added", "pin_set", "enrolled"} <= {row["event"] for row in record["log"]}
    assert [sum(name.startswith(kind) for name in files) for kind in ("portraits/", "templates/")] == [3, 3]
    assert not any(b"Rui" in content for content in files.values())
    assert site.rows("log")[-1]["event"] == "exported"
