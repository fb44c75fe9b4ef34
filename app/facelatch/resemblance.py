"""Members whom the door could take for each other."""

from collections.abc import Callable, Sequence

from facelatch.recognition import Roster

# One matrix product for many faces is far faster than one for each.
FACES_AT_ONCE = 256


def confusable_pairs(
    roster: Roster,
    stranger_rate: float,
    people: Sequence[str],
    on_progress: Callable[[int], None] = lambda done: None,
) -> set[tuple[str, str]]:
    """Those with one of `people` in them. Enrolment refuses such a pair, but another engine can make one."""
    pairs: set[tuple[str, str]] = set()
    for start in range(0, len(people), FACES_AT_ONCE):
        batch = people[start : start + FACES_AT_ONCE]
        faces = {person: anchors for person in batch if (anchors := roster.anchors_of(person)) is not None}
        for person, others in zip(
            faces, roster.gallery.taken_for(list(faces.values()), stranger_rate), strict=True
        ):
            pairs.update((min(person, other), max(person, other)) for other in others if other != person)
        on_progress(len(batch))
    return pairs
