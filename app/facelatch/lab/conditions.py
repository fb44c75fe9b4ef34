"""What a photo's file name says about how it was taken. The words are Yale's, and a few more."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facelatch.lab.crops import Crops

NEUTRAL, LIGHT = "neutral", "light"
EXPRESSIONS = ("happy", "sad", "sleepy", "surprised", "wink", "smile", "angry", "scream", "expression")


def conditions_of(crops: Crops) -> NDArray[np.str_]:
    """For each photo, `LIGHT` or one of `EXPRESSIONS` if its name holds that word, or else `NEUTRAL`."""
    return np.array([_condition(file) for file in crops.files])


def _condition(file: Path) -> str:
    # A name such as Sadie_01 begins with the person's own, which says nothing of the photo.
    name = file.name.casefold().removeprefix(file.parent.name.casefold())
    return next((word for word in (LIGHT, *EXPRESSIONS) if word in name), NEUTRAL)
