"""A folder of people as arrays, and the usual ways to split it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facelatch.errors import Problem
from facelatch.lab.folders import People, Warn, name_of, people_in, readable, unheard
from facelatch.lab.memory import require_memory
from facelatch_enroll.errors import Unusable
from facelatch_enroll.photos import read_photo
from facelatch_models.align.haar_crop import HaarCrop
from facelatch_models.faces import Image
from facelatch_models.windows import shrink

LONGEST_SIDE_PX = 320
SHORTEST_SIDE_PX = 16
PHOTOS_BETWEEN_CHECKS = 100

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Crops:
    """`images` is (n, height, width), or (n, height, width, 3) if any photo has colour.

    `people` and `files` hold each one's folder name and path. People and photos are in natural order.
    """

    name: str
    images: Image
    people: NDArray[np.str_]
    files: tuple[Path, ...]

    @property
    def places(self) -> NDArray[np.intp]:
        """Each photo's place among those of its person, from 0."""
        seen = Counter[str]()
        places = []
        for person in self.people:
            places.append(seen[person])
            seen[person] += 1
        return np.array(places, np.intp)

    @property
    def counts(self) -> NDArray[np.intp]:
        """For each photo, how many its person has."""
        _, person, counts = np.unique(self.people, return_inverse=True, return_counts=True)
        return counts[person]

    @property
    def originals(self) -> NDArray[np.intp]:
        """For each photo, the index of the first with the very same pixels: its own, unless it is a copy."""
        digests = [sha256(image.tobytes()).hexdigest() for image in self.images]
        _, first, picture = np.unique(digests, return_index=True, return_inverse=True)
        return first[picture]

    def where(self, kept: Mask) -> Self:
        if kept.all():
            return self
        files = tuple(file for file, keep in zip(self.files, kept, strict=True) if keep)
        return replace(self, images=self.images[kept], people=self.people[kept], files=files)

    def faces(self, size: tuple[int, int] = (112, 112)) -> Self:
        """Whole photos cut down to the face, by Viola-Jones."""
        return replace(self, images=HaarCrop(size).transform(self.images))

    def first_people(self, count: int) -> Self:
        return self.where(np.isin(self.people, list(dict.fromkeys(self.people))[:count]))

    def first(self, count: int) -> Mask:
        """A training set: the first `count` photos of each person."""
        return self.places < count

    def random_splits(self, share: float, repeats: int, seed: int = 0) -> Iterator[Mask]:
        """Training sets with `share` of each person's photos; at least one, and if possible not all."""
        random, places, counts = np.random.default_rng(seed), self.places, self.counts
        wanted = np.maximum(np.minimum(np.rint(counts * share), counts - 1), 1)
        for _ in range(repeats):
            shuffled = places.copy()
            for person in dict.fromkeys(self.people):
                shuffled[self.people == person] = random.permutation(places[self.people == person])
            yield shuffled < wanted


def load_crops(folder: Path | str, warn: Warn = unheard, choose: Callable[[People], People] = dict) -> Crops:
    """One folder of photos for each person. All are brought to the commonest size, and other files skipped."""
    folder = Path(folder)
    listed = [file for files in people_in(folder, choose).values() for file in files]
    read: dict[Path, Image] = {}
    for file, image in readable(listed, warn, _read_crop):
        if len(read) % PHOTOS_BETWEEN_CHECKS == 0:
            require_memory((len(listed) - len(read)) * image.nbytes)
        read[file] = image
    people = np.array([file.parent.name for file in read], np.str_)
    if (count := len(set(people))) < 2:
        raise Problem(f"{folder} needs two or more people, each a folder of photos; found {count}")
    height, width = Counter(image.shape[:2] for image in read.values()).most_common(1)[0][0]
    colour = any(image.ndim == 3 for image in read.values())
    files, images = tuple(read), np.empty((len(read), height, width, 3 if colour else 1), np.uint8)
    require_memory(images.nbytes)
    for index, file in enumerate(files):
        images[index] = shrink(read.pop(file), width, height).reshape(height, width, -1)
    return Crops(name_of(folder), images if colour else images[..., 0], people, files)


def _read_crop(file: Path) -> Image:
    photo = read_photo(file)
    if (photo[..., :2] == photo[..., 1:]).all():
        photo = np.ascontiguousarray(photo[..., 0])
    scale = min(LONGEST_SIDE_PX / max(photo.shape[:2]), 1)
    height, width = (round(side * scale) for side in photo.shape[:2])
    if min(height, width) < SHORTEST_SIDE_PX:
        raise Unusable(f"the picture is under {SHORTEST_SIDE_PX} pixels wide or high")
    return shrink(photo, width, height)
