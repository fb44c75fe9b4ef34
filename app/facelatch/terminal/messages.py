"""What passes between the terminal and its helpers: the vision worker, side processes and the store's clerks."""

from msgspec import Struct

from facelatch.config import Config
from facelatch.door import actions, events
from facelatch.door.events import Sample
from facelatch.door.rights import Site
from facelatch.door.signals import Signal
from facelatch.terminal.requests import Reply, Request


class _Message(Struct, frozen=True, tag=True):
    pass


class Asked(_Message, frozen=True):
    """A command's request. The same ticket comes back on the answer."""

    ticket: int
    request: Request


class Answered(_Message, frozen=True):
    ticket: int
    reply: Reply


# To and from the vision worker, as JSON Lines.


class Begin(_Message, frozen=True):
    """A child's first line. The config is not an argument, because a URL in it may hold a password."""

    home: str | None
    config: Config


class Alive(_Message, frozen=True):
    """`notes` are things that the administrator should know, short of faults."""

    scene_known: bool
    notes: tuple[str, ...] = ()


class SceneLearnt(_Message, frozen=True):
    arrays: bytes


class LookLearnt(_Message, frozen=True):
    person: str
    sample: Sample
    credibility: float


class NeedsTraining(_Message, frozen=True):
    pass


Order = Asked | actions.VisionOrder
Report = (
    Alive
    | events.Arrived
    | events.Sighting
    | events.Left
    | events.PictureWaved
    | events.Captured
    | events.CaptureFailed
    | events.Health
    | SceneLearnt
    | LookLearnt
    | NeedsTraining
    | Answered
)


class VisionLost(_Message, frozen=True):
    pass


# To and from side processes, as JSON Lines. These two, in the environment, say where the door is.

LINE_VARIABLE = "FACELATCH_DOOR_LINE"
DOOR_VARIABLE = "FACELATCH_DOOR_PID"


class Fault(_Message, frozen=True):
    """What is wrong with the sender's work, or (None) that nothing is."""

    problem: str | None


class Condition(Struct, frozen=True):
    """How the door stands. It names nobody."""

    unlocked: bool = False
    alarm: bool = False
    forced: bool = False
    held: bool = False
    duress: bool = False
    lockdown: bool = False
    active_inputs: frozenset[events.Input] = frozenset()
    signal: Signal | None = None
    faults: tuple[tuple[str, str], ...] = ()


class Pulse(_Message, frozen=True):
    """Sent at every change and at a steady beat, so that silence means a door that has frozen."""

    at: float
    condition: Condition


class Echo(_Message, frozen=True):
    """The answer to a pulse."""


class Happened(_Message, frozen=True):
    at: float
    unix: float
    record: actions.Record


class Relayed(_Message, frozen=True):
    """Something from outside, which is known to have happened after the monotonic time `since`."""

    event: events.CardRead | events.KeyPressed | events.RemoteUnlock | events.RemoteLock
    since: float


ToSide = Pulse | Happened | actions.Show | actions.HandOver
FromSide = Fault | Echo | Relayed | events.TooLate | events.HandedOver | events.PanelAnswered


# To and from the clerks.


class CheckCard(_Message, frozen=True):
    number: str
    read_at: float


class CheckTypedPin(_Message, frozen=True):
    digits: str
    typed_at: float
    unix: float
    trusted: bool

    def __repr__(self) -> str:
        return "CheckTypedPin(…)"


class ArmInvitation(_Message, frozen=True):
    invitation: str


class Invite(_Message, frozen=True):
    enroller: str
    group: str


class ReadStanding(_Message, frozen=True):
    pass


class Standing(_Message, frozen=True):
    """What the store says of the whole door. `clock_ruling` changes with each `facelatch clock trust`."""

    revision: int
    site: Site
    trusted_until: float
    clock_ruling: int
    clock_set_by_hand: bool


class FeedsDue(_Message, frozen=True):
    """A booking feed should be fetched."""


class CheckClock(_Message, frozen=True):
    pass


class ClockChecked(_Message, frozen=True):
    synchronised: bool


class WriteLog(_Message, frozen=True):
    """Also the regular chance to retry what could not be written. The last trusted time rides along."""

    records: tuple[tuple[float, actions.Record], ...]
    trusted_until: float
    clock_ruling: int
    final: bool = False


Reading = events.Arrived | events.Sighting | events.Left | CheckCard | actions.CheckInvitation | ReadStanding
Writing = WriteLog | actions.Enrol | Invite | ArmInvitation | actions.SaveFailures | SceneLearnt | LookLearnt
Task = Reading | Writing | CheckTypedPin | CheckClock


class Done(_Message, frozen=True):
    """An event that has been through a clerk, and so goes straight to the door."""

    event: events.Event


Result = Done | Standing | FeedsDue | ClockChecked | ArmInvitation | Answered
Message = events.Event | events.CardRead | Report | VisionLost | Relayed | Result | Asked
