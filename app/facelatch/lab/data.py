"""The folder that an experiment is given: a collection of the public sets, or any one folder of people."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from facelatch.errors import Problem
from facelatch.lab.crops import Crops, load_crops
from facelatch.lab.folders import People, Warn, name_of, unheard

KNOWN_SETS = ("orl", "yale", "yale_b", "gatech", "feret", "pie", "ar", "cas_peal", "lfw", "groups", "skin")
# Photos, height and width. The set is passed around under many names.
ORL_SHAPE = (400, 112, 92)


@dataclass(frozen=True)
class Data:
    folder: Path
    warn: Warn = unheard

    @property
    def is_collection(self) -> bool:
        return any(map(self.part, KNOWN_SETS))

    def part(self, name: str) -> Path | None:
        """That set's folder, if the collection has it."""
        return self.folder / name if (self.folder / name).is_dir() else None

    def sets(
        self, *names: str, most_people: int, of_lfw: Callable[[People], People] = dict
    ) -> Iterator[Crops]:
        """Those of the named sets that the collection has, or else the one folder of people that this is.

        A paper's figure belongs beside ours only where `Crops.name` is the paper's set. `of_lfw` chooses
        among the people of that set.
        """
        folders = {name_of(self.folder): self.folder}
        if self.is_collection:
            folders = {name: folder for name in names if (folder := self.part(name))}
        if not folders:
            raise Problem(f"{self.folder} has none of this paper's sets: {', '.join(names)}")
        for name, folder in folders.items():
            yield self._load(name, folder, most_people, of_lfw if name == "lfw" else dict)

    def _load(self, name: str, folder: Path, most_people: int, among: Callable[[People], People]) -> Crops:
        def choose(everybody: People) -> People:
            people = among(everybody)
            if len(people) > most_people:
                self.warn(f"only the first {most_people:,} people of {name} take part")
            return dict(islice(people.items(), most_people))

        crops = load_crops(folder, self.warn, choose)
        # Yale and Georgia Tech file some photos twice, and a copy among the examples would give its twin away.
        originals = crops.where(crops.originals == range(len(crops.people)))
        if len(set(originals.people)) < 2:
            raise Problem(f"everybody in {folder} has the same photos")
        if copies := len(crops.people) - len(originals.people):
            self.warn(f"left out of {name}, as copies of other photos: {copies:,}")
        is_orl = crops.images.shape == ORL_SHAPE and not self.is_collection
        return replace(originals, name="orl" if is_orl else name)
