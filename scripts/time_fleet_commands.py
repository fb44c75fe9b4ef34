"""Time a fleet's commands, on a hub and on its door, at 10, 1,000 and 50,000 people.

The hub's home is filled as in time_commands.py, and the door holds everybody. Both are real processes with a
nats-server on loopback, and the door's terminal runs. A revocation's time includes the door's confirmation.
"""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from time_commands import FACELATCH, fill, lines_of, options_for, timed

from facelatch.home import Home

# Each line starts with its home. They are in an order in which each can be done.
WHILE_LINKED = """
    hub fleet status
    door fleet status
    hub fleet add-door back
    hub fleet set-door back --private
    hub fleet remove-door back
    hub people add Ana --card 5 --group staff
    hub people suspend Ana
    hub fleet allow --person Ana none
    hub fleet allow --person Ana groups
    hub fleet allow --group staff front
    hub fleet access
    hub fleet access Ana
    hub fleet merge Ana "Sample 03"
    hub card remove 5
    hub people remove Ana --yes
    hub lockdown on
    hub lockdown off
    hub fleet inside
    hub fleet forgive --all
    hub log --door front
    door people add Ben --card 6
    door people suspend "Sample 04"
    door people remove "Sample 05" --yes
"""
WHILE_UNLINKED = """
    door fleet sync
    door fleet leave --yes
    hub fleet remove-door front
"""
PATIENCE_S = 120

Timing = tuple[float, float, int]


def measure(size: int, shared: Path) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, chdir(scratch):
        for home in ("hub", "door"):
            output(home, "init", "--models", str(shared / "models"))
        fill(Home.at(Path("hub")), size)
        began = time.perf_counter()
        with running("hub", "fleet", "serve", "--listen", f"127.0.0.1:{free_port()}"):
            wait_for(lambda: "serving" in Path("hub.said").read_text())
            times = {"hub fleet serve, until it serves": (time.perf_counter() - began, 0.0, 0)}
            token = json.loads(output("hub", "fleet", "add-door", "front"))["token"]
            times["door fleet join, with its first sync"] = timed(f"--home door fleet join {token}")
            (joined,) = rows("door", "fleet", "status")
            assert (joined["people"], joined["faces_waiting"]) == (size, 0), joined
            with running("door", "run", "--quiet", "--source", "none"):
                wait_for(lambda: rows("hub", "fleet", "status")[0]["clock_trusted"])
                times |= each_of(WHILE_LINKED)
            return times | each_of(WHILE_UNLINKED)


def each_of(text: str) -> dict[str, Timing]:
    return {line: timed(f"--home {line}") for line in lines_of(text)}


def output(home: str, *words: str) -> str:
    return subprocess.run(
        [*FACELATCH, "--home", home, *words], capture_output=True, text=True, check=True
    ).stdout


def rows(home: str, *words: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in output(home, *words, "--json").splitlines()]


@contextmanager
def running(home: str, *words: str) -> Iterator[None]:
    command = [*FACELATCH, "--home", home, *words]
    with Path(f"{home}.said").open("w") as said, subprocess.Popen(command, stderr=said) as process:
        try:
            yield
        finally:
            process.terminate()


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, Path("hub.said").read_text()
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def main() -> None:
    options = options_for(__doc__, with_only=False)
    columns = [measure(size, options.shared.absolute()) for size in options.sizes]
    print(f"{'seconds, then MB at the largest size':<44}", *(f"{size:>7,}" for size in options.sizes))
    for line, (_, megabytes, _) in sorted(columns[-1].items(), key=lambda item: -item[1][0]):
        seconds = (f"{column[line][0]:7.2f}" for column in columns)
        failed = any(column[line][2] for column in columns)
        print(f"{line:<44}", *seconds, f"{megabytes:6.0f}" if megabytes else "", "failed" * failed)


if __name__ == "__main__":
    main()
