"""Time `lab`, `calibrate` and `engine use` at 10, 1,000 and 50,000 people.

Both the home and the folder `people` are of that size; `few` has 50 people. A person's photos are two or three
shifted copies of one from LFW. At most 1,000 members have portraits, and the others have their templates already.
"""

import os
import re
import tempfile
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np
from time_commands import fill, lines_of, options_for, timed

from facelatch.clocks import SystemClock
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch_enroll.photos import read_photo
from facelatch_models.engine import Engine
from facelatch_models.portrait import Portrait
from facelatch_models.recipes import RECIPES

COMMANDS = """
    lab list
    lab show classic few/0/0.jpg
    lab evaluate people --train 1 --recipe pca
    lab reproduce subspaces --data people
    lab open-set people --enrolled 1 --recipe classic
    lab open-set few --enrolled 1
    calibrate people --enrolled 1
    calibrate few --enrolled 1 --recipe pmlpq
    engine use pmlpq
    engine use classic
"""
FEW, MOST_FACES = 50, 1000
CLASSIC = RECIPES["classic"]


def write_faces(lfw: Path, folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for number, person in enumerate(sorted(lfw.iterdir())[:count]):
        photo = read_photo(min(person.iterdir()))
        (folder / str(number)).mkdir(parents=True)
        for copy in range(3 if number < FEW else 2):
            x, y = random.integers(-5, 6, 2)
            cv2.imwrite(f"{folder}/{number}/{copy}.jpg", photo[50 + y : 200 + y, 60 + x : 190 + x])


def link_people(faces: Path, folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        (folder / str(number)).symlink_to(faces / str(number % MOST_FACES))


def add_portraits(home: Home, faces: Path) -> None:
    """Real ones for the first members. The rest need none, as they get a template of `classic`."""
    engine = Engine(CLASSIC)
    photos = (read_photo(folder / "0.jpg") for folder in sorted(faces.iterdir()))
    portraits = (Portrait.cut(photo, face) for photo in photos for face in engine.faces_in_photo(photo)[:1])
    with Store.open(home.database, SystemClock()) as store, store.change("sample"):
        store.rows("PRAGMA cache_size = -200000")
        for (person,), portrait in zip(store.rows("SELECT id FROM people"), portraits, strict=False):
            values = portrait.jpeg, str(list(portrait.geometry)), person
            store.rows("UPDATE samples SET jpeg = ?, geometry = ? WHERE person = ?", *values)
        store.rows(
            "INSERT INTO templates SELECT id, ?, ? FROM samples WHERE length(jpeg) = 0",
            CLASSIC.template_maker,
            np.ones(640, "<f4").tobytes(),
        )


def measure(size: int, shared: Path, faces: Path, only: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, chdir(scratch):
        os.environ["FACELATCH_HOME"] = f"{scratch}/home"
        Path("models").symlink_to(shared / "models")
        link_people(faces, Path("people"), size)
        link_people(faces, Path("few"), FEW)
        timed("init --models models")
        fill(Home.at(Path("home")), size)
        add_portraits(Home.at(Path("home")), faces)
        return {line: cell(line) for line in lines_of(COMMANDS) if re.search(only, line)}


def cell(line: str) -> str:
    before = os.times()
    wall_s, megabytes, status = timed(line)
    after = os.times()
    processor_s = after.children_user + after.children_system - before.children_user - before.children_system
    outcome = f"exit {status}" if status else ""
    return f"{wall_s:6.1f} {processor_s:5.1f} {megabytes:5.0f} {outcome:<6}"


def main() -> None:
    options = options_for(__doc__)
    shared = options.shared.absolute()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as faces:
        write_faces(shared / "data" / "lfw", Path(faces), MOST_FACES)
        columns = [measure(size, shared, Path(faces), options.only) for size in options.sizes]
    print(f"{'seconds on the wall, of the processor; peak MB':<50}", *(f"{n:^25,}" for n in options.sizes))
    for line in columns[0]:
        print(f"{line:<50}", *(column[line] for column in columns))


if __name__ == "__main__":
    main()
