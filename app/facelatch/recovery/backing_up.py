"""Making one backup. The door goes on working meanwhile."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facelatch import config_file
from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.home import Home, sync
from facelatch.recovery import archive, freshness, sealing
from facelatch.store import entries, ledger
from facelatch.store.database import Store, new_id
from facelatch.store.problems import Damaged, StoreProblem

# A setting may name a certificate, which belongs in a backup, or a video, which does not.
LARGEST_NAMED_FILE_BYTES = 1 << 20
UNFINISHED = ".facelatch-unfinished-"


def check_target(path: Path) -> None:
    if not path.parent.is_dir():
        raise Problem(f"there is no folder {path.parent}; if it is on a disk, check that the disk is mounted")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or sealing.looks_sealed(path))):
        raise Problem(f"{path} exists and is not a backup, so it was not replaced; name another file")


def make(home: Home, store: Store, path: Path, key: sealing.SealingKey) -> archive.Manifest:
    """A damaged database is refused, or its backups would push out the last good one."""
    check_target(path)
    store.check_integrity()
    manifest = archive.Manifest(new_id(), store.clock.unix())
    files = (home.config, *key_files(home, config_file.load(home)), *_model_files(home))
    contents: dict[Path, archive.Content] = {file: file for file in files}
    contents[ledger.beside(home.database)] = b"".join(line + b"\n" for line in _committed_lines(store))
    with _snapshot(home, store) as database, _replacing(path) as file:
        contents[home.database] = database
        archive.pack(file, key, manifest, {archive.name_for(home, at): held for at, held in contents.items()})
    return manifest


def record(home: Home, store: Store, actor: str, manifest: archive.Manifest) -> None:
    """The line in the ledger tells a restore that this ledger has been kept ever since."""
    ledger.append(ledger.beside(home.database), [ledger.line_of(entries.entry(store, backup=manifest.id))])
    freshness.note(home, made_at=manifest.made_at)
    with store.change(actor) as change:
        change.audit("backup_made", reason=manifest.id[:8])


def key_files(home: Home, config: Config | None) -> list[Path]:
    """Secrets and certificates. A home may be a folder with other things in it, and those are left out."""
    fleet = home.state_dir / "fleet"
    found = [*home.keys.rglob("*"), *home.state_dir.glob("*.key")]
    found += [path for path in fleet.rglob("*") if not path.is_relative_to(fleet / "jetstream")]
    found += home.config_dir.rglob("*") if home.installed else ()
    found += _named_in(home, config) if config else ()
    return sorted(
        {path for path in found if path.is_file() and path != home.config and path.suffix != ".lock"}
    )


def _named_in(home: Home, config: Config) -> Iterator[Path]:
    for key in config_file.settings():
        if isinstance(value := config_file.value_of(config, key), str) and key != "camera.source":
            path = Path(os.path.normpath(home.config_dir / value))
            # Not `Path.is_file`, which raises for a text too long to be a name.
            is_ours = path.is_relative_to(home.state_dir) and os.path.isfile(path)  # noqa: PTH113
            if is_ours and path.stat().st_size <= LARGEST_NAMED_FILE_BYTES:
                yield path


def _model_files(home: Home) -> list[Path]:
    """So that a new card needs no network. The prepared graphs are a cache."""
    return sorted(path for path in home.models.glob("*.onnx") if not path.name.startswith("prepared-"))


def _committed_lines(store: Store) -> list[bytes]:
    """A restore takes the backup's own lines as applied, so none may be ahead of the snapshot that follows."""
    revision, lines = store.revision, ledger.lines(ledger.beside(store.path))
    return [line for line in lines if not (entry := ledger.entry_of(line)) or entry.revision <= revision]


def _snapshot(home: Home, store: Store) -> BinaryIO:
    try:
        return store.snapshot(home.state_dir)
    except Damaged:
        raise
    except (StoreProblem, OSError):
        # A full card must not stand in the way of a backup.
        return store.snapshot(None)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """An older backup of that name stays until the new one is whole and on the disk."""
    path = path.resolve()
    draft = path.with_name(UNFINISHED + secrets.token_hex(4))
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync(path.parent)
    except OSError as error:
        if error.filename not in (None, draft, str(draft)):
            raise
        raise Problem(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(draft):
            draft.unlink()
