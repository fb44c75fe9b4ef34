import pytest
from installer.arguments import wants_purge, wishes_from


def test_the_relay_sets_polarity_and_real_pins() -> None:
    wishes = wishes_from(
        ["--relay", "active-low", "--set", "lock.pin=4", "--set", "camera.source=rtsp://cam/1?a=b"],
        first_install=True,
    )
    assert wishes.settings == {
        "camera.source": "rtsp://cam/1?a=b",
        "lock.active_high": "false",
        "lock.pin": "4",
        "pins.driver": "lgpio",
    }


def test_an_upgrade_changes_no_setting_unasked() -> None:
    assert wishes_from([], first_install=False).settings == {}


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("", "needs --relay"),
        ("--relay active-low", "add --set lock.pin=4"),
        ("--relay none --set pins.driver=lgpio", "leave out one"),
        ("--relay active-high --set lock.active_high=false", "leave out one"),
        ("--relay none --set lock.pin", "KEY=VALUE"),
        ("--relay none --models absent", "not a folder"),
        ("--relay none --admin no-such-user", "no user"),
    ],
)
def test_wrong_usage_is_explained(words: str, why: str, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit, match="2"):
        wishes_from(words.split(), first_install=True)
    assert why in capsys.readouterr().err


def test_only_the_whole_word_purges() -> None:
    assert (wants_purge([]), wants_purge(["--purge"])) == (False, True)
    with pytest.raises(SystemExit):
        wants_purge(["--p"])
