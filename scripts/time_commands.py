"""Time the commands on homes of 10, 1,000 and 50,000 people, beside a running terminal.

Each person has a card, three synthetic templates and no portrait. The log has twenty rows a person.
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import reference_tables
import synthetic_log

from facelatch import arrays
from facelatch.clocks import SystemClock
from facelatch.door.events import Sample
from facelatch.home import Home
from facelatch.store import credentials, faces, people
from facelatch.store.database import Store
from facelatch_models.faces import unit
from facelatch_models.recipes import RECIPES

# In an order in which each can be done.
WHILE_RUNNING = """
    --help
    completion bash
    status
    unlock
    watch --once
    doctor
    config show
    config set door.unlock_s 6
    engine list
    engine fetch --models models
    engine tune
    people list
    people list --json
    people show "Sample 07"
    people show "Smaple 07"
    people add Ana --card 5
    people change Ana --enroller
    people rename Ana Eva
    people suspend Eva
    people resume Eva
    people export -o roster.csv
    people export -o roster.xlsx
    people import one.csv
    people import one.csv --dry-run
    card add Eva 6
    card remove 6
    pin new Eva
    pin remove Eva
    invite Eva --code
    enroll Eva photo --consent form
    identify photo
    people lookalikes
    people export Eva -o eva.zip
    people undo-updates Eva
    consent list
    people undo-enrolment Eva --yes
    consent withdraw "Sample 02" --yes
    people remove Eva --yes
    schedule set office "mon-fri 09:00-17:00"
    schedule list
    group set staff --schedule office
    group list
    holiday add 2027-12-24
    holiday remove 2027-12-24
    holiday import DE
    holiday list
    mode set face-plus --group staff
    mode list
    mode remove --group staff
    opening set office
    opening show
    opening off
    group remove staff
    schedule remove office
    stay add 12 Cy --nights 1
    stay check-in 12
    stay add-guest 12 Di
    stay extend 12 --nights 1
    stay move 12 14
    stay pin 14
    stay invite 14
    stay list
    stay check-out 14
    stay import stays.csv
    feed add pms stays.csv
    feed sync
    feed list
    feed remove pms
    hold-open off
    lockdown off
    clock trust
    log
    log --person "Sample 07"
    why "Sample 07"
    why "Sample 07" --at yesterday
    access yesterday
    report report.html
    upkeep
    replay card.jsonl
    backup door.backup
    backups check door.backup
    backups schedule disk
    backups run
    backups unpack door.backup unpacked
    mqtt topics
    osdp key new
    osdp key show
    lab list
"""
WHILE_STOPPED = """
    relock
    engine use neural
    restore door.backup --yes
"""
INPUTS = {
    "one.csv": "name,card\nBen,7",
    "stays.csv": "name,arrival,nights\nFay,2099-01-01,1",
    "card.jsonl": '{"start": "2099-01-01T09:00:00Z"}\n{"t": 0, "card": "1000"}',
}
FACELATCH = (sys.executable, "-m", "facelatch")


def fill(home: Home, size: int) -> None:
    random, maker = np.random.default_rng(0), RECIPES["neural"].template_maker
    with Store.open(home.database, SystemClock()) as store:
        store.rows("PRAGMA cache_size = -200000")
        synthetic_log.fill(store, size, 20 * size)
        logged = store.value("SELECT max(id) FROM events")
        with store.change("sample") as change:
            for number, person in enumerate(people.names(store)):
                rows = unit(random.normal(random.normal(size=128), 0.5, (3, 128)).astype(np.float32))
                faces.enrol(
                    change, person, [Sample(b"", (), maker, arrays.vector_bytes(row)) for row in rows], "none"
                )
                credentials.add_card(change, person, str(1000 + number))
            store.rows("DELETE FROM events WHERE id > ?", logged)


def timed(line: str) -> tuple[float, float, int]:
    """Seconds on the wall, megabytes at the peak, and the exit status."""
    started = time.perf_counter()
    command = subprocess.Popen(
        [*FACELATCH, *shlex.split(line)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    # Not getrusage, which would count this process's own memory from before the exec.
    peak_kb, status = 0, Path(f"/proc/{command.pid}/status")
    while command.poll() is None:
        if found := re.search(r"VmHWM:\s*([0-9]+)", status.read_text()):
            peak_kb = int(found[1])
        time.sleep(0.004)
    return time.perf_counter() - started, peak_kb * 1024 / 1e6, command.returncode


def measure(size: int, shared: Path, only: str) -> dict[str, tuple[float, float, int]]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, chdir(scratch):
        os.environ.update(FACELATCH_HOME=f"{scratch}/home", FACELATCH_PASSPHRASE="four words from a hat")
        for name, text in INPUTS.items():
            Path(name).write_text(text)
        Path("disk").mkdir()
        Path("models").symlink_to(shared / "models")
        Path("photo").symlink_to(min((shared / "data/gatech/s01").iterdir()))
        times = {"init": timed("init --models models")}
        fill(Home.at(Path("home")), size)
        with subprocess.Popen(
            [*FACELATCH, "run", "--quiet", "--source", "none"], stderr=subprocess.DEVNULL
        ) as door:
            while timed("status")[2]:
                time.sleep(0.1)
            times |= {line: timed(line) for line in lines_of(WHILE_RUNNING) if re.search(only, line)}
            door.send_signal(signal.SIGTERM)
        return times | {line: timed(line) for line in lines_of(WHILE_STOPPED) if re.search(only, line)}


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def options_for(description: str | None, *, with_only: bool = True) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 1000, 50_000])
    if with_only:
        parser.add_argument("--only", default="", help="a regular expression")
    return parser.parse_args()


def main() -> None:
    options = options_for(__doc__)
    columns = [measure(size, options.shared.absolute(), options.only) for size in options.sizes]
    print(f"{'seconds, then MB at the largest size':<44}", *(f"{size:>7,}" for size in options.sizes))
    for line, (_, megabytes, status) in sorted(columns[-1].items(), key=lambda item: -item[1][0]):
        seconds = (f"{column[line][0]:7.2f}" for column in columns)
        print(f"{line:<44}", *seconds, f"{megabytes:6.0f}", f"exit status {status}" * bool(status))
    left_out = [
        name
        for name, _ in reference_tables.commands()
        if not any(line.startswith(name) for line in columns[0])
    ]
    print("Not timed:", ", ".join(left_out))


if __name__ == "__main__":
    main()
