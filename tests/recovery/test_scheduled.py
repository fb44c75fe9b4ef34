import json
import time

import pytest

from facelatch.recovery import freshness
from running import Running
from support import Site, json_lines


@pytest.fixture
def disk(site, tmp_path, monkeypatch):
    """From here on the door has no passphrase."""
    (tmp_path / "usb").mkdir()
    site.ok("backups", "schedule", tmp_path / "usb")
    monkeypatch.delenv("FACELATCH_PASSPHRASE")
    return tmp_path / "usb"


def warnings(site):
    return " ".join(json_lines(site.run("status", "--json").stdout)[0]["warnings"])


def test_the_timer_needs_no_passphrase_and_keeps_the_newest(site, disk, tmp_path):
    strangers = [disk / "facelatch-00000000-00001-2027-01-01.backup", disk / "notes.txt"]
    for path in strangers:
        path.touch()
    site.ok("config", "set", "backup.keep", 2)
    for name in ("Ana", "Ben", "Cem"):
        site.ok("people", "add", name)
        site.ok("backups", "run")
    own = sorted(set(disk.glob("*.backup")) - set(strangers))
    assert [path.name.split("-")[2] for path in own] == ["00003", "00004"]
    assert all(path.exists() for path in strangers)
    assert not any(b"five words" in path.read_bytes() for path in site.folder.rglob("*") if path.is_file())
    new = Site(tmp_path / "new")
    assert new.run("restore", own[-1], "--yes", typed="five words make it long\n").exit_code == 0
    assert new.names() == ["Ana", "Ben", "Cem"]
    new.ok("backups", "run")


def test_a_missing_disk_is_a_loud_failure(site, disk, tmp_path):
    disk.rename(tmp_path / "unplugged")
    disk.mkdir()
    result = site.run("backups", "run")
    assert (result.exit_code, "backup disk is not at" in result.stderr, list(disk.iterdir())) == (1, True, [])
    assert "backup failed" in warnings(site)
    assert site.rows("log")[-1]["event"] == "backup_failed"
    (tmp_path / "unplugged").replace(disk)
    site.ok("backups", "run")
    assert warnings(site) == ""


def test_a_damaged_database_pushes_out_no_good_backup(site, disk):
    before = set(disk.iterdir())
    site.home.database.write_bytes(b"")
    assert site.run("backups", "run").exit_code == 1
    assert (set(disk.iterdir()), "damaged" in warnings(site)) == (before, True)


def test_a_key_that_has_changed_on_the_card_makes_no_backup_that_nobody_could_open(site, disk):
    path = site.home.keys / "backup.json"
    key = json.loads(path.read_text())
    path.write_text(json.dumps(key | {"public": key["secret"]}))
    assert "missing or damaged" in site.run("backups", "run").stderr
    del key["checksum"]
    path.write_text(json.dumps(key))
    site.ok("backups", "run")


def test_status_warns_of_an_absent_or_stale_backup(site, tmp_path):
    assert "no backup has been made" in site.refusal("status")
    with Running(site):
        site.ok("backup", tmp_path / "file")
        assert "WARNING" not in site.ok("status")
        freshness.note(site.home, made_at=time.time() - 4.5 * freshness.DAY_S)
        assert "stale, 4 days old" in site.ok("status")
        assert "stop it first" in site.run("restore", tmp_path / "file", "--yes").stderr
