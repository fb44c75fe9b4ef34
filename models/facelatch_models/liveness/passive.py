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


class PassiveLiveness:
    def __init__(self, graph: Path) -> None:
        self._network = Network(graph)

    def live_probability(self, image: Image, box: Box) -> float:
        height, width = image.shape[:2]
        view = box.grown(min(CONTEXT, width / box.width, height / box.height))
        left = round(min(max(view.x, 0), width - view.width))
        top = round(min(max(view.y, 0), height - view.height))
        patch = image[top : top + round(view.height), left : left + round(view.width)]
        # Plain linear sampling, as in training: the aliasing of a screen's grid is part of the evidence.
        logits = self._network.run(np.asarray(cv2.resize(patch, (INPUT_PX, INPUT_PX)), np.uint8))[0][0]
        odds = np.exp(logits - logits.max())
        return float(odds[LIVE_CLASS] / odds.sum())
