"""A restore on a fleet's door tells the door's own rules from its hub's."""

import pytest


@pytest.mark.parametrize("lost", ["facelatch.db", "facelatch.ledger"])
def test_its_own_mode_outlasts_a_restore_and_one_that_the_hub_has_dropped_does_not(
    fleet, tmp_path, monkeypatch, lost
):
    monkeypatch.setenv("FACELATCH_PASSPHRASE", "five words make it long")
    hub = fleet.hub
    for group in ("own", "hubs"):
        hub.ok("group", "set", group, "--any-hour")
    door = fleet.door("front")
    door.ok("fleet", "sync")
    door.ok("backup", tmp_path / "file")
    hub.ok("mode", "set", "press-then-face", "--group", "hubs")
    door.ok("fleet", "sync")
    door.ok("mode", "set", "face-plus", "--group", "own")
    hub.ok("mode", "remove", "--group", "hubs")
    (door.folder / lost).unlink()
    door.ok("restore", tmp_path / "file", "--yes")
    door.ok("fleet", "sync")
    assert [(row["mode"], row["group"]) for row in door.rows("mode", "list") if row["group"]] == [
        ("face-plus", "own")
    ]
