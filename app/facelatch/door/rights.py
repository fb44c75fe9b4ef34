"""Who may enter when, and what they must show."""

from datetime import date, datetime, tzinfo
from typing import Literal, get_args

from msgspec import Struct

from facelatch.door.schedule import Schedule

Mode = Literal["any", "press-then-face", "face-plus"]
MODES: tuple[Mode, ...] = get_args(Mode)  # from laxest to strictest
OUT_OF_DATE = "the roster is out of date: the hub has been away too long"


class Now(Struct, frozen=True):
    """`steady` is monotonic seconds and times every deadline. `wall` is UTC and only decides rights."""

    steady: float
    wall: datetime
    trusted: bool = True


class Group(Struct, frozen=True):
    name: str
    hours: Schedule | None = None


class Holder(Struct, frozen=True):
    """A person's rights, read from the store for one decision. `barred` is a fleet's reason to refuse them."""

    id: str
    groups: tuple[Group, ...] = ()
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    suspended: bool = False
    enroller: bool = False
    extra_time: bool = False
    lookalike: bool = False
    has_face: bool = False
    has_pin: bool = False
    cards: tuple[str, ...] = ()
    barred: str | None = None
    # When a fleet's door must stop believing its copy of them.
    lease_until: datetime | None = None
    # One opaque mark for each card, PIN and enrolment, so that the door can tell that one has been taken away.
    proofs: frozenset[str] = frozenset()

    @property
    def has_card_or_pin(self) -> bool:
        return bool(self.cards) or self.has_pin

    def is_in(self, group: str | None) -> bool:
        """No group means everybody."""
        return group is None or any(own.name == group for own in self.groups)


class ModeRule(Struct, frozen=True):
    mode: Mode
    group: str | None = None
    hours: Schedule | None = None


class Opening(Struct, frozen=True):
    """During `hours` the door stays unlocked, once somebody of `group` has come in."""

    hours: Schedule
    group: str | None = None


class Site(Struct, frozen=True):
    """What the administrator has ordered for the door as a whole."""

    lockdown: bool = False
    hold_open_until: datetime | None = None
    opening: Opening | None = None
    modes: tuple[ModeRule, ...] = ()
    holidays: frozenset[date] = frozenset()


def refusal(holder: Holder, site: Site, now: Now, zone: tzinfo) -> str | None:
    """Why this person may not enter now, or None if they may."""
    if site.lockdown:
        return "lockdown"
    if holder.valid_until and now.wall >= holder.valid_until:
        return "expired"
    if holder.suspended:
        return "suspended"
    if holder.barred:
        return holder.barred
    if now.trusted and holder.lease_until and now.wall >= holder.lease_until:
        return OUT_OF_DATE
    schedules = [group.hours for group in holder.groups if group.hours]
    any_hour = not holder.groups or len(schedules) < len(holder.groups)
    if not now.trusted and (holder.valid_from or holder.valid_until or not any_hour):
        return "clock not trusted"
    if holder.valid_from and now.wall < holder.valid_from:
        return "not yet valid"
    if not any_hour and not any(hours.covers(now.wall, zone, site.holidays) for hours in schedules):
        return "outside schedule"
    return None


def mode_for(holder: Holder, site: Site, default: Mode, now: Now, zone: tzinfo) -> Mode:
    """A group's rule beats the door's, a timed rule beats a standing one, and of equals the strictest wins."""
    rules = [ModeRule(default), *(rule for rule in site.modes if holder.is_in(rule.group))]

    def rank(rule: ModeRule) -> tuple[bool, bool, int]:
        return rule.group is not None, rule.hours is not None, MODES.index(rule.mode)

    standing = max((rule for rule in rules if not rule.hours), key=rank)
    timed = [rule for rule in rules if rule.hours and rank(rule) > rank(standing)]
    if not now.trusted:
        # Any of them might be in force.
        return max((rule.mode for rule in (standing, *timed)), key=MODES.index)
    in_force = [rule for rule in timed if rule.hours and rule.hours.covers(now.wall, zone, site.holidays)]
    return max((standing, *in_force), key=rank).mode
