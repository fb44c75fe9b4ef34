"""Reading a folder with one folder of photos for each person."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from facelatch.errors import Problem
from facelatch.text import printable
from facelatch_enroll.errors import Unusable
from facelatch_enroll.folders import people_folders
from facelatch_enroll.photos import read_photo
from facelatch_models.faces import Image

MAX_FILES = 20_000

People = Mapping[str, Sequence[Path]]
Warn = Callable[[str], None]


def unheard(line: str) -> None:
    """For a caller who wants no warnings."""


def people_in(folder: Path, choose: Callable[[People], People] = dict) -> People:
    """Each person's files. Only those whom `choose` keeps count towards the limit."""
    too_many = Problem(f"{folder} holds over {MAX_FILES:,} files; take a part of it")
    # Looking into so many folders would take long.
    if len(list(folder.iterdir())) > MAX_FILES:
        raise too_many
    if not (everybody := people_folders(folder)):
        raise Problem(f"{folder} has no folders; give each person one folder of photos")
    people = choose(everybody)
    if count_files(people) > MAX_FILES:
        raise too_many
    return people


def name_of(folder: Path) -> str:
    """For a title. A name in another encoding than UTF-8 cannot be drawn as it is."""
    return printable(folder.resolve().name)


def count_files(people: People) -> int:
    return sum(map(len, people.values()))


def readable(
    files: Iterable[Path], warn: Warn, read: Callable[[Path], Image] = read_photo
) -> Iterator[tuple[Path, Image]]:
    """A file that is no photo is skipped with a warning, and counts for nothing."""
    for file in files:
        try:
            yield file, read(file)
        except Unusable as reason:
            warn(f"skipped {file}: {reason}")
