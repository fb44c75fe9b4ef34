"""Each network by itself: against OpenCV, and against what this processor can do at best."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facelatch import model_files, recognition
from facelatch.bench.material import Material, ScratchHome
from facelatch.bench.peers import OpenCvZoo
from facelatch.bench.timing import Figure, contest, cost_of, typical
from facelatch_models.faces import unit
from facelatch_models.networks.catalogue import PUBLISHED
from facelatch_models.networks.rewrite import unpack
from facelatch_models.networks.session import Network
from facelatch_models.recipes import RECIPES

INPUT_SIZES = {"yunet": (128, 160), "minifasnet": (80, 80), "sface": (112, 112), "sface-int8": (112, 112)}
EXACT_COSINE = 0.9999
RUNS = 20
PEAK_SIDE = 768


def against_opencv(
    scratch: ScratchHome, material: Material, zoo: OpenCvZoo, *, exact: bool
) -> Iterator[Figure]:
    engine = recognition.build_engine(scratch.home, RECIPES["neural" if exact else "neural-int8"])
    found = [(frame, engine.faces_in_photo(frame)) for frame in material.visit[::3]]
    crops = np.array([engine.aligner.align(frame, faces[0]) for frame, faces in found if faces])
    ours, theirs = engine.describers[0].transform, zoo.recogniser.feature
    case = "SFace, exact" if exact else "SFace, int8"
    peers = {"OpenCV": (lambda: [cost_of(theirs, crop) for crop in crops], 2)}
    yield from contest(case, lambda: [cost_of(ours, crop[None]) for crop in crops], peers)
    expected = np.vstack([np.array(theirs(crop), np.float32) for crop in crops])
    cosine = float((unit(ours(crops)) * unit(expected)).sum(axis=1).min())
    figure = Figure(case, "lowest cosine to OpenCV", cosine, "")
    yield replace(figure, target=f"over {EXACT_COSINE}", met=cosine > EXACT_COSINE) if exact else figure


def against_peak(scratch: ScratchHome) -> Iterator[Figure]:
    """The peak is measured, as a large matrix product in the same runtime and arithmetic."""
    peaks = {integers: _peak_macs_per_ms(integers) for integers in (False, True)}
    for integers, peak in peaks.items():
        yield Figure("arithmetic peak", "int8" if integers else "float32", peak / 1e6, "GMAC/s")
    for name, size in INPUT_SIZES.items():
        network, picture = (
            Network(model_files.prepared(scratch.home, name)),
            np.full((*size, 3), 128, np.uint8),
        )
        ms = typical(cost_of(network.run, picture) for _ in range(RUNS)).cpu_ms
        macs = _multiplications((scratch.home.models / PUBLISHED[name].file).read_bytes(), size)
        subject = f"{name}: {macs / 1e6:.0f} MMAC in {ms:.2f} ms"
        yield Figure("arithmetic peak", subject, 100 * macs / ms / peaks[name.endswith("int8")], "% of peak")


def _multiplications(published: bytes, size: tuple[int, int]) -> float:
    """In the convolutions and matrix products of the published graph, for a picture of this size."""
    model, nodes, weights = unpack(published)
    height, width = (axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim[2:])
    values = onnx.shape_inference.infer_shapes(model).graph.value_info
    places = {v.name: math.prod(axis.dim_value for axis in v.type.tensor_type.shape.dim[2:]) for v in values}
    products = (node for node in nodes if node.op_type in ("Conv", "Gemm", "MatMul"))
    total = sum(weights[node.input[1]].size * places.get(node.output[0], 1) for node in products)
    return total * math.prod(size) / (height * width)


def _peak_macs_per_ms(integers: bool) -> float:
    kinds, shape = onnx.TensorProto, [1, 3, PEAK_SIDE // 3, PEAK_SIDE]
    matrix = numpy_helper.from_array(
        np.ones((PEAK_SIDE, 4 * PEAK_SIDE), np.int8 if integers else np.float32), "matrix"
    )
    nodes = [
        helper.make_node("Cast", ["picture"], ["rows"], to=kinds.UINT8 if integers else kinds.FLOAT),
        helper.make_node("MatMulInteger" if integers else "MatMul", ["rows", "matrix"], ["product"]),
    ]
    ends = [helper.make_tensor_value_info("picture", kinds.FLOAT, shape)]
    results = [helper.make_tensor_value_info("product", kinds.INT32 if integers else kinds.FLOAT, None)]
    graph = helper.make_graph(nodes, "peak", ends, results, [matrix])
    with tempfile.NamedTemporaryFile() as file:
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10), file.name
        )
        network = Network(Path(file.name))
    picture = np.ones((*shape[2:], 3), np.uint8)
    return 4 * PEAK_SIDE**3 / min(cost_of(network.run, picture).cpu_ms for _ in range(RUNS))
