"""Steps that several experiments share."""

from collections.abc import Iterable, Sequence

from facelatch.errors import Problem
from facelatch.lab.crops import Crops
from facelatch.lab.folders import People
from facelatch.lab.results import Curve, Row


def unseen_in_lfw(people: People) -> People:
    """The fifth of them on whom nothing was fitted or chosen."""
    unseen = set(sorted(people)[4::5])
    return {name: files for name, files in people.items() if name in unseen}


def close_up(crops: Crops, size: tuple[int, int]) -> Crops:
    """Whole photos, which are wider than high or LFW's, are cut down to the face as the papers' copies were."""
    height, width = crops.images.shape[1:3]
    whole = width > height or crops.name == "lfw"
    return crops.faces(size) if whole else crops


def training_counts(crops: Crops, wanted: Iterable[int]) -> list[int]:
    """Those of the paper's that leave something to test on; if none does, the most that will."""
    most = int(crops.counts.max()) - 1
    if most < 2:
        raise Problem(
            f"this experiment needs three or more photos of a person, and {crops.name} has {most + 1}"
        )
    return [count for count in wanted if count <= most] or [most]


def curves_of(rows: Sequence[Row]) -> list[Curve]:
    """A curve for each method, and one for the paper's figures. A condition must end in its number."""
    curves = []
    for method in dict.fromkeys(row.method for row in rows):
        own = [(float(row.condition.split()[-1]), row) for row in rows if row.method == method]
        curves.append(Curve(method, [x for x, _ in own], [row.ours for _, row in own]))
        if reported := {x: row.paper for x, row in own if row.paper is not None}:
            curves.append(Curve(method, list(reported), list(reported.values()), from_paper=True))
    return curves
