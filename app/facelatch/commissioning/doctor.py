"""Every check of a terminal, running or stopped. It drives no pin, and one broken part hides no other."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facelatch import model_files, provisioning, recognition, system_clock
from facelatch.clocks import Clock
from facelatch.commissioning import board, links, wiring
from facelatch.commissioning.camera_view import own_camera
from facelatch.commissioning.findings import Finding
from facelatch.config import PHOTOS_MAY_OPEN, Config
from facelatch.door.clock_trust import ClockTrust
from facelatch.errors import Problem
from facelatch.hardware.cameras import NO_CAMERA, shown_source
from facelatch.hardware.lgpio_pins import lgpio_factory
from facelatch.home import Home
from facelatch.store import door_memory, people
from facelatch.store.database import Store
from facelatch.store.problems import StoreProblem
from facelatch.terminal.requests import DoorStatus, Peek
from facelatch.text import counted
from facelatch.times import local_text


@dataclass
class Doctor:
    """`door` is the running terminal's own report, and None if it is stopped."""

    home: Home
    config: Config
    clock: Clock
    door: DoorStatus | None
    root: Path = Path("/")

    def examine(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterator[Finding]]] = {
            "terminal": self._terminal,
            "database": self._database,
            "models": self._models,
            "camera": self._camera,
            "pins": self._pins,
            "clock": self._clock,
            "mqtt": partial(self._link, links.mqtt),
            "osdp": partial(self._link, links.osdp),
            "disk": partial(board.disk, self.home.state_dir),
            "heat": partial(board.heat, self.root),
            "power": partial(board.power, self.root),
        }
        for name, check in checks.items():
            try:
                yield from check()
            except (Problem, OSError, ValueError) as problem:
                yield Finding.of_fault(name, str(problem))

    def _open_store(self) -> Store:
        return Store.open(self.home.database, self.clock)

    def _terminal(self) -> Iterator[Finding]:
        if self.door is None:
            yield Finding("terminal", "warn", "not running", f"start it with `{self.home.how_to_start}`")
            return
        yield Finding("terminal", "ok", f"running as process {self.door.pid}")
        for part, problem in self.door.faults.items():
            # The clock has a check of its own below.
            if part != "clock":
                yield Finding.of_fault(part, problem)

    def _database(self) -> Iterator[Finding]:
        with self._open_store() as store:
            store.check_integrity()
            everyone = people.everyone(store)
            yield Finding("database", "ok", f"sound; {counted(len(everyone), 'person', 'people')}")
            if not store.flush_erasures():
                fix = "close whatever else has the database open, and run this again"
                yield Finding("database", "warn", "an erasure is still pending", fix)
            if face_only := sum(bool(p.faces) and not (p.cards or p.has_pin) for p in everyone):
                detail = (
                    f"{counted(face_only, 'person has', 'people have')} no card or PIN for when the door asks"
                )
                yield Finding("database", "warn", detail, "give each a PIN with `facelatch pin new NAME`")
        if self.home.database.stat().st_mode & 0o007:
            yield Finding(
                "database", "fail", "every user of this machine can read it", f"chmod o= {self.home.database}"
            )

    def _models(self) -> Iterator[Finding]:
        recipe = recognition.recipe_of(self.config)
        for name in provisioning.networks_for(recipe, self.home.models):
            model_files.prepared(self.home, name)
        with suppress(StoreProblem), self._open_store() as store:
            recognition.calibration_of(store, recipe)
        yield Finding("models", "ok", f"the {recipe.name} engine has what it needs")
        if self.config.liveness.policy == PHOTOS_MAY_OPEN:
            yield Finding("liveness", "warn", PHOTOS_MAY_OPEN, "facelatch config set liveness.policy check")
        elif not model_files.has(self.home, model_files.LIVENESS):
            yield Finding("liveness", "warn", "there is no passive network", model_files.HOW_TO_FETCH)

    def _camera(self) -> Iterator[Finding]:
        source = self.door.source if self.door else shown_source(self.config.camera.source)
        if source == NO_CAMERA:
            yield Finding("camera", "warn", "none is set", "facelatch config set camera.source picamera")
            return
        with self._open_store() as store:
            if self.door is None:
                with own_camera(self.home, self.config, store) as look:
                    look(Peek())
            if self.door is None or self.door.faces_work:
                yield Finding("camera", "ok", f"{source} gives pictures")
            elif not self.door.faults.keys() & {"camera", "vision"}:
                yield Finding(
                    "camera", "warn", f"{source} has given no picture yet", "run this again in a moment"
                )
            if not door_memory.scene(store):
                fix = "with nobody in view, run `facelatch camera learn`"
                yield Finding("camera", "warn", "the empty scene is not learnt yet", fix)

    def _pins(self) -> Iterator[Finding]:
        yield from wiring.boot_pulls(self.config)
        yield from wiring.release_inputs(self.config)
        if not self.config.real_pins:
            yield Finding(
                "pins", "warn", "simulated, so no lock is driven", "facelatch config set pins.driver lgpio"
            )
            return
        yield from self._boot_state()
        lgpio_factory(self.config.pins.chip).close()
        yield Finding("pins", "ok", "lgpio finds the header")
        yield from wiring.output_after_a_kill(self.root)

    def _boot_state(self) -> Iterator[Finding]:
        """The installer writes this line, and a later change of the lock's settings leaves it behind."""
        lock, boot_config = self.config.lock, self.root / "boot/firmware/config.txt"
        line = wiring.locking_line(lock.pin, active_high=lock.active_high)
        if self.home.installed and boot_config.exists():
            # Latin-1 reads any bytes.
            if f"\n{line}" in boot_config.read_text("latin-1"):
                yield Finding("boot state", "ok", f"config.txt holds GPIO {lock.pin} locked")
            else:
                detail = f"config.txt does not hold GPIO {lock.pin} locked, so the door may open at each boot"
                yield Finding("boot state", "fail", detail, "run `sudo deploy/install` again, and reboot")

    def _link(self, check: Callable[[Home, Config, Store], Iterator[Finding]]) -> Iterator[Finding]:
        # A database that cannot be opened has been reported already.
        with suppress(StoreProblem), self._open_store() as store:
            yield from check(self.home, self.config, store)

    def _clock(self) -> Iterator[Finding]:
        with self._open_store() as store:
            by_hand = door_memory.clock_set_during(store, system_clock.boot_id())
            is_set = by_hand or not self.config.clock_needs_setting or system_clock.is_synchronised()
            problem = ClockTrust(is_set, door_memory.trusted_until(store)).problem(self.clock.unix())
        if problem := self.door.faults.get("clock") if self.door else problem:
            raise Problem(problem)
        yield Finding("clock", "ok", f"trusted: {local_text(self.clock.unix(), self.config.zone)}")
