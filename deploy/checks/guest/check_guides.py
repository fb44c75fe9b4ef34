"""In order, from a bare machine: what the guides have an administrator type, where owners and the sandbox matter."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from machine import (
    PHOTOS,
    PYTHON,
    as_user,
    attempt,
    facelatch,
    people,
    release_with,
    run,
    seconds_until,
    status,
    unit,
)

FIRST_INSTALL = "sudo deploy/install --relay active-low --set lock.pin=4 --models ~/models --admin bob"
HUB = "facelatch-hub"


def at_a_shell(lines: str, user: str = "alice") -> tuple[str | Path, ...]:
    start = "cd ~/'my clone' 2>/dev/null || cd; export FACELATCH_PASSPHRASE='five words make it long'"
    return as_user(user, "bash", "-ec", f"{start}\n{lines}")


def typed(lines: str, user: str = "alice") -> str:
    return run(*at_a_shell(lines, user))


def refusal(lines: str) -> str:
    done = attempt(*at_a_shell(lines))
    assert done.returncode, done.stdout
    return done.stderr


@contextmanager
def in_another_shell(command: str) -> Iterator[None]:
    with subprocess.Popen(at_a_shell(f"exec {command}")) as process:
        try:
            yield
        finally:
            process.terminate()


def grants() -> list[tuple[str | None, str | None]]:
    rows = map(json.loads, facelatch("log", "--all", "--event", "granted", "--json").splitlines())
    return [(row["person"], row["actor"]) for row in rows]


def assert_it_opens(knock: Callable[[], object], person: str | None = None, actor: str | None = None) -> None:
    """It knocks again and again, since a link ignores whatever comes in its first moments."""
    earlier = len(grants())
    seconds_until(lambda: (knock(), grants()[earlier:])[1], within_s=60, every_s=1)
    assert grants()[-1] == (person, actor)


def failed_checks() -> set[str]:
    rows = map(json.loads, attempt(*as_user("alice", "facelatch", "doctor", "--json")).stdout.splitlines())
    return {row["check"] for row in rows if row["level"] == "fail"}


def test_doctor_passes_a_new_door_and_sees_config_txt_fall_behind() -> None:
    typed(f"{FIRST_INSTALL} --set camera.source={PHOTOS}/04.jpg --set clock.trust=always")
    assert failed_checks() == set()
    facelatch("config", "set", "lock.pin", "7")
    assert failed_checks() == {"boot state"}
    facelatch("config", "set", "lock.pin", "4")


def test_an_installed_door_joins_a_hub_takes_a_removal_and_leaves() -> None:
    hub = "facelatch --home ~/hub"
    typed(f"""
        {hub} init --models ~/models
        {hub} enroll Ana {PHOTOS}/0[123].jpg --consent 'research data'
        {hub} people add Quirinella --card 77
    """)
    with in_another_shell(f"{hub} fleet serve --listen 127.0.0.1:4243"):
        seconds_until(lambda: "4243" in typed(f"{hub} config show fleet.listen"))
        token = json.loads(typed(f"{hub} fleet add-door front"))["token"]
        facelatch("fleet", "join", token)
        seconds_until(lambda: '"Ana"' in attempt("facelatch", "identify", "--json", PHOTOS / "04.jpg").stdout)
        seconds_until(lambda: json.loads(typed(f"{hub} fleet status --json"))["health"] == "ok")
        assert "Confirmed by 1 door" in typed(f"{hub} people remove Quirinella --yes 2>&1")
        assert people() == {"Ana"}
        facelatch("fleet", "leave", "--yes", user="bob")
    assert people() == set()
    seconds_until(lambda: not status()["faults"])


def test_the_service_reaches_a_broker_with_a_certificate_that_an_administrator_installed() -> None:
    typed("""
        cd
        openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \\
            -keyout key.pem -out ca.pem
        cat ca.pem key.pem > door.pem
        sudo install -o mosquitto -m 600 door.pem /etc/mosquitto/
        install -m 640 ca.pem door.pem /etc/facelatch/
    """)
    files = "".join(f"{kind}file /etc/mosquitto/door.pem\n" for kind in ("ca", "cert", "key"))
    Path("/etc/mosquitto/conf.d/door.conf").write_text(
        f"allow_anonymous true\nlistener 1883 127.0.0.1\nlistener 8883 127.0.0.1\nrequire_certificate true\n{files}"
    )
    typed("""
        sudo systemctl restart mosquitto
        facelatch config set mqtt.ca_file ca.pem
        facelatch config set mqtt.cert_file door.pem
        facelatch config set mqtt.door_id front
        facelatch config set mqtt.url mqtts://localhost
        facelatch config set mqtt.allow_unlock true
        facelatch mqtt check
    """)
    assert_it_opens(
        lambda: run("mosquitto_pub", "-t", "facelatch/front/lock/set", "-m", "UNLOCK"), actor="mqtt"
    )


@pytest.fixture(scope="module")
def show_card() -> Iterator[Callable[[], None]]:
    """A reader on /dev/osdp."""
    pipe = subprocess.PIPE
    with subprocess.Popen([PYTHON, "osdp_reader.py"], stdin=pipe, stdout=pipe, text=True) as reader:
        Path("/dev/osdp").symlink_to(reader.stdout.readline().strip())
        yield lambda: print(file=reader.stdin, flush=True)


def test_the_service_uses_the_osdp_key_that_an_administrator_paired(show_card: Callable[[], None]) -> None:
    typed("""
        facelatch config set osdp.port /dev/osdp
        facelatch config set osdp.role panel
        facelatch osdp pair
        facelatch people add Mia --card 12:3456
    """)
    assert_it_opens(show_card, person="Mia")


def test_the_service_reads_a_feed() -> None:
    bookings = Path("/srv/bookings.csv")
    bookings.write_text("room,name,arrival,nights\n3,Ben,2099-08-10,2\n")
    assert "cannot see /home" in refusal("facelatch feed add front-office bookings.csv")
    facelatch("feed", "add", "front-office", bookings, "--every", "1m")
    bookings.write_text(bookings.read_text() + "7,Cy,2099-08-11,4\n")
    seconds_until(lambda: "Cy" in people(), every_s=2)


def at_the_desk(expected: str, *keys: str) -> None:
    """Waits for those words on the receptionist's screen, then types."""
    seconds_until(lambda: expected in typed("tmux capture-pane -p"), within_s=60)
    typed(f"tmux send-keys {' '.join(keys)}")


