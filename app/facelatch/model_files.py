"""Getting the published networks into a home, checked, and preparing them for onnxruntime."""

import hashlib
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facelatch.errors import Problem
from facelatch.home import Home
from facelatch_models.networks.catalogue import PUBLISHED, REWRITE_VERSION, Published
from facelatch_models.stages import Stage

LIVENESS = "minifasnet"
HOW_TO_FETCH = "run `facelatch engine fetch`, with --models DIR if you have the files"


def has(home: Home, name: str) -> bool:
    return (home.models / PUBLISHED[name].file).exists()


@contextmanager
def gathered(
    names: Iterable[str], folder: Path | None, mirror: str | None = None
) -> Iterator[dict[str, Path]]:
    """The checked files, from `folder` or else downloaded. No home is touched, so a failure changes nothing."""
    with tempfile.TemporaryDirectory() as downloads:
        files = {}
        for name in names:
            published = PUBLISHED[name]
            if folder:
                files[name] = folder / published.file
            else:
                from facelatch.downloading import download

                files[name] = download(published, Path(downloads), mirror)
            _check(published, files[name], "take it from its publisher")
        yield files


def install(home: Home, files: dict[str, Path]) -> None:
    from facelatch_models.networks.rewrite import prepare

    for name, file in files.items():
        published = file.read_bytes()
        home.models.mkdir(exist_ok=True)
        home.write(home.models / PUBLISHED[name].file, published)
        if not _cached(home, name):
            _cache(home, name, prepare(name, published))


def prepared(home: Home, name: str) -> Path:
    """The rewritten graph. It is a cache: if it is missing, damaged or of another version, it is made again."""
    published = home.models / PUBLISHED[name].file
    _check(PUBLISHED[name], published, HOW_TO_FETCH)
    return _cached(home, name) or _cache(home, name, _prepare_apart(name, published))


def built(home: Home, stage: Stage) -> Any:
    """One stage by itself, with its network if it has one."""
    return stage.build({stage.network: prepared(home, stage.network)} if stage.network else {})


def forget_prepared(home: Home, name: str) -> None:
    for cached in home.models.glob(f"prepared-{name}.*"):
        cached.unlink(missing_ok=True)


def _cached(home: Home, name: str) -> Path | None:
    files = (path for path in home.models.glob(f"prepared-{name}.*") if path.is_file())
    return next((path for path in files if path.name == _cache_name(name, _blocks(path))), None)


def _cache(home: Home, name: str, graph: bytes) -> Path:
    forget_prepared(home, name)
    cached = home.models / _cache_name(name, [graph])
    home.write(cached, graph)
    return cached


def _prepare_apart(name: str, published: Path) -> bytes:
    """In a process of its own: the first worker after an upgrade would otherwise carry onnx until it ends."""
    command = [sys.executable, "-P", "-m", "facelatch_models.networks.rewrite", name]
    with published.open("rb") as source:
        done = subprocess.run(command, stdin=source, capture_output=True, check=False)
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").splitlines()[-1:] or [f"status {done.returncode}"]
        raise Problem(f"cannot prepare {published} ({last_words[0]})")
    return done.stdout


def _cache_name(name: str, content: Iterable[bytes]) -> str:
    checksum = 0
    for block in content:
        checksum = zlib.crc32(block, checksum)
    return f"prepared-{name}.{REWRITE_VERSION}-{checksum:08x}.onnx"


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _check(published: Published, path: Path, remedy: str) -> None:
    if not path.is_file():
        raise Problem(f"the model file {path} is missing; {remedy}")
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != published.sha256:
            raise Problem(f"the model file {path} is not the published one (its SHA-256 differs); {remedy}")
