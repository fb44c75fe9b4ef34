"""Open-set evaluation: some people are enrolled, everybody comes to the door, and mistakes are counted."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from facelatch.lab.counts import Count
from facelatch.lab.judge import NOBODY, Judge, Verdict
from facelatch.lab.subjects import Subject

# Rosters hold at most this share of the subjects, so that the rest can come as strangers.
MEMBER_SHARE = 0.8
# Small rosters are many. Past this many stranger visits in all, each roster meets a random sample.
STRANGER_VISITS = 30_000


@dataclass
class Trials:
    """Every verdict at one roster size, each after the visitor's true name."""

    roster_size: int
    members: list[tuple[str, Verdict]] = field(default_factory=list)
    strangers: list[tuple[str, Verdict]] = field(default_factory=list)

    @property
    def members_admitted(self) -> Count:
        return Count(sum(v.admitted and v.person == name for name, v in self.members), len(self.members))

    @property
    def members_mistaken(self) -> Count:
        """Let in under another member's name."""
        return Count(sum(v.admitted and v.person != name for name, v in self.members), len(self.members))

    @property
    def strangers_admitted(self) -> Count:
        return Count(sum(verdict.admitted for _, verdict in self.strangers), len(self.strangers))

    @property
    def confusions(self) -> set[tuple[str, str]]:
        """Who was let in as whom. One person filed under two names shows up here."""
        visits = self.members + self.strangers
        return {(name, v.person) for name, v in visits if v.admitted and v.person and v.person != name}


def largest_size(subjects: int, member_share: float = MEMBER_SHARE) -> int:
    """The largest roster that this many subjects can fill without padding."""
    return int(subjects * member_share)


def run_trials(
    subjects: Sequence[Subject],
    roster_size: int,
    enrol: Callable[[Sequence[Subject]], Judge],
    padding: Sequence[Subject] = (),
    member_share: float = MEMBER_SHARE,
) -> Trials:
    """Rotate the subjects through rosters until each has been a member, and a stranger at least once.

    A member's later visits count once. People from `padding` fill what the subjects cannot, and never visit.
    """
    random = np.random.default_rng(roster_size)
    padding = [person for person in padding if person.enrolment]
    places = min(roster_size, largest_size(len(subjects), member_share))
    if places < 1 or places + len(padding) < roster_size:
        raise ValueError(f"too few people for a roster of {roster_size} and some strangers")
    splits = list(_rotations([subjects[int(i)] for i in random.permutation(len(subjects))], places))
    trials, counted = Trials(roster_size), set[str]()
    for members, strangers in splits:
        roster = [member for member in members if member.enrolment]
        roster += [padding[i] for i in random.permutation(len(padding))[: roster_size - len(roster)]]
        judge = enrol(roster) if roster else None
        for member in members:
            if member.name not in counted:
                counted.add(member.name)
                verdicts = [judge(v) if judge and len(v) else NOBODY for v in member.later_visits]
                trials.members += [(member.name, verdict) for verdict in verdicts]
        if judge:
            visits = [(person.name, visit) for person in strangers for visit in person.visits_as_stranger]
            chosen = random.permutation(len(visits))[: math.ceil(STRANGER_VISITS / len(splits))]
            trials.strangers += [(visits[i][0], judge(visits[i][1])) for i in chosen]
    return trials


def _rotations(subjects: list[Subject], places: int) -> Iterator[tuple[list[Subject], list[Subject]]]:
    """Members and strangers, moving round the circle by the size of the smaller group."""
    for start in range(0, len(subjects), min(places, len(subjects) - places)):
        turned = subjects[start:] + subjects[:start]
        yield turned[:places], turned[places:]
