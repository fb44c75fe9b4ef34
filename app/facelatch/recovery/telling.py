"""What a restore will do, and what it could not know, in words."""

import json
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
    "feed": ("feed", None),
}


def summary(outcome: Outcome) -> Iterator[str]:
    merged, again, settings = outcome.merged, outcome.merged.reapplied, outcome.configured
    people = counted(merged.people, "person", "people")
    yield f"The backup of {_when(outcome)} gives {people}, with the config, the keys and the log."
    if merged.ledger_ends_at:
        yield f"The ledger's last line is of {_when(outcome, merged.ledger_ends_at)}."
    if removed := [
        counted(again.removed[kind], *words) for kind, words in _KINDS.items() if again.removed[kind]
    ]:
        yield f"Removed since, and still removed: {', '.join(removed)}."
    if again.narrowed:
        yield f"Suspended or restricted since, and still so: {counted(again.narrowed, 'person', 'people')}."
    if again.marked:
        yield f"Marked as look-alikes since, and still so: {counted(again.marked, 'person', 'people')}."
    if again.rules_kept:
        yield "Hours, modes or holidays were changed since, and stay so unless the backup's are stricter."
    if merged.later_rows:
        yield f"Kept from this home's log: {counted(merged.later_rows, 'more row')}."
    if settings.changed:
        yield f"Settings that change: {', '.join(settings.changed)}."
    if settings.kept:
        yield f"Settings that stay as they were left, unless you add --config backup: {', '.join(settings.kept)}."
    if outcome.kept:
        whose = "damaged" if outcome.was_damaged else "other installation's"
        yield f"The {whose} database is kept, under this backup's passphrase, in {outcome.kept}."


def warnings(outcome: Outcome) -> Iterator[str]:
    yield from _what_may_be_looser(outcome)
    merged, again = outcome.merged, outcome.merged.reapplied
    if outcome.was_damaged:
        yield "Later log rows in the damaged parts of the old database could not be carried over."
    if merged.voided_invitations:
        yield f"Voided, as perhaps used since: {counted(merged.voided_invitations, 'invitation code')}."
    if merged.lost:
        yield f"Not in the backup, so add them again: {_listed(merged.lost)}."
    if merged.lost_credentials:
        yield f"A newer card, PIN, duress PIN or face is not in the backup for: {_listed(merged.lost_credentials)}."
    if again.set_aside:
        yield f"Suspended, for lack of the limits of the group that they were moved to: {_listed(again.set_aside)}."
    if again.renamed_groups:
        yield f"Groups whose rules were kept, but whose names are lost: {_listed(again.renamed_groups)}."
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
    if outcome.configured.config.real_pins and outcome.configured.changed:
        yield "If a pin's setting changes, run `sudo deploy/install` again and reboot, so that the boot state follows."


def as_record(outcome: Outcome) -> dict[str, Any]:
    merged = outcome.merged
    made = local_text(outcome.made_at, outcome.configured.config.zone)
    return {
        "backup_made": made,
        "people": merged.people,
        "still_removed": dict(+merged.reapplied.removed),
        "still_restricted": merged.reapplied.narrowed,
        "removals_unknown_after": None if merged.complete else made,
        "later_log_rows": merged.later_rows,
        "not_in_backup": merged.lost,
        "credentials_not_in_backup": merged.lost_credentials,
        "changed_settings": outcome.configured.changed,
        "kept_settings": outcome.configured.kept,
        "loosened_settings": list(outcome.configured.loosened),
        "kept": outcome.kept and str(outcome.kept),
    }


def _what_may_be_looser(outcome: Outcome) -> Iterator[str]:
    merged, settings = outcome.merged, outcome.configured
    for key, values in settings.loosened.items():
        yield "Loosened: {}, from {} to {}.".format(key, *map(json.dumps, values))
    if merged.left_fleet:
        yield "The backup is from before this home was in a fleet, so it leaves the fleet and no removal is shared."
    if not merged.complete:
        yield (
            f"This restore cannot know about every removal made after {_when(outcome)}: no unbroken ledger covers "
            "that time. People, cards, PINs and faces removed since then may be back. Suspensions, dates, look-alike "
            "marks, hours, modes, a lockdown and settings may be as lax as they were then. Check `facelatch people "
            "list`, or restore with --ledger and the old card's facelatch.ledger."
        )
        return
    if merged.vague:
        yield (
            "An earlier release kept the ledger, and left out look-alike marks, calibrations and removed guests. "
            f"Check any since {_when(outcome)} with `facelatch people lookalikes` and `facelatch stay list`."
        )
    if merged.vague and merged.reapplied.rules_differed:
        yield "Schedules, groups' hours, modes or holidays were changed too, and it does not say how; check them."
    if not settings.later_ones_known:
        yield (
            "The old config cannot be read, so the settings are the backup's, with any limit that `config set` has "
            "tightened since. Check the others, such as wiring and passwords, with `facelatch config show`."
        )


def _when(outcome: Outcome, unix: float | None = None) -> str:
    return to_the_minute(local_text(unix or outcome.made_at, outcome.configured.config.zone))


def _listed(names: list[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
