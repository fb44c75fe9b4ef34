"""A real terminal and store on a virtual clock. Each try at the door is checked against `should`.

Faces arrive as the vision worker's messages, so recognition itself is not under test here.
"""

import json
import random
import sqlite3
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count

from click.testing import CliRunner

from facelatch.cli import root
from facelatch.cli.session import Session
from facelatch.clocks import VirtualClock
from facelatch.door import events
from facelatch.home import Home
from facelatch.store import faces
from facelatch.store.database import Store
from facelatch.terminal import messages
from facelatch.terminal.clerk import Clerk
from facelatch.terminal.replay import Replay
from soak.should import ZONE, Building

PORTRAIT_BYTES, TEMPLATE_BYTES = 12_000, 512
# Fewer than would slow the keypad, which would turn members away as well.
BETWEEN_WRONG_PINS_S = 1300


class Entrance:
    def __init__(self, folder, start, seed):
        self.home, self.clock, self.chance = Home.at(folder), VirtualClock(start), random.Random(seed)
        self.should, self.counts, self.mistakes = Building(), Counter(), []
        self._origin, self._visits, self._wrong_pin_at = start, count(1), 0
        self._door, self._unlocked, self._openings = None, False, 0
        self.run("init", "--engine", "classic", "--timezone", ZONE.key)
        self.run("clock", "trust")
        self.power_on()

    @property
    def now(self):
        """The true time, whatever the door's clock says."""
        return self._origin + self.clock.elapsed

    def power_on(self):
        self._store, self._clerk = Store.open(self.home.database, self.clock), Clerk(self.home, self.clock)
        self._door = Replay(self.home, self.clock, self._store, self._clerk, self._see)
        # There is no camera to give orders to.
        self._door.order_vision = lambda order: None

    def power_off(self):
        self._clerk.close()
        self._store.close()
        self._door = None

    def wait_until(self, unix):
        if self._door is None:
            self.clock.elapsed = max(unix - self._origin, self.clock.elapsed)
            return
        self._door.advance(unix - self._origin)
        self._send(events.Tick())

    def run(self, *words):
        session = Session(self.home.state_dir, self.clock, self._door and self._door.ask)
        passphrase = {"FACELATCH_PASSPHRASE": "four words from a hat"}
        done = CliRunner().invoke(
            root, list(map(str, words)), obj=session, env=passphrase, catch_exceptions=False
        )
        assert done.exit_code == 0, (words, done.output)
        self.counts["commands"] += 1
        return done.stdout

    def rows(self, *words):
        return [json.loads(line) for line in self.run(*words, "--json").splitlines()]

    def enrol(self, person):
        with self._store.change("soak") as change:
            faces.enrol(change, person.id, [self._sample() for _ in range(5)], "held the button")
        person.face = True

    def try_door(self, person):
        ways = [way for way in ("card", "pin", "face") if getattr(person, way)]
        expected = self.should.admits(person, self.now)
        if not expected and "pin" in ways and self.now - self._wrong_pin_at < BETWEEN_WRONG_PINS_S:
            ways.remove("pin")
        if not ways:
            return
        way = self.chance.choice(ways)
        with self.expecting(expected, f"{way} of {person}"):
            if way == "card":
                self._send(events.CardRead(person.card))
            elif way == "face":
                self._show_face(person.id, 1e-12, learn=expected)
            else:
                self._wrong_pin_at = self._wrong_pin_at if expected else self.now
                self._send(*map(events.KeyPressed, f"{person.pin}#"))

    def try_as_stranger(self, nearest, lost_cards):
        with self.expecting(False, "stranger"):
            if lost_cards and self.chance.random() < 0.5:
                self._send(events.CardRead(self.chance.choice(lost_cards)))
            else:
                self._show_face(nearest.id, 0.2, learn=False)

    def leave(self, by="exit_button"):
        with self.expecting(True, by):
            for active in (True, False):
                self._send(events.Edge(by, active))
                self.wait_until(self.now + 0.2)

    @contextmanager
    def expecting(self, opens, what):
        """One opening or none, and locked again afterwards."""
        before, at = self._openings, self.now
        yield
        self.wait_until(self.now + 10)
        self.counts["admitted" if opens else "refused"] += 1
        if self._openings - before != opens or self._unlocked:
            self.mistakes.append(
                f"at {at:.0f}, {what}: expected {'an' if opens else 'no'} opening; {self.should}"
            )

    @contextmanager
    def clock_off_by(self, seconds):
        self._send(events.Tick())
        self.clock.origin += seconds
        yield
        self.clock.origin = self._origin
        self.run("clock", "trust")

    @contextmanager
    def store_gone(self):
        aside = self.home.database.with_suffix(".aside")
        self.home.database.rename(aside)
        self.should.store_is_gone = True
        yield
        aside.rename(self.home.database)
        self.should.store_is_gone = False

    @contextmanager
    def store_locked(self):
        with closing(sqlite3.connect(self.home.database)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield

    def _show_face(self, person, chance, learn):
        visit, steady = next(self._visits), self.clock.steady()
        sighting = events.Sighting(visit, steady, steady, person, chance, True, "live", last=True)
        self._send(events.Arrived(visit), sighting, events.Left(visit, steady))
        if learn:
            self._send(messages.LookLearnt(person, self._sample(), 0.9))

    def _sample(self):
        return events.Sample(
            self.chance.randbytes(PORTRAIT_BYTES), (), "soak", self.chance.randbytes(TEMPLATE_BYTES)
        )

    def _send(self, *sent):
        self._door._deliver(*sent)

    def _see(self, row):
        if row.get("output") == "unlock":
            self._unlocked = row["active"]
            self._openings += row["active"]
        if row.get("event") == "granted":
            self.counts["grants logged"] += 1
