"""SQLite through sqlite-utils. All SQL lives here. Start at `database.Store`."""

import sys
from importlib import import_module


def _load_sqlite_utils_alone() -> None:
    """It loads numpy and pandas wherever they are installed, only to learn their column types. That would cost
    the door process and every quick command a third of their start, and 13 MB.
    """
    hidden = [name for name in ("numpy", "pandas") if name not in sys.modules]
    # None in place of a module makes its import fail.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]


_load_sqlite_utils_alone()
