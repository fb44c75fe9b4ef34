"""MiniFASNetV2 (Minivision): does one frame look like a person, or like a print or a screen?"""

from pathlib import Path

import cv2
import numpy as np

from facelatch_models.faces import Box, Image
from facelatch_models.networks.session import Network

INPUT_PX = 80
# The network was trained to see the face with its surroundings, where a picture's edge would be.
CONTEXT = 2.7
LIVE_CLASS = 1

# Real faces score from about 0.1 up, and prints held in the hand mostly below 0.001. Screens score anything.
LIVE_ABOVE = 0.08
PICTURE_BELOW = 0.01
NO_OPINION = 0.03
MIN_COLOUR_SPREAD = 0.025


class PassiveLiveness:
    def __init__(self, graph: Path) -> None:
        self._network = Network(graph)

    def live_probability(self, image: Image, box: Box) -> float:
        """From 0 to 1, or `NO_OPINION` for a picture without colour."""
        height, width = image.shape[:2]
        view = box.grown(min(CONTEXT, width / box.width, height / box.height))
        left = round(min(max(view.x, 0), width - view.width))
        top = round(min(max(view.y, 0), height - view.height))
        patch = image[top : top + round(view.height), left : left + round(view.width)]
        # Plain linear sampling, as in training: the aliasing of a screen's grid is part of the evidence.
        patch = np.asarray(cv2.resize(patch, (INPUT_PX, INPUT_PX)), np.uint8)
        # The network knows colour cameras only: it takes grey faces for prints, and tinted prints for faces.
        if _colour_spread(patch) < MIN_COLOUR_SPREAD:
            return NO_OPINION
        logits = self._network.run(patch)[0][0]
        odds = np.exp(logits - logits.max())
        return float(odds[LIVE_CLASS] / odds.sum())


def _colour_spread(patch: Image) -> float:
    """The width of the cloud of colours over its length. Grey, tinted or not, is a line."""
    variances = np.linalg.eigvalsh(np.cov(patch[::2, ::2].reshape(-1, 3), rowvar=False))
    return float(np.sqrt(abs(variances[-2]) / (variances[-1] + 1)))
