"""Listing folders of pictures as a person would."""

import re
from pathlib import Path

LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def files_in(folder: Path) -> list[Path]:
    """In natural order (2 before 10), without hidden files and what desktops leave behind."""
    return [path for path in _entries(folder) if path.is_file()]


def people_folders(folder: Path) -> dict[str, list[Path]]:
    """The files in each subfolder, by the subfolder's name."""
    return {path.name: files_in(path) for path in _entries(folder) if path.is_dir()}


def _entries(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    shown = (path for path in folder.iterdir() if path.name[0] != "." and path.name.casefold() not in LITTER)
    return sorted(sorted(shown), key=natural)
