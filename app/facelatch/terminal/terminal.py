"""The door process's heart: it steps the rules, and hands every slow job to somebody else."""

import math
from collections.abc import Iterable
from typing import assert_never

from facelatch.clocks import Clock
from facelatch.config import Config
from facelatch.door import actions, events, step
from facelatch.door.rights import Now
from facelatch.door.state import Door
from facelatch.errors import Problem
from facelatch.terminal import messages, requests, summaries
from facelatch.terminal.indicator import Indicator
from facelatch.terminal.messages import Answered, Message
from facelatch.terminal.repeats import Repeats
from facelatch.terminal.requests import Reply
from facelatch.terminal.surroundings import Surroundings
from facelatch.terminal.timekeeper import Timekeeper

UPKEEP_EVERY_S = 2.0
# A remote unlock, or a card or key from a bus, that is any older does nothing.
ACT_WITHIN_S = 2.0
# A remote unlock is acknowledged once it is in the log, or after this long with a note that it is not.
LOGGED_WITHIN_S = 0.5
NOT_LOGGED = "the log cannot be written just now; the door keeps this event until it can"
TOO_LATE = "the request reached the door too late; nothing was opened"
IN_LOCKDOWN = "the door is in lockdown; lift it with `facelatch lockdown off`"
STORE_UNREAD = "the store cannot be read, so the door may be in lockdown; see `facelatch status`"
# About as long as a new worker takes to start. A face still there by then has not left and come back.
VISION_GAP_S = 2.0


