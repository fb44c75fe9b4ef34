"""One quiet, single-threaded onnxruntime session per network."""

import os
from pathlib import Path

import numpy as np

from facelatch_models.faces import Floats, Image


class Network:
    def __init__(self, graph: Path) -> None:
        # The Linux wheels report usage unless this is set before the import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One thread costs the least energy per frame, and has no pool to spin in a closed box.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # A memory plan is kept per input shape, and photos come in every shape.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def run(self, image: Image) -> list[Floats]:
        """Feed one (height, width, 3) picture as floats from 0 to 255."""
        planes = np.ascontiguousarray(image.transpose(2, 0, 1)[None], np.float32)
        return self._session.run(None, {self._input: planes})
