"""Arrays as bytes for the store: plain numbers, never pickle."""

import io
from typing import Any

import numpy as np

from facelatch_models.faces import Floats
from facelatch_models.stages import Arrays


def pack(arrays: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack(packed: bytes) -> Arrays:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        return dict(archive)


def vector_bytes(template: Floats) -> bytes:
    return template.astype("<f4").tobytes()


def vectors(stored: list[bytes]) -> Floats:
    """One row for each."""
    return np.frombuffer(b"".join(stored), "<f4").reshape(len(stored), -1)
