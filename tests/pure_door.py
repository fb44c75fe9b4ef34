"""The door's state machine on a bench: events in, and a record of all that it did."""

from datetime import UTC, datetime, timedelta

from facelatch.door import actions, events
from facelatch.door.rights import Holder, Now
from facelatch.door.state import Door, Rules
from facelatch.door.step import next_deadline, step

MONDAY_NINE = datetime(2027, 3, 1, 9, tzinfo=UTC)
ANA = Holder("ana", has_pin=True)
BEN = Holder("ben", has_pin=True)
SURE = 1e-12


class Bench:
    def __init__(self, **rules):
        self.door, self.rules = Door(), Rules(**rules)
        self.t, self.wall_offset, self.trusted = 0.0, timedelta(), True
        self.actions, self.lock_changes, self.visit = [], [], 0

    @property
    def now(self):
        return Now(self.t, MONDAY_NINE + self.wall_offset + timedelta(seconds=self.t), self.trusted)

    @property
    def log(self):
        return [(a.event, a.person, a.reason) for a in self.of(actions.Record)]

    @property
    def events(self):
        return [event for event, _, _ in self.log]

    @property
    def signals(self):
        return [action.signal for action in self.of(actions.Show)]

    def of(self, kind):
        return [action for action in self.actions if isinstance(action, kind)]

    def send(self, event):
        before = self.door.unlocked
        self.door, todo = step(self.door, event, self.now, self.rules)
        self.actions += todo
        if self.door.unlocked != before:
            self.lock_changes.append((round(self.t, 1), self.door.unlocked))
        return todo

    def wait(self, seconds):
        """Ticks come only when the door asks for them, as in the real loop."""
        until = self.t + seconds
        while (deadline := next_deadline(self.door, self.now)) is not None and deadline <= until:
            self.t = max(deadline, self.t)
            self.send(events.Tick())
        self.t = until

    def set(self, name, active):
        self.send(events.Edge(name, active))
        self.wait(0.04)

    def tap(self, name):
        self.set(name, True)
        self.set(name, False)

    def card(self, holder):
        self.send(events.CardChecked(self.t, holder))

    def pin(self, holder, duress=False):
        """True if the keypad took it."""
        todo = [action for key in "123456#" for action in self.send(events.KeyPressed(key))]
        taken = actions.CheckPin("123456") in todo
        if taken:
            self.send(events.PinChecked(self.t, holder, duress))
        return taken

    def arrive(self):
        self.visit += 1
        self.since = self.t
        self.send(events.Arrived(self.visit))

    def see(self, holder, **evidence):
        sure = {"seen_at": self.t, "chance": SURE if holder else 0.5, "clear": True, "liveness": "live"}
        fields = {"visit": self.visit, "since": self.since, "person": holder and holder.id} | sure | evidence
        self.send(events.Seen(events.Sighting(**fields), holder))

    def leave(self):
        self.send(events.Left(self.visit, self.t))

    def face(self, holder, **evidence):
        """A whole visit, and a pause after it."""
        self.arrive()
        self.see(holder, **evidence)
        self.leave()
        self.wait(2)
