"""Whatever happens, in whatever order: no unlock without a cause, every unlock ends, and fire always wins."""

import math
from copy import deepcopy
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from facelatch.door import actions, events
from facelatch.door.rights import MODES, Group, Holder, Opening, Site
from facelatch.door.schedule import Schedule
from facelatch.door.step import step
from pure_door import ANA, MONDAY_NINE, Bench

ENTITLED = [ANA, Holder("slow", extra_time=True), Holder("enroller", enroller=True)]
BARRED = [
    None,
    Holder("suspended", suspended=True),
    Holder("expired", valid_until=MONDAY_NINE - timedelta(days=30)),
    Holder("early", valid_from=MONDAY_NINE + timedelta(days=30)),
    Holder("weekender", groups=(Group("weekend", Schedule.parse("sat 10:00-11:00")),)),
]
holders = st.sampled_from(ENTITLED + BARRED)
LONGEST_UNLOCK_S = 20


class AnyDoor(RuleBasedStateMachine):
    """The model knows only what could justify an open lock, and until when."""

    @initialize(
        mode=st.sampled_from(MODES),
        relock=st.booleans(),
        active=st.frozensets(st.sampled_from(events.INPUTS)),
    )
    def start(self, mode, relock, active):
        self.bench = Bench(mode=mode, relock_on_close=relock)
        self.wires = {name: (name in active, -math.inf) for name in events.INPUTS}
        self.justified_until, self.someone_came_in, self.site = -math.inf, False, Site()
        self.bench.send(events.Started(active))
        self.bench.arrive()

    def justify(self, *, entry=True):
        if not (entry and self.site.lockdown):
            self.justified_until = self.bench.t + LONGEST_UNLOCK_S
            self.someone_came_in |= entry

    @rule(seconds=st.sampled_from([0.001, 0.02, 0.04, 0.3, 1, 4.9, 5.1, 21, 400]))
    def time_passes(self, seconds):
        self.bench.wait(seconds)

    @rule(name=st.sampled_from(events.INPUTS), active=st.booleans())
    def wire_changes(self, name, active):
        if self.wires[name][0] != active:
            self.wires[name] = active, self.bench.t
            if name == "exit_button" and active:
                self.justify(entry=False)
            if name == "fire" and not active:
                self.justified_until = max(self.justified_until, self.bench.t + 0.1)
        self.bench.send(events.Edge(name, active))

    @rule()
    def exit_opens_within_a_tenth_of_a_second(self):
        for active in (False, True):
            self.wire_changes("exit_button", active)
            self.bench.wait(0.05)
        assert self.bench.door.unlocked

    @rule(holder=holders, how=st.sampled_from(["card", "pin"]))
    def credential(self, holder, how):
        if holder in ENTITLED:
            self.justify()
        getattr(self.bench, how)(holder)

    @rule(
        holder=holders,
        chance=st.sampled_from([1e-12, 1e-12, 9e-4, 0.002, math.nan]),
        age=st.sampled_from([0, 0, 0.51, -1]),
        liveness=st.sampled_from(["live", "live", "doubt", "spoof"]),
        clear=st.booleans(),
        last=st.booleans(),
    )
    def face(self, holder, chance, age, liveness, clear, last):
        if holder in ENTITLED and chance <= 1e-3 and age == 0 and clear and liveness != "spoof":
            self.justify()
        self.bench.see(
            holder, chance=chance, seen_at=self.bench.t - age, liveness=liveness, clear=clear, last=last
        )

    @rule(how=st.sampled_from(["arrive", "leave"]))
    def visitor_moves(self, how):
        getattr(self.bench, how)()

    @rule()
    def remote_unlock(self):
        self.justify()
        self.bench.send(events.RemoteUnlock("admin"))

    @rule(lockdown=st.booleans(), hold_s=st.sampled_from([0, 0, 10]), opening=st.booleans())
    def orders_change(self, lockdown, hold_s, opening):
        until = self.bench.now.wall + timedelta(seconds=hold_s) if hold_s else None
        self.site = Site(lockdown, until, Opening(Schedule.parse("mon 09:00-09:05")) if opening else None)
        self.someone_came_in &= opening
        self.bench.send(events.SiteChanged(self.site))

    @rule(trusted=st.booleans(), step_s=st.sampled_from([0, 3600]))
    def clock_changes(self, trusted, step_s):
        self.bench.trusted = trusted
        self.bench.wall_offset += timedelta(seconds=step_s)
        self.bench.send(events.Tick())

    @rule(data=st.data())
    def harmless_event(self, data):
        pressed_at = self.bench.door.press.at if self.bench.door.press else 0
        harmless = [
            events.InvitationChecked(pressed_at, "invitation"),
            events.InvitationChecked(pressed_at, None),
            events.Captured("invitation", ()),
            events.CaptureFailed("invitation", "dark"),
            events.Enrolled("ana"),
            events.ButtonArmed(),
            events.PictureWaved(),
            events.Health("store", "locked"),
            events.Unanswered(),
            events.KeyPressed("#"),
        ]
        event, before = data.draw(st.sampled_from(harmless)), deepcopy(self.bench.door)
        step(self.bench.door, event, self.bench.now, self.bench.rules)
        assert self.bench.door == before
        self.bench.send(event)

    @invariant()
    def the_lock_is_open_only_for_a_cause_that_still_holds(self):
        bench, site = self.bench, self.site
        wall = bench.now.wall - timedelta(seconds=0.03)
        held_open = site.hold_open_until and wall <= site.hold_open_until
        in_hours = site.opening and self.someone_came_in and wall <= MONDAY_NINE + timedelta(minutes=5)
        ordered = bench.trusted and not site.lockdown and (held_open or in_hours)
        assert not bench.door.unlocked or self.wires["fire"][0] or ordered or bench.t <= self.justified_until

    @invariant()
    def fire_always_wins(self):
        burning, since = self.wires["fire"]
        assert self.bench.door.unlocked or not (burning and self.bench.t - since > 0.035)

    @invariant()
    def nobody_barred_is_granted(self):
        granted = {record.person for record in self.bench.of(actions.Record) if record.event == "granted"}
        assert granted <= {None, *(holder.id for holder in ENTITLED)}

    def teardown(self):
        if hasattr(self, "bench"):
            self.wire_changes("fire", False)
            self.bench.wait(400)
            assert not self.bench.door.unlocked


TestAnyDoor = AnyDoor.TestCase
TestAnyDoor.settings = settings(max_examples=400, stateful_step_count=40)
