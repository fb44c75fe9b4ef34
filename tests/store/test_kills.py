"""Two hundred kills at random moments of enrolling, removing and logging."""

import os
import random
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from facelatch.clocks import SystemClock
from facelatch.door.actions import Record
from facelatch.door.events import Captured, Sample
from facelatch.store import credentials, faces, invitations, log, people, templates
from facelatch.store.database import Store

KILLS = 200
SAMPLES = [Sample(bytes(12_000), (0.0,) * 14, "test/1", bytes(512))] * 5


def work_until_killed(database, round_number):
    """Prints each job before it starts, and again once the store has acknowledged it."""

    def say(*words):
        os.write(1, f"{' '.join(words)}\n".encode())

    with Store.open(database, SystemClock()) as store:
        for number in count():
            name = f"{round_number}-{number}"
            say("begun", "enrol", name)
            if number % 2:
                with store.change("test") as change:
                    invitations.invite(change, None, people.Details(name))
                invitations.redeem(store, Captured(invitations.armed(store), SAMPLES))
            else:
                with store.change("test") as change:
                    person = people.add(change, people.Details(name))
                    credentials.add_card(change, person, str(round_number * 10**6 + number + 1))
                    faces.enrol(change, person, SAMPLES, "form")
            say("done", "enrol", name)
            say("begun", "log", name)
            log.append(store, [(0.0, Record("exit", reason=name))])
            say("done", "log", name)
            if number % 3 != 1:
                say("begun", "remove", name)
                with store.change("test") as change:
                    people.remove(change, people.require(store, name))
                store.flush_erasures()
                say("done", "remove", name)


def kill_repeatedly(database):
    delays = random.Random(0)
    for round_number in range(KILLS):
        if (child := os.fork()) == 0:
            try:
                work_until_killed(database, round_number)
            finally:
                os._exit(1)
        time.sleep(delays.uniform(0.005, 0.08))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL, "it ended by itself"


def test_nothing_acknowledged_is_lost_and_nobody_is_half_enrolled(site):
    # From a process of its own, which has no threads and so can fork.
    run = subprocess.run(
        [sys.executable, __file__, site.home.database], capture_output=True, text=True, check=True
    )
    said = [tuple(line.split()) for line in run.stdout.splitlines()]

    def names(stage, job):
        return {name for said_stage, said_job, name in said if (said_stage, said_job) == (stage, job)}

    assert all(names("begun", job) - names("done", job) for job in ("enrol", "log", "remove")), (
        "a job was never cut"
    )
    with site.store() as store:
        store.check_integrity()
        roster, entries = people.everyone(store), list(log.after(store, 0))
        present = {person.name for person in roster}
        assert names("done", "enrol") - names("begun", "remove") <= present
        assert not names("done", "remove") & present
        assert names("done", "log") <= {entry.reason for entry in entries}
        assert {(p.faces, len(templates.templates_of(store, "test/1", p.id))) for p in roster} == {(5, 5)}
        assert present == {entry.person for entry in entries if entry.event == "enrolled"} - {None}
        assert store.value("SELECT count(*) FROM samples") == 5 * len(roster)


if __name__ == "__main__":
    kill_repeatedly(Path(sys.argv[1]))
