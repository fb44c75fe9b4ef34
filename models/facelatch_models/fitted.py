"""The statistics that ship with the engines. Each file is made by one of `scripts/fit_*.py`."""

from pathlib import Path

import numpy as np

from facelatch_models.stages import Arrays

FOLDER = Path(__file__).parent / "shipped"


def load_fitted(name: str) -> Arrays:
    with np.load(FOLDER / f"{name}.npz", allow_pickle=False) as archive:
        return dict(archive)


def save_fitted(name: str, arrays: Arrays) -> None:
    np.savez_compressed(FOLDER / f"{name}.npz", allow_pickle=False, **arrays)
