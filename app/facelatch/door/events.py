"""Everything that can happen to the door. All times are monotonic seconds."""

from typing import Literal, get_args

from msgspec import Struct

from facelatch.door.rights import Holder, Site

Input = Literal["enroll_button", "exit_button", "door_contact", "fire", "tamper"]
INPUTS: tuple[Input, ...] = get_args(Input)


class _Event(Struct, frozen=True, tag=True):
    pass


class Tick(_Event, frozen=True):
    """Only time has passed."""


class Started(_Event, frozen=True):
    """The inputs that were already active when the terminal came up."""

    active: frozenset[Input] = frozenset()


class Edge(_Event, frozen=True):
    """An input changed, or bounced."""

    input: Input
    active: bool


class Sighting(_Event, frozen=True):
    """What vision makes of the front face so far, over several frames of one visit.

    `person` is the nearest enrolled person, and `chance` the probability that a stranger comes as near.
    `clear` means that the latest frames agree and no other member is close behind. `caveat` says why
    this door cannot go by a face alone, if so. `last` means that no more evidence will come unasked.
    """

    visit: int
    since: float
    seen_at: float
    person: str | None
    chance: float
    clear: bool
    liveness: Literal["live", "doubt", "spoof"]
    last: bool = False
    caveat: str | None = None


class Seen(_Event, frozen=True):
    """A sighting, with the rights that its person has at this moment."""

    sighting: Sighting
    holder: Holder | None


class Arrived(_Event, frozen=True):
    """A face is near, facing the door and pausing."""

    visit: int


class Left(_Event, frozen=True):
    visit: int
    last_seen: float


class PictureWaved(_Event, frozen=True):
    """A photo or screen was shown, but never held still enough to be judged as a visit."""


class CardRead(_Event, frozen=True):
    number: str


class CardChecked(_Event, frozen=True):
    read_at: float
    holder: Holder | None
    number: str | None = None


class KeyPressed(_Event, frozen=True):
    """A digit, `*` to clear or `#` to enter."""

    key: str


class PinChecked(_Event, frozen=True):
    typed_at: float
    holder: Holder | None
    duress: bool = False


class ButtonArmed(_Event, frozen=True):
    """An invitation code or an enroller has armed the button."""


class ArmingFailed(_Event, frozen=True):
    reason: str


class InvitationChecked(_Event, frozen=True):
    """The invitation that the button is armed for, if any."""

    pressed_at: float
    invitation: str | None


class Sample(Struct, frozen=True):
    """One portrait and its template, as plain bytes that the door passes on unread."""

    jpeg: bytes
    geometry: tuple[float, ...]
    maker: str
    template: bytes


class Captured(_Event, frozen=True):
    invitation: str
    samples: tuple[Sample, ...]
    looks_like: tuple[str, ...] = ()


class CaptureFailed(_Event, frozen=True):
    invitation: str
    reason: str


class Enrolled(_Event, frozen=True):
    """The captured face is safely stored."""

    person: str


class RemoteUnlock(_Event, frozen=True):
    actor: str


class RemoteLock(_Event, frozen=True):
    """End an entry's unlock early."""

    actor: str


class TooLate(_Event, frozen=True):
    """A card read or a remote unlock was held up on its way, and is only logged."""

    what: str
    actor: str | None = None


class HandedOver(_Event, frozen=True):
    """Whether the building's panel took the card number of this person."""

    person: str
    taken: bool


class PanelAnswered(_Event, frozen=True):
    """The building's panel has lit its reader green or red."""

    granted: bool


class SiteChanged(_Event, frozen=True):
    site: Site


class Failure(Struct, frozen=True):
    """A failed try, which counts until `until`. `person` is whose picture was held up."""

    kind: Literal["stranger", "picture", "pin", "card"]
    until: float
    person: str | None = None


class FailuresRestored(_Event, frozen=True):
    failures: tuple[Failure, ...]


class Health(_Event, frozen=True):
    """A part of the terminal has a problem, or (None) is well."""

    part: str
    problem: str | None


class Unanswered(_Event, frozen=True):
    """Somebody's rights could not be read."""


Event = (
    Tick
    | Started
    | Edge
    | Seen
    | Arrived
    | Left
    | PictureWaved
    | CardChecked
    | KeyPressed
    | PinChecked
    | ButtonArmed
    | ArmingFailed
    | InvitationChecked
    | Captured
    | CaptureFailed
    | Enrolled
    | RemoteUnlock
    | RemoteLock
    | TooLate
    | HandedOver
    | PanelAnswered
    | SiteChanged
    | FailuresRestored
    | Health
    | Unanswered
)
