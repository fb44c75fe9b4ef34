"""The installed terminal, through its own command line: the installer knows nothing of its insides."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from installer.layout import ACCOUNT, CONFIG, CURRENT
from installer.system import attempt, run, say

_PROGRAM = CURRENT / "bin/facelatch"
_AS_SERVICE: dict[str, Any] = {
    "user": ACCOUNT,
    "group": ACCOUNT,
    "extra_groups": [],
    "cwd": "/",
    # A stray FACELATCH_HOME or PYTHONPATH would point it elsewhere. A proxy for the download is kept.
    "env": {key: value for key, value in os.environ.items() if not key.startswith(("FACELATCH_", "PYTHON"))},
}


def settings() -> dict[str, Any]:
    rows = map(json.loads, _facelatch("config", "show", "--json").splitlines())
    return {row["key"]: row["value"] for row in rows}


def status() -> dict[str, Any]:
    """Empty if it does not answer."""
    if not _PROGRAM.exists():
        return {}
    done = attempt(_PROGRAM, "status", "--json", **_AS_SERVICE)
    return {} if done.returncode else json.loads(done.stdout)


def configure(engine: str | None, models: Path | None, timezone: str | None, changes: dict[str, str]) -> None:
    """Makes the home if there is none. Otherwise changes only what is named."""
    with _model_options(models) as model_options:
        if not CONFIG.exists():
            _facelatch("init", *_option("--engine", engine), *_option("--timezone", timezone), *model_options)
            changes = {"camera.source": "picamera"} | changes
        else:
            changes = ({"clock.timezone": timezone} if timezone else {}) | changes
            if engine and engine != settings()["recognition.engine"]:
                _facelatch("engine", "use", engine, *model_options)
            elif models:
                _facelatch("engine", "fetch", *model_options)
    # Real pins come last, so that a power cut cannot leave them on with half of the wiring.
    for key in sorted(changes, key=lambda key: key == "pins.driver"):
        say(_facelatch("config", "set", key, changes[key]).strip())


def _facelatch(*arguments: str) -> str:
    return run(_PROGRAM, *arguments, **_AS_SERVICE)


def _option(name: str, value: str | None) -> list[str]:
    return [name, value] if value else []


@contextmanager
def _model_options(models: Path | None) -> Iterator[list[str]]:
    """The service's user cannot read a home folder, so it gets copies."""
    with tempfile.TemporaryDirectory() as copies:
        Path(copies).chmod(0o755)
        for file in models.glob("*.onnx") if models else ():
            shutil.copyfile(file, Path(copies, file.name))
        yield ["--models", copies] if models else []
