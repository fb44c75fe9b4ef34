"""Keep a small home in today's format, with synthetic data, for the migration tests of every later version.

Run it once for each release that adds a step to `store/migrations/`: scripts/keep_home.py tests/store/homes/NAME
"""

import json
import shutil
import sys
import tempfile
from contextlib import chdir
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from click.testing import CliRunner

from facelatch import config_file, recognition
from facelatch.cli import root
from facelatch.cli.session import Session
from facelatch.clocks import VirtualClock
from facelatch.home import Home
from facelatch.store import faces, people
from facelatch.store.database import Store
from facelatch.training import train
from facelatch_enroll.enrolment import Specimen
from facelatch_models.portrait import Portrait

CLOCK = VirtualClock(datetime.fromisoformat("2027-03-01T09:00+01:00").timestamp())
LANDMARKS = (100, 110, 156, 110, 128, 140, 106, 168, 150, 168)
COMMANDS = [
    ("init", "--engine", "classic", "--timezone", "Europe/Berlin"),
    ("config", "set", "door.unlock_s", "7"),
    ("schedule", "set", "office", "mon-fri 08:00-18:00"),
    ("group", "set", "staff", "--schedule", "office"),
    ("holiday", "add", "2027-03-08", "Holiday"),
    ("mode", "set", "face-plus", "--group", "staff"),
    ("people", "add", "Member 1", "--card", "1001", "--enroller"),
    ("people", "add", "Member 2", "--card", "1002", "--group", "staff", "--until", "2027-12-31"),
    ("people", "add", "Member 3", "--card", "1003"),
    ("people", "add", "Member 4", "--card", "1004"),
    ("people", "suspend", "Member 3"),
    ("people", "remove", "Member 4", "--yes"),
    ("invite", "Member 5", "--code"),
    ("stay", "add", "12", "Guest 1", "Guest 2", "--nights", "2"),
    ("stay", "import", "bookings.csv"),
]
# What these print must stay the same, though it may gain fields.
READINGS = [
    ("people", "list"),
    ("group", "list"),
    ("mode", "list"),
    ("holiday", "list"),
    ("log",),
    ("stay", "list"),
]


def run(home, *words):
    done = CliRunner().invoke(root, words, obj=Session(home.state_dir, CLOCK), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def drawn_portrait(seed):
    picture = cv2.resize(np.random.default_rng(seed).integers(60, 200, (8, 8, 3), np.uint8), (256, 256))
    for point in np.reshape(LANDMARKS, (5, 2)):
        cv2.circle(picture, point.tolist(), 6, (20, 20, 20), -1)
    return Portrait(
        cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 50))[1].tobytes(),
        (68, 53, 120, 150, *LANDMARKS),
    )


def enrol_drawings(home):
    engine = recognition.build_engine(home, recognition.recipe_of(config_file.load(home)))
    with Store.open(home.database, CLOCK) as store:
        for seed in (1, 2):
            portrait = drawn_portrait(seed)
            sample = recognition.to_sample(Specimen(portrait, portrait.template(engine)), engine.recipe)
            with store.change("root") as change:
                faces.enrol(change, people.require(store, f"Member {seed}").id, [sample], "a drawing")
        train(store, engine)


def main(target):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        home = Home.at(Path(scratch, "home"))
        Path("bookings.csv").write_text("booking,room,name,arrival,nights\nB1,14,Guest 3,2027-04-01,3\n")
        for words in COMMANDS:
            run(home, *words)
        enrol_drawings(home)
        pin = json.loads(run(home, "pin", "new", "Member 1", "--json"))["pin"]
        printed = {
            " ".join(words): list(map(json.loads, run(home, *words, "--json").splitlines()))
            for words in READINGS
        }
        shutil.copytree(home.state_dir, target, ignore=shutil.ignore_patterns("models", "*.lock"))
    (target / "expected.json").write_text(json.dumps({"pin": pin, "printed": printed}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
