"""Rewrites of the published graphs that keep their arithmetic and let onnxruntime run them fast."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Weights = dict[str, NDArray[Any]]
Nodes = list[onnx.NodeProto]


def prepare(name: str, published: bytes) -> bytes:
    """The graph that the door runs, from the published file of the network `name`."""
    model = onnx.load_from_string(published)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = _replace_prelu(_fold_constants(list(graph.node), weights), weights)
    # SFace lists its weights as inputs too, which stops onnxruntime from treating them as constant.
    picture, outputs = graph.input[0], list(graph.output)
    if name == "yunet":
        _free_picture_size(picture, outputs)
    used = dict.fromkeys(source for node in nodes for source in node.input if source in weights)
    tensors = [numpy_helper.from_array(weights[source], source) for source in used]
    rewritten = helper.make_graph(nodes, name, [picture], outputs, tensors)
    return helper.make_model(rewritten, opset_imports=model.opset_import, ir_version=10).SerializeToString()


def _fold_constants(nodes: Nodes, weights: Weights) -> Nodes:
    """Unpack the block-quantised weights once, here, in place of on every run."""
    kept = []
    for node in nodes:
        inputs = [weights[source] for source in node.input if source in weights]
        constant = len(inputs) == len(node.input)
        if constant and node.op_type == "DequantizeLinear":
            settings = {attribute.name: attribute.i for attribute in node.attribute}
            values, *blocks = inputs
            block_of = np.arange(values.shape[settings["axis"]]) // settings["block_size"]
            scale, zero = (block.take(block_of, settings["axis"]).astype(np.float32) for block in blocks)
            weights[node.output[0]] = (values - zero) * scale
        elif constant and node.op_type == "Reshape":
            weights[node.output[0]] = inputs[0].reshape(inputs[1])
        else:
            kept.append(node)
    return kept


def _replace_prelu(nodes: Nodes, weights: Weights) -> Nodes:
    """PReLU(x) = a·x + (1 − a)·relu(x), with each product as a 1×1 depthwise convolution.

    onnxruntime's own PRelu is scalar code, and forces two changes of memory layout around itself.
    """

    def scaled(source: str, factors: NDArray[Any], target: str) -> onnx.NodeProto:
        weights[f"{target}.factors"] = factors.reshape(-1, 1, 1, 1).astype(np.float32)
        inputs = [source, f"{target}.factors"]
        return helper.make_node("Conv", inputs, [target], group=factors.size, kernel_shape=[1, 1])

    rewritten = []
    for node in nodes:
        if node.op_type != "PRelu":
            rewritten.append(node)
            continue
        source, slope, result = node.input[0], weights[node.input[1]], node.output[0]
        between, bent, straight = (f"{result}.{part}" for part in ("between", "bent", "straight"))
        if (slope <= 1).all():
            # A factor that is not negative passes through relu, which then fuses into the convolution.
            rewritten += [scaled(source, 1 - slope, between), helper.make_node("Relu", [between], [bent])]
        else:
            rewritten += [helper.make_node("Relu", [source], [between]), scaled(between, 1 - slope, bent)]
        rewritten += [scaled(source, slope, straight), helper.make_node("Add", [straight, bent], [result])]
    return rewritten


def _free_picture_size(picture: onnx.ValueInfoProto, outputs: list[onnx.ValueInfoProto]) -> None:
    """YuNet is published for 640×640 only, but works on any multiple of 32."""
    for axis, label in ((2, "height"), (3, "width")):
        picture.type.tensor_type.shape.dim[axis].dim_param = label
    for output in outputs:
        output.type.tensor_type.shape.dim[1].dim_param = f"{output.name}_cells"
