"""A hub judging what a door proposes. The door's own guard is a courtesy; this is what holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from facelatch.errors import Problem
from facelatch.store import credentials, people, rules
from facelatch.store.database import Change, Store
from facelatch.store.fleet import (
    access,
    clashes,
    doors,
    invitations,
    membership,
    orders,
    proposals,
    records,
    vetting,
)
from facelatch.store.fleet.doors import Door
from facelatch.store.fleet.proposals import Proposal, Verdict
from facelatch.store.fleet.records import Portrait, Record
from facelatch.store.fleet.replica import REFUSED
from facelatch.store.problems import StoreProblem
from facelatch.text import search_key

DAY_S = 86400
# For each door. Past them, a stolen one could empty the roster, flood it, or find PINs by offering guesses.
A_DAY = {"revocations": 50, "PINs": 1000, "new people": 20_000, "new groups": 100}
AWAITED_S = 7 * DAY_S
# A door whose answer was lost asks again, and must get the same one.
VERDICTS_KEPT_S = 400 * DAY_S

Portraits = Mapping[str, Sequence[Portrait]]


class _PutOff(Exception):  # noqa: N818
    """Nothing of the proposal is taken now, and nothing is lost: it holds at its door."""


class _FromDoor(Change):
    """The door's own row comes with its log. This one only says that the hub took the change."""

    def audit(self, event: str, person: str | None = None, reason: str | None = None) -> None:
        super().audit(*((event, person, reason) if event == REFUSED else ("change_taken", person, event)))


def judge(store: Store, door: Door, proposal: Proposal, portraits: Portraits) -> Verdict:
    known = store.value("SELECT verdict FROM fleet_proposals WHERE door = ? AND id = ?", door.id, proposal.id)
    if known:
        return msgspec.msgpack.decode(known, type=Verdict)
    try:
        with store.change(doors.actor_of(door)) as opened:
            intake = _Intake(
                _FromDoor(store, opened.actor, opened.at, opened.revision), door, proposal, portraits
            )
            intake.take()
            return intake.conclude()
    except _PutOff as why:
        return Verdict(put_off=str(why))
    except StoreProblem:
        raise
    except Problem:
        # Its text may hold a name, which must stay out of logs.
        return Verdict(put_off="the hub cannot store it; make the change on the hub")


def forget_old_verdicts(store: Store, unix: float) -> None:
    before = unix - VERDICTS_KEPT_S
    if store.rows(
        "SELECT 1 FROM (SELECT at FROM fleet_proposals ORDER BY rowid LIMIT 1) WHERE at < ?", before
    ):
        store.rows("DELETE FROM fleet_proposals WHERE at < ?", before)


