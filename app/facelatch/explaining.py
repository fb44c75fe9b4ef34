"""Why the door would let somebody in or not, and what to do about it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from facelatch import access
from facelatch.config import Config
from facelatch.door import rights
from facelatch.door.rights import Holder, Now, Site
from facelatch.store import history, rules, stays
from facelatch.store.database import Store
from facelatch.store.holders import read_holder
from facelatch.store.people import Person
from facelatch.times import in_words

NOTHING_TO_SHOW = "nothing to show"
# For the reasons that the log gives, beyond a person's rights. Each is found by how the reason starts.
ADVICE = {
    "suspected spoof": "the camera took them for a picture; if it was moved, run `facelatch camera learn`",
    "liveness in doubt": "the door could not rule out a picture; `facelatch camera learn` often helps",
    "unknown face": "the face matched nobody; if that was them, enrol them again at this door",
    "ambiguous match": "the face was too like two people's; see `facelatch people lookalikes`",
    "unknown card": "the card is nobody's; `facelatch hardware test` shows its number",
    "wrong PIN": "the PIN is nobody's; `facelatch pin new` makes another",
    "repeated unknown cards": "after many unknown cards, a card needs a face or PIN for ten minutes",
    "repeated": "after failed tries the door is stricter for ten minutes; a card or PIN still works",
    "has a look-alike": "look-alikes need their card or PIN as well",
    "clock not trusted": "the door did not know the time; see `facelatch clock trust`",
}


@dataclass(frozen=True)
class Verdict:
    """`reason` is as the log gives it. `explanation` says what they must show, or how to put it right."""

    allowed: bool
    reason: str | None
    explanation: str


def verdict(
    store: Store, config: Config, person: Person, unix: float | None, *, clock_trusted: bool
) -> Verdict:
    """With no time, it is now. A past time is judged by the rights of then, and today's faces, cards and PINs."""
    present = store.clock.unix()
    now = Now(0, datetime.fromtimestamp(unix or present, UTC), clock_trusted or unix is not None)
    holder, site = read_holder(store, person.id), rules.read_site(store)
    assert holder is not None
    judged: tuple[Holder, Site] | None = (holder, site)
    if unix is not None and unix < present:
        judged = access.rights_at(store, person.id, unix)
    if judged is None:
        return Verdict(False, "not on the roster", "they had not been added yet")
    if reason := rights.refusal(*judged, now, config.zone):
        return Verdict(False, reason, _cause(store, config, judged[0], reason, now))
    own = _what_to_show(person, rights.mode_for(holder, site, config.door.mode, now, config.zone))
    if own.reason == NOTHING_TO_SHOW and (stay := stays.of_guest(store, person.id)):
        lacking = Verdict(False, NOTHING_TO_SHOW, "their party has no PIN; `facelatch stay pin` makes one")
        return Verdict(True, None, "by their party's PIN") if stay.has_pin else lacking
    return own


def advice_for(reason: str | None) -> str | None:
    return next((advice for start, advice in ADVICE.items() if (reason or "").startswith(start)), None)


def _cause(store: Store, config: Config, holder: Holder, reason: str, now: Now) -> str:
    stay = stays.of_guest(store, holder.id)
    change = "`facelatch stay extend` or `stay move`" if stay else "`facelatch people change`"
    match reason:
        case "expired" | "suspended" if stay and not stay.is_open:
            return f"their stay {stay.label} is {stay.state}"
        case "expired" if holder.valid_until:
            return (
                f"their access ends on {in_words(holder.valid_until.timestamp(), config.zone)}; see {change}"
            )
        case "not yet valid" if holder.valid_from:
            return (
                f"their access starts on {in_words(holder.valid_from.timestamp(), config.zone)}; see {change}"
            )
        case "suspended":
            return "`facelatch people resume` ends a suspension"
        case "lockdown":
            return "`facelatch lockdown off` lifts it"
        case "outside schedule":
            return _hours(store, config, holder, now)
        case _:
            return advice_for(reason) or "see `facelatch status`"


def _hours(store: Store, config: Config, holder: Holder, now: Now) -> str:
    day, holidays = now.wall.astimezone(config.zone).date(), rules.holidays(store)
    hours_of = next(history.rules_after(store, now.wall.timestamp()))[1].hours
    hours = "; ".join(
        f"the group {name} may enter {text}" for name, text in hours_of.items() if holder.is_in(name)
    )
    return f"{day} is a holiday ({holidays[day] or 'unnamed'}), and {hours}" if day in holidays else hours


def _what_to_show(person: Person, mode: rights.Mode) -> Verdict:
    others = " or ".join(kind for kind, has in (("card", person.cards), ("PIN", person.has_pin)) if has)
    give_pin = "`facelatch pin new` gives them a PIN"
    if mode == "face-plus" and not (person.faces and others):
        lacking = (
            f"they have neither; {give_pin}" if person.faces else "they have no face; see `facelatch invite`"
        )
        return Verdict(False, "needs a face and a card or PIN", lacking)
    if mode == "face-plus":
        return Verdict(True, None, f"by face together with their {others}")
    if not others and not person.faces:
        return Verdict(False, NOTHING_TO_SHOW, f"they have no face, card or PIN; {give_pin}")
    if person.lookalike:
        if not others:
            return Verdict(False, "has a look-alike", f"so their face is not enough; {give_pin}")
        return Verdict(True, None, f"by {others}; they have a look-alike, so their face is not enough")
    face = "face after a press of the button" if mode == "press-then-face" else "face"
    return Verdict(True, None, "by " + " or ".join(filter(None, (face if person.faces else "", others))))
