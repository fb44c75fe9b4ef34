"""Backups that a timer makes, with a key that cannot open them."""

import re
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from facelatch import service_access
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.recovery import backing_up, freshness
from facelatch.recovery.sealing import SealingKey
from facelatch.recovery.settings import BackupSection
from facelatch.store.database import Store

# It lies on the backup disk, so an empty mount point is not mistaken for the disk.
MARKER = "facelatch-backups.txt"
MARKER_TEXT = "facelatch puts its backups here for as long as this file exists.\n"
# What facelatch-backup.service may write to.
SERVICE_FOLDERS = ("/mnt", "/media", "/srv", "/var/backups")


class _StoredKey(SealingKey, frozen=True):
    """A key with one wrong bit would go on making backups that no passphrase opens. Older files have no checksum."""

    checksum: int | None = None


def check_folder(home: Home, folder: Path) -> None:
    if not folder.is_dir():
        raise Problem(f"there is no folder {folder}; mount the disk, or make the folder")
    if home.installed and not any(map(folder.resolve().is_relative_to, SERVICE_FOLDERS)):
        raise Problem(f"the timer cannot write to {folder}; choose a folder in {', '.join(SERVICE_FOLDERS)}")
    service_access.check_writable(home, folder)


def shares_disk_with(home: Home, folder: Path) -> bool:
    return folder.stat().st_dev == home.state_dir.stat().st_dev


def prepare(home: Home, folder: Path, key: SealingKey) -> None:
    (folder / MARKER).write_text(MARKER_TEXT)
    home.keys.mkdir(exist_ok=True)
    home.write(_key_file(home), msgspec.json.encode(_StoredKey(**asdict(key), checksum=_checksum(key))))


def run(home: Home, store: Store, settings: BackupSection, actor: str) -> Path:
    """Old backups go only once the new one is whole."""
    folder = Path(settings.folder)
    if not (folder / MARKER).exists():
        raise Problem(
            f"the backup disk is not at {folder}; plug it in, or set up a new one with `facelatch backups schedule`"
        )
    for leftover in folder.glob(f"{backing_up.UNFINISHED}*"):
        # An age, since several doors may share the folder.
        if store.clock.unix() - leftover.stat().st_mtime > freshness.DAY_S:
            leftover.unlink(missing_ok=True)
    path = next_name(store, folder)
    backing_up.record(home, store, actor, backing_up.make(home, store, path, _key(home)))
    for _, surplus in _numbered(store, folder)[: -settings.keep]:
        surplus.unlink()
    freshness.note(home, failure=None)
    return path


def note_failure(home: Home, store: Store | None, actor: str, cause: str) -> None:
    """Whatever failed may well stop these two as well."""
    with suppress(OSError):
        freshness.note(home, failure=cause)
    if store:
        with suppress(Problem), store.change(actor) as change:
            change.audit("backup_failed", reason=cause)


def next_name(store: Store, folder: Path) -> Path:
    """Numbered, because a clock that is wrong must not decide which backup is the oldest."""
    number = max((number for number, _ in _numbered(store, folder)), default=0) + 1
    when = datetime.fromtimestamp(store.clock.unix(), UTC)
    return folder / f"{_prefix(store)}-{number:05}-{when:%Y-%m-%d}.backup"


def _numbered(store: Store, folder: Path) -> list[tuple[int, Path]]:
    """This door's own, oldest first."""
    pattern = re.compile(rf"{_prefix(store)}-([0-9]+)-[0-9-]+\.backup")
    return sorted(
        (int(found[1]), path) for path in folder.iterdir() if (found := pattern.fullmatch(path.name))
    )


def _prefix(store: Store) -> str:
    return f"facelatch-{store.state('installation')[:8]}"


def _key_file(home: Home) -> Path:
    return home.keys / "backup.json"


def _checksum(key: SealingKey) -> int:
    return zlib.crc32(msgspec.json.encode((key.stretching, key.public, key.secret)))


def _key(home: Home) -> SealingKey:
    with suppress(FileNotFoundError, ValueError):
        key = msgspec.json.decode(_key_file(home).read_bytes(), type=_StoredKey)
        is_shaped = key.stretching.within_limits and len(key.public) == len(key.secret) == 32
        if is_shaped and key.checksum in (None, _checksum(key)):
            return key
    raise Problem(f"{_key_file(home)} is missing or damaged; run `facelatch backups schedule` again")