class Terminal:
    def __init__(self, config: Config, clock: Clock, world: Surroundings, *, clock_is_set: bool) -> None:
        self.config, self._rules = config, config.rules
        self._clock, self._world = clock, world
        self.door = Door()
        self._indicator, self._repeats = Indicator(), Repeats()
        self._outputs: dict[str, bool] = {}
        self._unlogged: dict[int, float] = {}
        self._vision: messages.Alive | None = None
        # The present worker's. A clerk may still be holding what an earlier one said.
        self._visits: set[int] = set()
        # The store's, as last read. Until there is one, nobody knows whether the door is in lockdown.
        self._revision: int | None = None
        self._early_unlocks: list[Message] = []
        self._time = Timekeeper(clock, is_set=clock_is_set)
        self._upkeep_at = clock.steady()

    def handle(self, message: Message) -> None:
        world = self._world
        match message:
            case events.Arrived(visit):
                self._visits.add(visit)
                world.delegate(message)
            case events.Sighting() | events.Left():
                world.delegate(message)
            case messages.Done(event):
                self._take_from_clerk(event)
            case (
                messages.Asked(request=requests.Unlock()) | messages.Relayed(event=events.RemoteUnlock())
            ) if self._is_starting:
                self._early_unlocks.append(message)
            case events.RemoteUnlock(actor):
                self._unlock(actor)
            case events.CardRead(number):
                world.delegate(messages.CheckCard(number, self._clock.steady()))
            case messages.Relayed():
                self._take_relayed(message)
            case messages.SceneLearnt() | messages.LookLearnt() | messages.ArmInvitation():
                world.delegate(message)
            case messages.Alive():
                self._vision = message
                self._step(events.Health("vision", None))
            case messages.VisionLost():
                self._vision, self._visits = None, set()
                if visitor := self.door.visitor:
                    self._step(events.Left(visitor.visit, self._clock.steady() + VISION_GAP_S))
            case messages.NeedsTraining():
                world.train()
            case messages.FeedsDue():
                world.fetch_feeds()
            case messages.Standing():
                self._take_standing(message)
            case messages.ClockChecked(synchronised):
                self._time.take_check(synchronised)
            case messages.Asked():
                self._serve(message)
            case messages.Answered(ticket):
                unwritten = self._unlogged.pop(ticket, None) is not None and "log" in dict(self.door.faults)
                world.answer(Answered(ticket, Reply(note=NOT_LOGGED)) if unwritten else message)
            case _:
                self._step(message)
        self._keep_up()

    @property
    def condition(self) -> messages.Condition:
        return summaries.condition(self.door, self._clock.steady())

    def next_deadline(self) -> float:
        """When the door's rules next need a `Tick`."""
        deadline = step.next_deadline(self.door, self._time.now())
        return math.inf if deadline is None else deadline

    def next_wake(self) -> float:
        """Sooner than that, a live terminal has lights to blink, commands to answer and rounds to make."""
        blink_at = self._indicator.levels(self._clock.steady())[1] or math.inf
        return min(self.next_deadline(), blink_at, self._upkeep_at, *self._unlogged.values())

    def stop(self) -> None:
        """Lock, unless there is a fire, and have the last rows written."""
        self._set_outputs(dict.fromkeys(self._outputs, False) | {"unlock": "fire" in self.door.active})
        self._write_log(self._repeats.summaries(math.inf), final=True)

    @property
    def _is_starting(self) -> bool:
        return self._revision is None and "store" not in dict(self.door.faults)

    def _take_from_clerk(self, event: events.Event) -> None:
        match event:
            case events.Arrived(visit) | events.Seen(events.Sighting(visit)) if visit not in self._visits:
                return
            case events.Left(visit):
                self._visits.discard(visit)
        self._step(event)

    def _step(self, event: events.Event) -> None:
        now = self._time.now()
        self.door, todo = step.step(self.door, event, now, self._rules)
        # The lock first: everything else can be late.
        self._set_outputs({"unlock": self.door.unlocked, "alarm": self.door.alarm})
        for action in todo:
            self._carry_out(action, now)
        self._indicator.stand(self.door.standing_signal, now.steady)
        self._set_outputs(self._indicator.levels(now.steady)[0])

    def _set_outputs(self, levels: dict[str, bool]) -> None:
        for name, active in levels.items():
            if self._outputs.get(name) != active:
                self._outputs[name] = active
                self._world.set_output(name, active)

    def _carry_out(self, action: actions.Action, now: Now) -> None:
        world = self._world
        match action:
            case actions.Record():
                if self._repeats.admits(action, now.steady):
                    self._write_log([action])
                world.notice(action)
            case actions.Show(signal):
                self._indicator.play(signal, now.steady)
                world.notice(signal)
            case actions.CheckPin(digits):
                world.delegate(messages.CheckTypedPin(digits, now.steady, now.wall.timestamp(), now.trusted))
            case actions.HandOver():
                world.hand_over(action)
            case actions.InviteNext(enroller):
                world.delegate(messages.Invite(enroller, self.config.door.default_group))
            case actions.CheckInvitation() | actions.Enrol() | actions.SaveFailures():
                world.delegate(action)
            case (
                actions.StartCapture() | actions.CancelCapture() | actions.StopLooking() | actions.LookAgain()
            ):
                world.order_vision(action)
            case _:
                assert_never(action)

    def _write_log(
        self, records: Iterable[actions.Record], *, final: bool = False, then: Answered | None = None
    ) -> None:
        rows = tuple((self._clock.unix(), record) for record in records)
        ruling = -1 if self._time.ruling is None else self._time.ruling
        self._world.delegate(messages.WriteLog(rows, self._time.trusted_until, ruling, final), then)

    def _keep_up(self) -> None:
        """Regular looks at the store and the clock. None of them writes anything while all is well."""
        steady = self._clock.steady()
        for ticket in [ticket for ticket, due in self._unlogged.items() if steady >= due]:
            del self._unlogged[ticket]
            self._world.answer(Answered(ticket, Reply(note=NOT_LOGGED)))
        if steady >= self._upkeep_at:
            self._upkeep_at = steady + UPKEEP_EVERY_S
            self._world.delegate(messages.ReadStanding())
            self._write_log(self._repeats.summaries(steady))
            if self._time.check_is_due():
                self._world.delegate(messages.CheckClock())
        if (problem := self._time.problem) != dict(self.door.faults).get("clock"):
            self._step(events.Health("clock", problem))
        while self._early_unlocks and not self._is_starting:
            self.handle(self._early_unlocks.pop(0))

    def _take_standing(self, standing: messages.Standing) -> None:
        # Two clerks read it, and the slower one must not bring back what the faster one replaced.
        if self._revision is not None and standing.revision < self._revision:
            return
        self._revision = standing.revision
        self._time.take_standing(standing)
        self._step(events.SiteChanged(standing.site))

    def _is_fresh(self, since: float) -> bool:
        return 0 <= self._clock.steady() - since <= ACT_WITHIN_S

    def _take_relayed(self, relayed: messages.Relayed) -> None:
        match relayed.event:
            case events.CardRead(number) if self._is_fresh(relayed.since):
                self._world.delegate(messages.CheckCard(number, relayed.since))
            case event if self._is_fresh(relayed.since):
                self.handle(event)
            case events.CardRead():
                self._step(events.TooLate("card"))
            case events.RemoteUnlock(actor):
                self._step(events.TooLate("remote unlock", actor))

    def _serve(self, asked: messages.Asked) -> None:
        world, ticket = self._world, asked.ticket
        match asked.request:
            case requests.Status():
                status = summaries.status(
                    self.door, self._time.now(), self.config, self._vision, world.worker_pid
                )
                world.answer(Answered(ticket, Reply(status=status)))
            case requests.Unlock(actor, sent_at):
                if refusal := self._unlock(actor) if self._is_fresh(sent_at) else TOO_LATE:
                    world.answer(Answered(ticket, Reply(refusal)))
                else:
                    self._unlogged[ticket] = self._clock.steady() + LOGGED_WITHIN_S
                    self._write_log((), then=Answered(ticket, Reply()))
            case requests.Refresh():
                world.delegate(messages.ReadStanding(), Answered(ticket, Reply()))
            case requests.Reload():
                world.answer(Answered(ticket, self._reload()))
            case requests.RestartSide(name):
                world.restart_side(name)
                world.answer(Answered(ticket, Reply()))
            case requests.Peek() if self._vision:
                world.order_vision(asked)
            case requests.Peek():
                world.answer(
                    Answered(ticket, Reply("the terminal has no camera running; see `facelatch status`"))
                )
            case _:
                assert_never(asked.request)

    def _unlock(self, actor: str) -> str | None:
        """Why the door stayed shut, if it did."""
        if self._revision is None:
            self._step(events.Unanswered())
            return STORE_UNREAD
        self._step(events.RemoteUnlock(actor))
        return IN_LOCKDOWN if self.door.site.lockdown else None

    def _reload(self) -> Reply:
        try:
            self.config, note = self._world.reload()
        except (Problem, OSError) as problem:
            return Reply(str(problem))
        self._rules = self.config.rules
        return Reply(note=note)
