"""Skin colour, Viola-Jones and sparse features: detection and false rates, and ROC curves."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from facelatch.errors import Problem
from facelatch.lab.boxes import Boxed, Tally, are_right, listed_in, read_boxed
from facelatch.lab.data import Data
from facelatch.lab.folders import name_of
from facelatch.lab.papers.protocols import unseen_in_lfw
from facelatch.lab.results import Chart, Curve, Result, Row, Sheet, Table
from facelatch_enroll.folders import people_folders
from facelatch_models.detect.outlines import RED, outlined
from facelatch_models.detect.paper_detectors import (
    PaperDetector,
    SkinDetector,
    SparseDetector,
    ViolaJonesDetector,
)
from facelatch_models.detect.skin_viola_jones import SkinViolaJones
from facelatch_models.faces import Box, Face, Image

MIN_FACE_PX = 24
SINGLE_PHOTOS = 300
MOST_LISTED_PHOTOS = 300
# Where no boxes are given, the face is taken to be in the middle and this share of the shorter side wide.
LFW_FACE_SHARE, CROP_FACE_SHARE = 0.42, 0.7
ROC_FALSE_PERCENT = 60

SINGLE, GROUPS = "single faces", "groups"
OWN_METHOD = "skin + sparse"
# Found and false. The paper has one row for a combination, and does not say with which features.
PAPER = {
    SINGLE: {"Viola-Jones": (91.7, 9.7), "skin": (90.7, 4.7), "combined": (95.7, 5.3)},
    GROUPS: {"Viola-Jones": (89.4, 12.4), "skin": (88.2, 5.2), "combined": (92.1, 6.3)},
}
PAPERS_NAME = {"skin + Viola-Jones": "combined", OWN_METHOD: "combined"}


@dataclass(frozen=True)
class Method:
    propose: Callable[[Image, float], list[Face]]
    least_confidence: float


def methods() -> dict[str, Method]:
    papers: dict[str, PaperDetector] = {
        "skin": SkinDetector(),
        "Viola-Jones": ViolaJonesDetector(),
        "skin + Viola-Jones": ViolaJonesDetector(skin=True),
        "sparse": SparseDetector(),
        OWN_METHOD: SparseDetector(skin=True),
        "skin + sparse-deep": SparseDetector("sparse-deep", skin=True),
    }
    door = SkinViolaJones()
    own = {name: Method(detector.proposals, detector.least_confidence) for name, detector in papers.items()}
    return own | {"the classic engine's": Method(door.detect, door.confidence)}


def run(data: Data) -> Iterator[Result]:
    sets = {kind: (source, photos) for kind, source, photos in _sets(data) if photos}
    if not sets:
        raise Problem(
            f"{data.folder} has no lfw, no groups, no XML list of face boxes and no folders of photos"
        )
    for kind, (source, photos) in sets.items():
        yield from _results(kind, source, photos)


def _sets(data: Data) -> Iterator[tuple[str, str, list[Boxed]]]:
    folder = data.part("groups") or data.folder
    listed = [entry for file in sorted(folder.glob("*.xml")) for entry in listed_in(file) if entry[1]]
    if len(listed) > MOST_LISTED_PHOTOS:
        data.warn(f"only the first {MOST_LISTED_PHOTOS} of {len(listed):,} listed photos are used")
    boxed = list(read_boxed(listed[:MOST_LISTED_PHOTOS], data.warn))
    if lfw := data.part("lfw"):
        people = sorted(unseen_in_lfw(people_folders(lfw)).items())[:SINGLE_PHOTOS]
        photos = read_boxed(((file, []) for _, files in people for file in files[:1]), data.warn)
        yield SINGLE, "lfw", list(_centred(photos, LFW_FACE_SHARE))
    elif listed:
        yield SINGLE, name_of(folder), [each for each in boxed if len(each.boxes) == 1]
    elif not data.is_collection:
        files = [file for files in people_folders(folder).values() for file in files][:SINGLE_PHOTOS]
        data.warn("no boxes are given, so each photo is taken for a crop with one face in its middle")
        photos = read_boxed(((file, []) for file in files), data.warn)
        yield SINGLE, name_of(folder), list(_centred(photos, CROP_FACE_SHARE))
    yield GROUPS, name_of(folder), [each for each in boxed if len(each.boxes) > 1]


def _centred(photos: Iterable[Boxed], share: float) -> Iterator[Boxed]:
    for each in photos:
        height, width = each.photo.shape[:2]
        side = share * min(height, width)
        yield replace(each, boxes=[Box.around((width / 2, height / 2), side, 1.2 * side)])


def _results(kind: str, source: str, photos: list[Boxed]) -> Iterator[Result]:
    rows, curves, shown = [], [], {}
    fullest = max(photos, key=lambda each: len(each.boxes))
    for name, method in methods().items():
        tally = Tally()
        for each in photos:
            faces = method.propose(each.photo, MIN_FACE_PX)
            tally.add(faces, each.boxes)
            if each is fullest:
                shown[name] = _marked(each, [x for x in faces if x.confidence >= method.least_confidence])
        papers = PAPER[kind].get(PAPERS_NAME.get(name, name), (None, None))
        rates = zip(("found", "false"), tally.rates(method.least_confidence), papers, strict=True)
        rows += [Row(name, *rate) for rate in rates]
        curves.append(_roc(name, tally))
    title, file = f"{kind.capitalize()} ({source})", kind.replace(" ", "-")
    note = (
        f"{sum(len(each.boxes) for each in photos)} faces in {len(photos)} photos. False faces are counted per "
        "100 real ones. The paper's figures are on its own photos, which are not public."
    )
    yield Table(title, rows, note)
    yield Chart(f"roc-{file}", title, "false faces per 100 real ones", "faces found, %", curves)
    yield Sheet(f"found-{file}", f"{title}: right in green, false in red", shown)


def _roc(name: str, tally: Tally) -> Curve:
    points = [(found, false) for found, false in tally.roc() if false <= ROC_FALSE_PERCENT]
    found, false = zip((0, 0), *points, strict=True)
    return Curve(name, false, found)


def _marked(each: Boxed, faces: list[Face]) -> Image:
    judged = list(zip(faces, are_right(faces, each.boxes), strict=True))
    picture = outlined(each.photo, [face.box for face, right in judged if not right], RED)
    return outlined(picture, [face.box for face, right in judged if right])
