"""What the door remembers, the rules that it runs under, and one turn of the machine."""

from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

from facelatch.door.actions import Action, Record, Show
from facelatch.door.events import Failure, Input, Seen
from facelatch.door.rights import Holder, Mode, Now, Site
from facelatch.door.signals import Signal


@dataclass(frozen=True)
class Rules:
    """With `panel_card_bits`, the building's panel decides each entry, from a card number of that length."""

    unlock_s: float = 5.0
    held_after_s: float = 30.0
    extra_time_s: float = 15.0
    alarm_s: float = 30.0
    relock_on_close: bool = True
    mode: Mode = "any"
    stranger_rate: float = 0.001
    zone: tzinfo = UTC
    panel_card_bits: int | None = None


@dataclass(frozen=True)
class Visitor:
    """The face in front. `undecided` is its latest evidence, and `admitted` who it was let in as."""

    visit: int
    undecided: Seen | None = None
    decided: bool = False
    failed_tries: int = 0
    admitted: str | None = None
    enroller: bool = False


@dataclass(frozen=True)
class Served:
    """Who was just let in or enrolled. They must step away before their face counts again."""

    person: str
    left_at: float | None = None


@dataclass(frozen=True)
class Awaited:
    """Half of a way in has been shown. `shown` names that half, for the log. `holder` is as they were then."""

    holder: Holder
    missing: Literal["card or PIN", "face", "press"]
    shown: str
    until: float
    card: str | None = None


@dataclass(frozen=True)
class Handover:
    """A card number is on its way to the building's panel."""

    person: str
    shown: str
    until: float


@dataclass(frozen=True)
class Press:
    """The enrol button is down, and what the press means is not settled yet."""

    at: float
    checked: bool = False


@dataclass(frozen=True)
class Capture:
    invitation: str
    until: float
    storing: bool = False


@dataclass
class Door:
    """Every field holds an immutable value, and `step` only ever changes its own copy."""

    site: Site = field(default_factory=Site)
    faults: tuple[tuple[str, str], ...] = ()

    active: frozenset[Input] = frozenset()
    settling: tuple[tuple[Input, float], ...] = ()

    entry_until: float | None = None
    exit_until: float | None = None
    kept_open_by: Literal["hold-open", "schedule"] | None = None
    first_in: bool = False
    last_unlocked_at: float = float("-inf")

    extra_time: bool = False
    opened_to_enter: bool = False
    held_at: float | None = None
    held: bool = False
    forced: bool = False
    alarm_until: float | None = None

    visitor: Visitor | None = None
    has_seen_a_face: bool = False
    served: Served | None = None
    awaited: Awaited | None = None
    ignore_faces_until: float | None = None
    look_again_at: float | None = None
    failures: tuple[Failure, ...] = ()
    handovers: tuple[Handover, ...] = ()

    digits: str = field(default="", repr=False)
    unknown_card: str | None = field(default=None, repr=False)
    last_key_at: float = float("-inf")
    pin_pending_until: float = float("-inf")
    duress_until: float = float("-inf")

    press: Press | None = None
    rang_at: float = float("-inf")
    capture: Capture | None = None

    @property
    def unlocked(self) -> bool:
        timed = self.entry_until is not None or self.exit_until is not None
        return timed or self.kept_open_by is not None or "fire" in self.active

    @property
    def alarm(self) -> bool:
        return self.forced or self.held or self.alarm_until is not None or "tamper" in self.active

    @property
    def standing_signal(self) -> Signal | None:
        """What the lights repeat while no other signal plays."""
        in_order: tuple[tuple[object, Signal], ...] = (
            (self.alarm, "alarm"),
            (self.capture, "capturing"),
            (self.unlocked, "unlocked"),
            (self.awaited, "waiting"),
            (self.visitor and not self.visitor.decided, "looking"),
            (self.faults, "fault"),
        )
        return next((signal for applies, signal in in_order if applies), None)


@dataclass
class Turn:
    """The door, the time and the actions so far, while one event is dealt with."""

    door: Door
    rules: Rules
    now: Now
    actions: list[Action] = field(default_factory=list)

    def due(self, deadline: float | None) -> bool:
        return deadline is not None and self.now.steady >= deadline

    def after(self, seconds: float) -> float:
        return self.now.steady + seconds

    def do(self, action: Action) -> None:
        self.actions.append(action)

    def record(self, event: str, person: str | None = None, reason: str | None = None) -> None:
        self.do(Record(event, person, reason))

    def show(self, signal: Signal) -> None:
        self.do(Show(signal))

    def deny(self, person: str | None, reason: str, signal: Signal = "refused") -> None:
        self.record("denied", person, reason)
        self.show(signal)
