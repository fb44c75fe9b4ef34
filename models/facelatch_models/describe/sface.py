"""SFace (Zhong and others): a MobileNet that turns an aligned face into 128 numbers."""

from pathlib import Path

import numpy as np

from facelatch_models.faces import Floats, Image
from facelatch_models.networks.session import Network


class SFace:
    def __init__(self, graph: Path) -> None:
        self._network = Network(graph)

    def transform(self, crops: Image) -> Floats:
        """(n, 112, 112, 3) crops in B, G, R order to (n, 128). The network itself wants R, G, B."""
        return np.vstack([self._network.run(crop[..., ::-1])[0] for crop in crops])
