"""The ways in which the database itself can fail."""

from pathlib import Path

from facelatch.errors import Problem


class StoreProblem(Problem):
    """The database itself failed, as opposed to refusing a change."""


class Damaged(StoreProblem):
    """Only a restore will help."""


class TooNew(StoreProblem):
    """Only an upgrade will help."""


class InUse(StoreProblem):
    """A restore and another program both want the database."""


def problem_of(path: Path, error: Exception) -> StoreProblem:
    kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
    cause = {
        "SQLITE_BUSY": "is locked by another program; try again",
        "SQLITE_FULL": "cannot grow: the disk is full",
        "SQLITE_READONLY": "is read-only; check the disk and the file's permissions",
        "SQLITE_CANTOPEN": "cannot be opened; check the disk and the file's permissions",
        "SQLITE_CORRUPT": "is damaged; it was left as it is",
        "SQLITE_NOTADB": "is damaged; it was left as it is",
        "SQLITE_IOERR": "cannot be read or written; the disk may be full or failing",
    }.get(kind, f"failed: {error}")
    problem = Damaged if kind in ("SQLITE_CORRUPT", "SQLITE_NOTADB") else StoreProblem
    return problem(f"{path} {cause}")
