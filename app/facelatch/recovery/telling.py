"""What a restore did, and what it could not know, in words."""

from collections.abc import Iterator
from typing import Any

from facelatch.recovery.restoring import Outcome
from facelatch.text import counted
from facelatch.times import local_text, to_the_minute

NAMES_SHOWN = 20
_KINDS = {
    "person": ("person", "people"),
    "card": ("card", None),
    "pin": ("PIN", None),
    "consent": ("enrolled face", None),
    "invitation": ("invitation", None),
    "door": ("door", None),
}


def summary(outcome: Outcome) -> Iterator[str]:
    merged, again = outcome.merged, outcome.merged.reapplied
    people = counted(merged.people, "person", "people")
    yield f"The backup of {_when(outcome)} gives {people}, with the config, the keys and the log."
    if removed := [
        counted(again.removed[kind], *words) for kind, words in _KINDS.items() if again.removed[kind]
    ]:
        yield f"Removed since, and still removed: {', '.join(removed)}."
    if again.narrowed:
        yield f"Suspended or restricted since, and still so: {counted(again.narrowed, 'person', 'people')}."
    if merged.later_rows:
        yield f"Kept from this home's log: {counted(merged.later_rows, 'more row')}."
    if outcome.changed_settings:
        yield f"Settings that change: {', '.join(outcome.changed_settings)}."
    if outcome.kept:
        whose = "damaged" if outcome.was_damaged else "other installation's"
        yield f"The {whose} database is kept, under this backup's passphrase, in {outcome.kept}."


def warnings(outcome: Outcome) -> Iterator[str]:
    merged, again = outcome.merged, outcome.merged.reapplied
    if not merged.complete:
        yield (
            f"This restore cannot know about every removal made after {_when(outcome)}: no unbroken ledger covers "
            "that time. People, cards, PINs and faces removed since then may be back, and so may suspended or "
            "shortened rights. Check `facelatch people list`, or restore with --ledger and the old card's "
            "facelatch.ledger."
        )
    if outcome.was_damaged:
        yield "Later log rows in the damaged parts of the old database could not be carried over."
    if merged.voided_invitations:
        yield f"Voided, as perhaps used since: {counted(merged.voided_invitations, 'invitation code')}."
    if merged.lost:
        yield f"Not in the backup, so add them again: {_listed(merged.lost)}."
    if again.set_aside:
        yield f"Suspended, because the backup lacks the group that they were moved to: {_listed(again.set_aside)}."
    if again.rules_differ:
        yield "Schedules, groups' hours, modes or holidays were changed after the backup; check them."
    if again.opening_ended:
        yield "The scheduled opening is off, because it was changed after the backup; see `facelatch opening`."
    if again.removed["fit"]:
        yield "The site's own calibration was erased or replaced after the backup; run `facelatch calibrate` again."
    if merged.fleet_role == "door":
        yield "This door is in a fleet, and admits nobody until it has heard from its hub."
    if merged.fleet_role == "hub":
        yield "A door that was added after the backup must join again; see `facelatch fleet status`."
    if merged.lockdown:
        yield "The door is in lockdown; `facelatch lockdown off` lifts it."
    if outcome.config.real_pins and outcome.changed_settings:
        yield "If a pin's setting changes, run `sudo deploy/install` again and reboot, so that the boot state follows."


def as_record(outcome: Outcome) -> dict[str, Any]:
    merged = outcome.merged
    made = local_text(outcome.made_at, outcome.config.zone)
    return {
        "backup_made": made,
        "people": merged.people,
        "still_removed": dict(+merged.reapplied.removed),
        "still_restricted": merged.reapplied.narrowed,
        "removals_unknown_after": None if merged.complete else made,
        "later_log_rows": merged.later_rows,
        "not_in_backup": merged.lost,
        "changed_settings": outcome.changed_settings,
        "kept": outcome.kept and str(outcome.kept),
    }


def _when(outcome: Outcome) -> str:
    return to_the_minute(local_text(outcome.made_at, outcome.config.zone))


def _listed(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