@dataclass
class _Intake:
    change: Change
    door: Door
    proposal: Proposal
    portraits: Portraits
    refusals: list[str] = field(default_factory=list)
    spent: Counter[str] = field(default_factory=Counter)

    def take(self) -> None:
        store, proposal = self.change.store, self.proposal
        invitation = proposal.invitation and invitations.sent_to(store, self.door, proposal.invitation)
        if invitation:
            invitations.use_up(self.change, invitation.id)
        if proposal.person is None or people.was_removed(store, proposal.person):
            return
        current, after = records.read(store, proposal.person), proposal.after
        if after and not (after.id == proposal.person and vetting.is_sound(after, self._all_portraits())):
            raise _PutOff("the hub found it malformed; remove that person here and add them again")
        if proposal.invitation and after:
            self._take_invited(current, after, invitation or None)
        elif current:
            self._take_change(current)
        elif after is None:
            self._bury(proposal.person)
        elif not proposal.before:
            self._take_newcomer(after)

    def conclude(self) -> Verdict:
        store, door, now = self.change.store, self.door, self.change.at
        for kind, number in (+self.spent).items():
            used = store.value(
                """INSERT INTO fleet_allowances VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET used = excluded.used + used * (day = excluded.day), day = excluded.day RETURNING used""",
                *(door.id, kind, now // DAY_S, number),
            )
            if used > A_DAY[kind]:
                raise _PutOff(
                    f"a door may hand in {A_DAY[kind]:,} {kind} a day; wait, or do the rest on the hub"
                )
        verdict = Verdict(tuple(self.refusals))
        for refusal in verdict.refusals:
            self.change.audit(REFUSED, self.proposal.person, refusal)
        body = msgspec.msgpack.encode(verdict)
        store.insert("fleet_proposals", door=door.id, id=self.proposal.id, at=now, verdict=body)
        return verdict

    def _take_newcomer(self, offered: Record) -> None:
        """They may open that door alone, which it could have let them do anyway, until the hub says more."""
        store = self.change.store
        self.spent["new people"] = 1
        if people.count_called(store, offered.details.name):
            self.refusals.append(
                "kept apart from a namesake; if they are one person, run `fleet merge` on the hub"
            )
        groups = tuple(sorted({self._group_for(name) for name in offered.details.groups}))
        blank = Record(offered.id, replace(offered.details, groups=groups))
        self._write(blank, replace(offered, details=blank.details))
        if self.proposal.own or not self.door.enrols:
            access.set_own_doors(self.change, offered.id, (self.door.key,))
        elif access.groups_at(store, self.door, offered.id, groups) is None:
            reached = access.Layout.as_listed(store).reach(groups, None)
            access.set_own_doors(self.change, offered.id, tuple(sorted({*reached, self.door.key})))

    def _take_invited(
        self, current: Record | None, after: Record, invitation: invitations.Invitation | None
    ) -> None:
        """The rights are the invitation's. Only the face is the door's."""
        if not invitation or invitation.person != (current and current.id):
            self.refusals.append("its invitation was withdrawn, or used at another door")
            if current is None:
                self._bury(after.id)
            return
        current = current or Record(after.id, invitation.details)
        lookalike = current.lookalike or after.lookalike
        self._write(current, replace(current, enrolments=after.enrolments, lookalike=lookalike))

    def _take_change(self, current: Record) -> None:
        store, before, after = self.change.store, self.proposal.before, self.proposal.after
        if access.groups_at(store, self.door, current.id, current.details.groups) is None:
            self.refusals.append("that person may not open this door; make the change on the hub")
            return
        own = access.own_doors(store, current.id) == (self.door.key,)
        if after is None:
            self.spent["revocations"] = not own
            people.remove(self.change, people.require_id(store, current.id))
        elif before:
            may_add = (
                own
                or self.door.enrols
                or (proposals.is_first_face(before, after) and self._awaits_face(current))
            )
            if overreach := proposals.overreach(before, after, may_add=may_add):
                self.refusals.append(overreach)
            wanted = proposals.merged(current, before, after, may_add=may_add)
            self.spent["revocations"] = not own and proposals.takes_away(current, wanted)
            self._write(current, wanted)

    def _awaits_face(self, person: Record) -> bool:
        """The hub has lately added them with nothing to enter by, which is as good as an invitation."""
        unenrolled = "SELECT 1 FROM fleet_unenrolled JOIN people ON id = person WHERE id = ? AND added_at > ?"
        return bool(
            self.change.store.rows(unenrolled, person.id, membership.latest(self.change.store) - AWAITED_S)
        )

    def _write(self, current: Record, wanted: Record) -> None:
        """Without whatever is somebody else's already."""
        store, mine = self.change.store, (None, wanted.id)
        self.spent["PINs"] = len(set(wanted.pins) - set(current.pins))
        cards = tuple(card for card in wanted.cards if credentials.card_holder(store, card) in mine)
        pins = tuple(
            pin for pin in wanted.pins if pin in current.pins or not credentials.is_in_use(store, pin.digest)
        )
        if cards != wanted.cards:
            self.refusals.append("a card is somebody else's")
        if pins != wanted.pins:
            self.refusals.append("a PIN cannot be used; make another")
        # One that comes with no portraits has been erased at the door since.
        new = [
            one
            for one in wanted.enrolments
            if self.portraits.get(one.id) and not records.owner_of(store, one.id)
        ]
        enrolments = tuple(one for one in wanted.enrolments if one in current.enrolments or one in new)
        records.write(self.change, replace(wanted, cards=cards, pins=pins, enrolments=enrolments))
        for enrolment in new:
            # Each engine makes its own templates, so that none can differ from the picture that it stands for.
            pictures = [replace(portrait, templates={}) for portrait in self.portraits[enrolment.id]]
            records.add_portraits(self.change, enrolment.id, pictures)

    def _group_for(self, name: str) -> str:
        """The site's group of that name if its hours are the same, and otherwise a new one with the door's."""
        change, hours, group = self.change, self.proposal.hours.get(name), search_key(name)
        if rules.has_group(change.store, group) and orders.hours_of(change.store, group) == hours:
            return group
        site = orders.read_rules(change.store)
        if group in site.groups:
            group = clashes.name_apart(name, self.door.name, hours, site.group_hours)
        if group not in site.groups:
            self.spent["new groups"] += 1
            schedule = hours and clashes.name_apart(name, self.door.name, hours, site.schedules)
            if schedule and hours:
                rules.set_schedule(change, schedule, hours)
            rules.set_group(change, group, schedule or None)
        return group

    def _bury(self, person: str) -> None:
        """Or some door that still holds them would offer them again, as somebody of its own."""
        change = self.change
        change.store.insert("tombstones", id=person, removed_at=change.at, revision=change.revision)

    def _all_portraits(self) -> list[Portrait]:
        return [portrait for portraits in self.portraits.values() for portrait in portraits]
