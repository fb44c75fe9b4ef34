"""The store work that the door loop must not wait for. Each clerk has a connection of its own."""

from collections import deque
from typing import assert_never

from facelatch import config_file, system_clock
from facelatch.clocks import Clock
from facelatch.door import actions, events
from facelatch.door.faces import FRESH_S
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.store import credentials, door_memory, faces, feeds, invitations, log, retention, rules
from facelatch.store.database import Store
from facelatch.store.holders import read_holder
from facelatch.store.problems import StoreProblem
from facelatch.terminal import messages
from facelatch.terminal.messages import Done, Result, Task

BUSY_WAIT_S = 2.0
RETRY_AFTER_S = 1.0
MAX_UNWRITTEN = 20_000
ERASE_EVERY_S = 600.0
FEEDS_EVERY_S = 10.0
ACTOR = "door"
NO_CODES = "the clock is not trusted, so the code may have expired"


class Clerk:
    def __init__(self, home: Home, clock: Clock) -> None:
        self._home, self._clock = home, clock
        self._opened: Store | None = None
        self._inode = 0
        self._revision: int | None = None
        self._failures_restored = False
        self._unwritten: deque[tuple[float, actions.Record]] = deque(maxlen=MAX_UNWRITTEN)
        self._unsaved: dict[type, actions.SaveFailures | messages.SceneLearnt] = {}
        self._retry_at = self._erased_at = self._feeds_at = float("-inf")

    def do(self, task: Task) -> list[Result]:
        """A failure becomes a fault, and a refusal for whoever was waiting on it."""
        try:
            return self._do(task)
        except (Problem, OSError) as problem:
            broken = isinstance(problem, StoreProblem | OSError)
            if broken:
                self.close()
            part = "log" if isinstance(task, messages.Writing) else "store"
            fault = [Done(events.Health(part, str(problem)))] if broken else []
            return [*fault, *map(Done, _in_place_of(task, str(problem)))]

    def start_afresh(self) -> None:
        """Serve a new terminal, which knows nothing yet."""
        self._revision, self._failures_restored = None, False

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._opened = None

    @property
    def _store(self) -> Store:
        path = self._home.database
        # An open connection would go on reading a file that has been deleted or swapped.
        inode = path.stat().st_ino if path.exists() else 0
        if self._opened is None or inode != self._inode:
            self.close()
            self._opened, self._inode = Store.open(path, self._clock, BUSY_WAIT_S), inode
        return self._opened

    def _do(self, task: Task) -> list[Result]:
        match task:
            case events.Arrived() | events.Left():
                # Nothing to look up; they queue here to keep their place among the sightings.
                return [Done(task)]
            case events.Sighting() if self._clock.steady() - task.seen_at > FRESH_S:
                return [Done(events.Seen(task, None))]
            case events.Sighting():
                holder = read_holder(self._store, task.person)
                return [*self._standing(), Done(events.Seen(task, holder))]
            case messages.CheckCard(number, read_at):
                holder = read_holder(self._store, credentials.card_holder(self._store, number))
                return [*self._standing(), Done(events.CardChecked(read_at, holder, number))]
            case messages.CheckTypedPin():
                return self._check_pin(task)
            case actions.CheckInvitation(pressed_at):
                return [Done(events.InvitationChecked(pressed_at, invitations.armed(self._store)))]
            case messages.ReadStanding():
                standing = [*self._saved_failures(), *self._standing(), *self._due_feeds()]
                return [*standing, Done(events.Health("store", None))]
            case messages.CheckClock():
                return [messages.ClockChecked(system_clock.is_synchronised())]
            case messages.WriteLog():
                return self._write_log(task)
            case actions.SaveFailures() | messages.SceneLearnt():
                self._unsaved[type(task)] = task
                return self._write_log(None)
            case actions.Enrol(captured):
                return [Done(events.Enrolled(invitations.redeem(self._store, captured)))]
            case messages.Invite(enroller, group):
                with self._store.change(ACTOR) as change:
                    invitations.invite_next(change, enroller, group)
                return [Done(events.ButtonArmed())]
            case messages.ArmInvitation(invitation):
                with self._store.change(ACTOR) as change:
                    invitations.arm(change, invitation)
                return [Done(events.ButtonArmed())]
            case messages.LookLearnt(person, sample, credibility):
                if faces.wants_update(self._store, person):
                    with self._store.change(ACTOR) as change:
                        faces.add_update(change, person, sample, credibility)
                return []
            case _:
                assert_never(task)

    def _saved_failures(self) -> list[Result]:
        """Once, at the first reading that succeeds."""
        if self._failures_restored:
            return []
        saved, self._failures_restored = door_memory.failures(self._store), True
        return [Done(events.FailuresRestored(saved))]

    def _due_feeds(self) -> list[Result]:
        if self._clock.steady() < self._feeds_at:
            return []
        self._feeds_at = self._clock.steady() + FEEDS_EVERY_S
        return [messages.FeedsDue()] if feeds.any_due(self._store) else []

    def _erase_what_is_due(self, trusted_unix: float) -> None:
        if abs(trusted_unix - self._erased_at) >= ERASE_EVERY_S:
            self._erased_at = trusted_unix
            retention.erase_due(self._store, config_file.load(self._home).privacy, trusted_unix)

    def _standing(self) -> list[Result]:
        """Sent ahead of every answer, so that a lockdown holds at the very next decision."""
        store = self._store
        with store.reading():
            if store.revision == self._revision:
                return []
            standing = messages.Standing(
                store.revision,
                rules.read_site(store),
                door_memory.trusted_until(store),
                door_memory.clock_ruling(store),
                door_memory.clock_set_during(store, system_clock.boot_id()),
            )
        self._revision = standing.revision
        return [standing]

    def _check_pin(self, task: messages.CheckTypedPin) -> list[Result]:
        store = self._store
        hashed = credentials.digest(store, task.digits)
        if invitation := invitations.with_code(store, hashed, task.unix):
            return [
                messages.ArmInvitation(invitation) if task.trusted else Done(events.ArmingFailed(NO_CODES))
            ]
        person, duress = credentials.pin_holder(store, hashed) or (None, False)
        holder = read_holder(store, person)
        return [*self._standing(), Done(events.PinChecked(task.typed_at, holder, duress))]

    def _write_log(self, task: messages.WriteLog | None) -> list[Result]:
        """What cannot be written now waits in memory, and goes in with the next try."""
        final = bool(task and task.final)
        self._unwritten += task.records if task else ()
        if self._clock.steady() < self._retry_at and not final:
            return []
        try:
            store = self._store
            if self._unwritten or self._unsaved or final:
                with store.writing():
                    log.append(store, list(self._unwritten))
                    for unsaved in self._unsaved.values():
                        if isinstance(unsaved, actions.SaveFailures):
                            door_memory.save_failures(store, unsaved.failures)
                        else:
                            door_memory.save_scene(store, unsaved.arrays)
                    if task:
                        door_memory.advance_trusted_time(store, task.trusted_until, task.clock_ruling)
        except StoreProblem:
            self._retry_at = self._clock.steady() + RETRY_AFTER_S
            raise
        self._unwritten.clear()
        self._unsaved.clear()
        if task and not task.records:
            if task.trusted_until and not final:
                self._erase_what_is_due(task.trusted_until)
            store.flush_erasures()
        return [Done(events.Health("log", None))]


def _in_place_of(task: Task, problem: str) -> list[events.Event]:
    match task:
        case events.Sighting():
            return [events.Seen(task, None)]
        case messages.CheckCard() | messages.CheckTypedPin():
            return [events.Unanswered()]
        case actions.CheckInvitation(pressed_at):
            return [events.InvitationChecked(pressed_at, None)]
        case actions.Enrol(captured):
            return [events.CaptureFailed(captured.invitation, problem)]
        case messages.Invite() | messages.ArmInvitation():
            return [events.ArmingFailed(problem)]
        case _:
            return []
