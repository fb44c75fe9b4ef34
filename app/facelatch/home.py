"""Where a terminal keeps its files."""

import os
import stat
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from facelatch.errors import Problem


def sync(path: Path) -> None:
    """Make a file's content, or the names in a folder, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes, mode: int) -> None:
    """Replace a file so that a power cut leaves either the old one or the new one."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".new-") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    sync(path.parent)


@dataclass(frozen=True)
class Home:
    config_dir: Path
    state_dir: Path
    run_dir: Path

    @classmethod
    def at(cls, folder: Path | None) -> Self:
        """Everything in one folder or, with None, in the places of an installed terminal."""
        if folder is None:
            return cls(Path("/etc/facelatch"), Path("/var/lib/facelatch"), Path("/run/facelatch"))
        folder = folder.expanduser().absolute()
        return cls(folder, folder, folder)

    @classmethod
    def of_side_process(cls) -> Self:
        """The one that its arguments name. Files that it makes from now on are as private as the rest."""
        home = cls.at(Path(sys.argv[1]) if sys.argv[1:] else None)
        os.umask(home.umask)
        return home

    @property
    def installed(self) -> bool:
        return self.config_dir != self.state_dir

    @property
    def folder(self) -> str | None:
        """What to give `at` in another process."""
        return None if self.installed else str(self.state_dir)

    @property
    def how_to_start(self) -> str:
        """Run by hand, an installed terminal would have no watchdog, and nothing to lock the door after a crash."""
        return "sudo systemctl start facelatch" if self.installed else "facelatch run"

    @property
    def umask(self) -> int:
        """An installed terminal shares its files with the administrators' group, and any other with nobody."""
        return 0o007 if self.installed else 0o077

    @property
    def config(self) -> Path:
        return self.config_dir / "facelatch.toml"

    @property
    def database(self) -> Path:
        return self.state_dir / "facelatch.db"

    @property
    def models(self) -> Path:
        return self.state_dir / "models"

    @property
    def keys(self) -> Path:
        """Secrets that belong in a backup."""
        return self.state_dir / "keys"

    @property
    def socket(self) -> Path:
        return self.run_dir / "facelatch.sock"

    @property
    def restoring(self) -> Path:
        """Exists only while a restore is under way, or after one was killed."""
        return self.state_dir / ".restoring"

    def finish_restore(self) -> None:
        """Call before reading anything: a restore that was killed is either completed or swept away."""
        if os.path.lexists(self.restoring):
            from facelatch.recovery import swap

            swap.settle(self)

    def check_not_upgrading(self) -> None:
        """The installer closes the folder to all but its owner, since a rollback would undo a removal.

        That alone does not stop root.
        """
        if self.installed and self.state_dir.exists():
            folder = self.state_dir.stat()
            if not folder.st_mode & stat.S_IRWXG and os.geteuid() != folder.st_uid:
                raise Problem("an upgrade is under way; wait for it or, if it was killed, run it again")

    def link_models(self, other: "Home") -> None:
        """For a scratch home. Each file is linked by itself, so replacing one here leaves the other's alone."""
        self.models.mkdir()
        for model in other.models.glob("*.onnx"):
            (self.models / model.name).symlink_to(model)

    def write(self, path: Path, content: bytes) -> None:
        replace_file(path, content, 0o666 & ~self.umask)
