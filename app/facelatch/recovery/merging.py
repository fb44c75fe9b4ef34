"""Bringing a restored database up to date with everything that is still known about the time since its backup."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from facelatch.recovery.archive import Manifest
from facelatch.recovery.replaced import Replaced
from facelatch.store import carrying_over, entries, ledger, people, reapplying, rules
from facelatch.store.carrying_over import Lineage
from facelatch.store.database import Change, Store
from facelatch.store.entries import Touched
from facelatch.store.fleet import membership, orders
from facelatch.store.fleet import restoring as fleet_restoring
from facelatch.store.ledger import Entry
from facelatch.store.reapplying import Reapplied


@dataclass
class Merged:
    """`complete` means that every removal since the backup is known, and `vague` that marks and rules are not.

    `later` is what happened since, `settings` were set in that time, and `lost` names people who were added.
    """

    complete: bool
    later: list[Entry]
    new_lines: list[bytes]
    settings: dict[str, str]
    vague: bool = False
    # Nothing can tell a ledger that is up to date from an old copy, so the administrator is given its date.
    ledger_ends_at: float | None = None
    reapplied: Reapplied = field(default_factory=Reapplied)
    later_rows: int = 0
    voided_invitations: int = 0
    people: int = 0
    lost: list[str] = field(default_factory=list)
    lost_credentials: list[str] = field(default_factory=list)
    lockdown: bool = False
    fleet_role: membership.Role | None = None
    left_fleet: bool = False


def merge(
    store: Store, manifest: Manifest, actor: str, replaced: Replaced | None, ledgers: Sequence[list[bytes]]
) -> Merged:
    """`ledgers` are the lines of the home's ledger, and of any that was saved from an old card."""
    lineage, merged = Lineage.of(store), _read_ledgers(store, manifest, ledgers)
    same_door = replaced and (not replaced.lineage or replaced.lineage.installation == lineage.installation)
    own = replaced if same_door else None
    successor = own.store if own and own.sound and own.lineage and own.lineage.continues(lineage) else None
    if successor:
        _learn_from(successor, store, merged)
    elif merged.later:
        merged.ledger_ends_at = merged.later[-1].at
    merged.vague = any(entry.format < ledger.FORMAT for entry in merged.later)
    with store.writing():
        if own:
            cursor = carrying_over.last_event(store) if successor or not own.sound else 0
            merged.later_rows = carrying_over.copy_log(store, own.store, cursor, keep_ids=True)
            if own.sound:
                carrying_over.copy_memory(store, own.store)
        revisions = [entry.revision for entry in merged.later]
        carrying_over.leap(store, max([own.lineage.revision if own and own.lineage else 0, *revisions]))
        if replaced and not own:
            merged.later_rows = carrying_over.copy_log(store, replaced.store, 0, keep_ids=False)
        with store.change(actor) as change:
            _take_away_again(change, merged, replaced, successor)
            change.audit("restored", reason=f"backup {manifest.id[:8]}")
            change.note_erasure()
            fleet_restoring.settle(change, successor)
    if not merged.complete:
        merged.new_lines.append(ledger.line_of(entries.entry(store, gap=True)))
    _take_stock(store, own.store if own and own.sound else None, merged)
    return merged


def _read_ledgers(store: Store, manifest: Manifest, ledgers: Sequence[list[bytes]]) -> Merged:
    own_lines, installation = ledger.lines(ledger.beside(store.path)), store.state("installation")
    applied = set(own_lines)
    unapplied = [{line: ledger.entry_of(line) for line in lines if line not in applied} for lines in ledgers]
    ours = {
        line: entry
        for lines in unapplied
        for line, entry in lines.items()
        if entry and entry.installation == installation
    }
    later = sorted(ours.values(), key=lambda entry: entry.revision)
    return Merged(
        complete=any(_is_unbroken_since(manifest, list(lines.values())) for lines in unapplied),
        later=later,
        new_lines=[*own_lines, *ours],
        settings={key: value for entry in later for key, value in entry.settings.items()},
    )


def _is_unbroken_since(manifest: Manifest, later: list[Entry | None]) -> bool:
    saw_backup = any(entry and entry.backup == manifest.id for entry in later)
    return saw_backup and all(entry and not entry.gap for entry in later)


def _learn_from(successor: Store, store: Store, merged: Merged) -> None:
    """It is the truth up to its own revision, even where a card was removed and then given back."""
    # On a fleet's door these would pass for its own, and stay after the hub had dropped them.
    hubs = orders.hubs_rules(successor)
    overlooked = [Touched("modes", group, schedule) for _, group, schedule in hubs.modes]
    overlooked += [Touched("holidays", str(day), None) for day in hubs.holidays]
    difference = entries.difference(store, successor, overlooking=overlooked)
    merged.later = [difference, *(entry for entry in merged.later if entry.revision > successor.revision)]
    if not merged.complete:
        merged.new_lines.append(ledger.line_of(difference))
    merged.complete = True


def _take_away_again(
    change: Change, merged: Merged, replaced: Replaced | None, successor: Store | None
) -> None:
    store, again = change.store, replace(change, actor="restore")
    logged_to = carrying_over.last_event(store)
    merged.reapplied = reapplying.reapply(
        again, merged.later, replaced.store if replaced and replaced.sound else None
    )
    for person, removed_at in carrying_over.tombstones(replaced.store) if replaced else ():
        reapplying.remove_people(replace(again, at=removed_at), [person], merged.reapplied)
    if successor:
        # Its log and history already tell of all that was just done again.
        carrying_over.drop_log_after(store, logged_to)
        carrying_over.copy_history(change, successor)
    if membership.role(store) == "door":
        orders.note_own_modes(store)
    # Nothing says which codes have been used.
    merged.voided_invitations = carrying_over.end_passing_orders(store, void_invitations=not merged.complete)


def _take_stock(store: Store, replaced: Store | None, merged: Merged) -> None:
    names = people.names(store)
    merged.people, merged.lockdown = len(names), rules.read_site(store).lockdown
    merged.fleet_role = membership.role(store)
    merged.reapplied.set_aside = [names[person] for person in merged.reapplied.set_aside if person in names]
    if replaced:
        merged.lost = sorted(name for person, name in people.names(replaced).items() if person not in names)
        newer = carrying_over.credentials(replaced) - carrying_over.credentials(store)
        merged.lost_credentials = sorted(names[person] for person in dict(newer) if person in names)
        merged.left_fleet = bool(membership.role(replaced)) and not merged.fleet_role