def test_a_receptionist_works_the_desk_over_ssh() -> None:
    typed("""
        facelatch stay add 12 'Rui Silva' --nights 2
        ssh-keygen -q -t ed25519 -N '' -f ~/maria
        sudo deploy/add-receptionist maria ~/maria.pub
        tmux new-session -d -x 110 -y 30 ssh -i ~/maria -o StrictHostKeyChecking=no maria@localhost
    """)
    at_the_desk("Rui Silva", "u")
    at_the_desk("Open the door once?", "Enter")
    seconds_until(lambda: grants()[-1] == (None, "maria"))
    at_the_desk("Rui Silva", "o")
    at_the_desk("Type yes", "yes", "Enter")
    at_the_desk("Checked out", "Enter")
    assert "by maria" in facelatch("log", "--event", "checked_out")


def test_an_open_desk_holds_up_an_upgrade_until_its_login_is_ended() -> None:
    door = unit("MainPID")
    assert "of maria; close" in refusal("sudo deploy/install")
    assert unit("MainPID") == door
    typed("sudo loginctl terminate-user maria")
    seconds_until(lambda: not attempt("userdel", "--remove", "maria").returncode, within_s=30)
    assert "Permission denied" in refusal("ssh -i ~/maria -o BatchMode=yes maria@localhost")


def people_at_the_back_door() -> set[str]:
    rows = typed("facelatch --home ~/back fleet sync >&2; facelatch --home ~/back people list --json")
    return {json.loads(row)["name"] for row in rows.splitlines()}


def test_the_hubs_unit_takes_over_from_an_administrator_and_outlives_a_kill() -> None:
    with in_another_shell("facelatch fleet serve --listen 127.0.0.1:4242"):
        seconds_until(lambda: "127.0.0.1" in facelatch("config", "show", "fleet.listen"))
        token = json.loads(facelatch("fleet", "add-door", "back"))["token"]
    typed(f"""
        sudo systemctl enable --now {HUB}
        facelatch --home ~/back init --engine classic
        facelatch --home ~/back fleet join {token}
        sudo systemctl kill --kill-whom=main --signal=SIGKILL {HUB}
        facelatch people add Leaver
    """)
    seconds_until(lambda: (unit("NRestarts", HUB), unit("SubState", HUB)) == ("1", "running"))
    assert {"Mia", "Leaver"} <= people_at_the_back_door()


def test_an_upgrade_brings_the_hub_and_the_links_back() -> None:
    hub = unit("MainPID", HUB)
    with release_with("app/facelatch/__init__.py", "# A later release.\n"):
        typed("sudo deploy/install")
    assert (unit("MainPID", HUB) not in (hub, "0"), status()["faults"]) == (True, {})
    facelatch("people", "add", "Joiner")
    assert "Joiner" in people_at_the_back_door()


def test_the_timers_backup_gives_a_new_card_the_hub_and_its_links(show_card: Callable[[], None]) -> None:
    typed("""
        sudo mount --mkdir --types tmpfs --options mode=755 stick /mnt/stick
        sudo install -d -g facelatch -m 2770 /mnt/stick
        facelatch backups schedule /mnt/stick
    """)
    sooner = Path("/run/systemd/system/facelatch-backup.timer.d/sooner.conf")
    sooner.parent.mkdir()
    sooner.write_text("[Timer]\nOnActiveSec=1s\nAccuracySec=1s\n")
    typed("sudo systemctl daemon-reload; sudo systemctl restart facelatch-backup.timer")
    seconds_until(lambda: list(Path("/mnt/stick").glob("*-00002-*.backup")))
    sooner.unlink()
    everyone = people()
    typed("""
        facelatch people remove Leaver --yes
        cp /var/lib/facelatch/facelatch.ledger ~/old.ledger
        sudo deploy/uninstall --purge
        sudo systemctl stop mosquitto
    """)
    # On another card the user and the group have other numbers.
    run("useradd", "--system", "--user-group", "another")

    typed(FIRST_INSTALL)
    typed(f"""
        sudo systemctl stop facelatch
        sudo chgrp -R facelatch /mnt/stick
        facelatch restore /mnt/stick/*-00002-*.backup --ledger ~/old.ledger --yes
        sudo deploy/install
        sudo systemctl enable --now {HUB} mosquitto
        sudo systemctl start facelatch-backup
    """)
    assert people() == people_at_the_back_door() == everyone - {"Leaver"}
    assert_it_opens(show_card, person="Mia")
    seconds_until(lambda: not status()["faults"] and status()["faces_work"])
    assert (failed_checks(), len(list(Path("/mnt/stick").glob("*.backup")))) == (set(), 3)
