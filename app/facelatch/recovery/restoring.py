"""Restoring a backup: everything is prepared and checked beside the home, and only then put in place."""

import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from facelatch import config_file
from facelatch.clocks import Clock
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.recovery import archive, backing_up, configuring, freshness, merging, swap
from facelatch.recovery.configuring import Configured
from facelatch.recovery.merging import Merged
from facelatch.recovery.replaced import Replaced, open_copy
from facelatch.recovery.sealing import OpeningKey, Sealed
from facelatch.store import ledger, people
from facelatch.store.database import Store, new_id
from facelatch.terminal.live import sole_use
from facelatch.text import counted

MAX_LEDGER_BYTES = 64_000_000


@dataclass(frozen=True)
class Wishes:
    actor: str
    ledgers: tuple[Path, ...] = ()
    config: configuring.Whose | None = None
    replace_other_door: bool = False


@dataclass(frozen=True)
class Outcome:
    """`kept` is an encrypted copy of the database that was replaced, if that was damaged or another door's."""

    made_at: float
    configured: Configured
    merged: Merged
    kept: Path | None
    was_damaged: bool


def restore(
    home: Home,
    clock: Clock,
    file: Path,
    wishes: Wishes,
    ask_passphrase: Callable[[], str],
    approve: Callable[[Outcome], bool],
) -> Outcome:
    """The home stays as it is unless `approve` agrees."""
    sealed, other_ledgers = Sealed(file), {path: _lines_of(path) for path in wishes.ledgers}
    if home.run_dir.exists():
        # Nobody should type a passphrase only to hear this.
        with sole_use(home):
            pass
    key = sealed.key_for(ask_passphrase())
    sealed.verify(key)
    with _folders_for(home), sole_use(home), swap.drafting(home) as folder:
        manifest = archive.unpack(sealed, key, folder)
        draft = _Draft(home, clock, folder, wishes)
        outcome = draft.prepare(file, manifest, key, other_ledgers)
        if approve(outcome):
            path = ledger.beside(home.database)
            held = set(ledger.lines(path))
            ledger.append(
                path, [line for line in dict.fromkeys(outcome.merged.new_lines) if line not in held]
            )
            swap.commit(home)
    return outcome


class _Draft:
    def __init__(self, home: Home, clock: Clock, folder: Path, wishes: Wishes) -> None:
        self._home, self._clock, self._folder, self._wishes = home, clock, folder, wishes
        self._new = archive.as_home(folder)
        self._key_files = backing_up.key_files(home, configuring.readable_config(home))

    def prepare(
        self, file: Path, manifest: archive.Manifest, key: OpeningKey, other_ledgers: dict[Path, list[bytes]]
    ) -> Outcome:
        home, new = self._home, self._new
        home_ledger = ledger.lines(ledger.beside(home.database))
        with ExitStack() as stack:
            try:
                config_file.load(new)
                store = stack.enter_context(Store.open(new.database, self._clock, claimed=True))
                store.check_integrity()
            except Problem as problem:
                cause = str(problem).replace(f"{new.state_dir}/", "").replace(f"{new.config_dir}/", "")
                raise Problem(f"{file} cannot be restored: {cause}") from None
            installation = store.state("installation")
            _check_ledgers(other_ledgers, installation)
            replaced = open_copy(home, self._clock, stack, even_if_newer=self._wishes.replace_other_door)
            damaged = home.database.exists() and not (replaced and replaced.sound)
            owner = _owner(replaced, home_ledger)
            other_door = owner != installation and self._holds_people(replaced, file)
            kept = self._keep_encrypted(key) if damaged or other_door else None
            merged = merging.merge(
                store,
                manifest,
                self._wishes.actor,
                None if other_door else replaced,
                [home_ledger, *other_ledgers.values()],
            )
            store.compact()
        # The home's ledger is only ever added to.
        ledger.beside(new.database).unlink(missing_ok=True)
        noted_at = 0.0
        if owner == installation:
            self._keep_newer_keys()
            noted_at = freshness.read(home).made_at or 0.0
        last_backup = freshness.LastBackup(max(manifest.made_at, noted_at))
        home.write(freshness.path_in(new), msgspec.json.encode(last_backup))
        configured = configuring.configure(
            home, new, self._wishes.config, same_door=owner == installation, from_ledger=merged.settings
        )
        return Outcome(manifest.made_at, configured, merged, kept, damaged)

    def _holds_people(self, replaced: Replaced | None, file: Path) -> bool:
        count = people.count(replaced.store) if replaced and replaced.sound else 0
        if count and not self._wishes.replace_other_door:
            raise Problem(
                f"{file} is from another installation, and this one has {counted(count, 'person', 'people')}; "
                "add --replace to restore over them"
            )
        return bool(count)

    def _keep_encrypted(self, key: OpeningKey) -> Path:
        """A plain copy would hold names and faces that no later erasure could reach."""
        home, manifest = self._home, archive.Manifest(new_id(), self._clock.unix())
        name = f"replaced-{datetime.fromtimestamp(manifest.made_at, UTC):%Y-%m-%d}-{manifest.id[:8]}.backup"
        files = (home.config, home.database, Path(f"{home.database}-wal"), *self._key_files)
        with (self._new.state_dir / name).open("xb") as file:
            contents = {archive.name_for(home, path): path for path in files if path.is_file()}
            archive.pack(file, key.sealing, manifest, contents)
        return home.state_dir / name

    def _keep_newer_keys(self) -> None:
        """The door may have been paired, joined or given a new passphrase since."""
        held = {path for path in self._key_files if path.stat().st_size}
        for file, place in archive.unpacked_files(self._folder, self._home):
            if place in held and place != self._home.database:
                file.unlink()


def _owner(replaced: Replaced | None, home_ledger: list[bytes]) -> str | None:
    """Which installation the home belongs to."""
    if replaced and replaced.lineage:
        return replaced.lineage.installation
    return next((entry.installation for entry in map(ledger.entry_of, reversed(home_ledger)) if entry), None)


def _lines_of(path: Path) -> list[bytes]:
    if path.stat().st_size > MAX_LEDGER_BYTES:
        raise Problem(f"{path} is over {MAX_LEDGER_BYTES // 10**6} MB, far more than a ledger holds")
    lines = ledger.lines(path) if path.is_file() else []
    if not any(map(ledger.entry_of, lines)):
        raise Problem(f"{path} is not a ledger; name the facelatch.ledger of the old card")
    return lines


def _check_ledgers(ledgers: dict[Path, list[bytes]], installation: str) -> None:
    for path, lines in ledgers.items():
        if not any(entry and entry.installation == installation for entry in map(ledger.entry_of, lines)):
            raise Problem(f"{path} is the ledger of another installation than the backup's")


@contextmanager
def _folders_for(home: Home) -> Iterator[None]:
    """A home that was made for a restore goes again if nothing comes of it."""
    if home.installed and not (home.config_dir.exists() and home.state_dir.exists()):
        raise Problem(
            "facelatch is not installed here; run deploy/install first, or name a home with --home DIR"
        )
    is_new = not home.state_dir.exists()
    home.state_dir.mkdir(parents=True, exist_ok=True)
    if not home.installed and not any(home.state_dir.iterdir()):
        home.state_dir.chmod(0o700)
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise Problem(
            f"{home.state_dir} is full; a restore needs room for about three times the database"
        ) from None
    finally:
        if is_new and not home.database.exists() and not home.restoring.exists():
            shutil.rmtree(home.state_dir)
