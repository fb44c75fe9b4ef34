"""Driving a home through the command line, as its users do."""

import json
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from click.testing import CliRunner

from facelatch import config_file
from facelatch.cli import root
from facelatch.cli.session import Session
from facelatch.clocks import SystemClock, VirtualClock
from facelatch.home import Home
from facelatch.store.database import Store

MONDAY_NINE = "2027-03-01T09:00:00+01:00"


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@dataclass
class Site:
    folder: Path
    clock: VirtualClock | None = None

    @classmethod
    def copy_of(cls, blank, folder):
        def copy(source, target):
            Path(target).symlink_to(source) if source.endswith(".onnx") else shutil.copy2(source, target)

        shutil.copytree(blank, folder, copy_function=copy)
        return cls(folder)

    @property
    def home(self):
        return Home.at(self.folder)

    def config(self):
        return config_file.load(self.home)

    def store(self):
        return Store.open(self.home.database, self.clock or SystemClock())

    def at(self, time):
        """From now on, commands run at this time. It has really passed, unless it lies before the last one."""
        unix = datetime.fromisoformat(time).replace(tzinfo=self.config().zone).timestamp()
        if self.clock and unix >= self.clock.unix():
            self.clock.elapsed = unix - self.clock.origin
        else:
            self.clock = VirtualClock(unix)
        return self

    def run(self, *words, typed=None):
        words = ["--home", str(self.folder), *map(str, words)]
        session = Session(clock=self.clock or SystemClock())
        return CliRunner().invoke(root, words, input=typed, catch_exceptions=False, obj=session)

    def ok(self, *words):
        result = self.run(*words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def rows(self, *words):
        return json_lines(self.ok(*words, "--json"))

    def names(self):
        return [row["name"] for row in self.rows("people", "list")]

    def refusal(self, *words):
        """The one line of a command that is refused and changes nothing."""
        before = self.state()
        result = self.run(*words)
        assert (result.exit_code, result.stdout) == (1, ""), result.output
        assert self.state() == before
        (line,) = result.stderr.splitlines()
        return line

    def state(self):
        return self.contents()

    def contents(self):
        if not self.folder.exists():
            return None
        files = [path for path in self.folder.iterdir() if path.is_file() and path.stat().st_size]
        return {path.name: path.read_bytes() for path in files if not path.name.endswith("-shm")}

    def holds(self, needle):
        return any(needle in content for content in self.contents().values())

    def enrol(self, name, photos, *options):
        self.ok("enroll", name, *photos, "--consent", "signed form", *options)

    def replay(self, *lines, start=MONDAY_NINE, options=()):
        """Each argument is a scenario line or a list of them."""
        flat = [line for entry in lines for line in (entry if isinstance(entry, list) else [entry])]
        scenario = self.folder.parent / "scenario.jsonl"
        scenario.write_text("\n".join(json.dumps(line, default=str) for line in [{"start": start}, *flat]))
        return Story(self.rows("replay", scenario, *options))


@dataclass
class Story:
    rows: list

    def events(self, *kinds):
        return [
            (row["event"], row["person"], row["reason"]) for row in self.rows if row.get("event") in kinds
        ]

    @property
    def verdicts(self):
        return self.events("granted", "denied", "pin_requested")

    @property
    def granted(self):
        return [person for _, person, _ in self.events("granted")]

    def spans(self, output="unlock"):
        """When the output went on and off, to a tenth of a second."""
        times = [round(row["t"], 1) for row in self.rows if row.get("output") == output]
        return list(zip(times[::2], [*times[1::2], None], strict=False))


def press(t, name="enroll_button", seconds=1.2):
    return [{"t": t, "input": name, "active": True}, {"t": t + seconds, "input": name, "active": False}]


def command(t, *words):
    return {"t": t, "command": list(words)}


def card(t, number):
    return {"t": t, "card": str(number)}


def keys(t, digits):
    return {"t": t, "keys": f"{digits}#"}


def visit(t, clip, empty_s=3):
    """The clip's empty scene, then its two and a half seconds of somebody at the door."""
    empty = [{"t": t, "frames": clip / "empty.jpg", "seconds": empty_s}] if empty_s else []
    return [*empty, {"t": t + empty_s, "frames": clip / "frames", "fps": 10}]
