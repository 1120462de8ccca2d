"""`python -m training.layer_graph` writes one BERT layer as an ONNX graph with no weights.

The package ships the result, as importing `onnx` would add most of a second to every command.
"""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from misstep.embeddings.int8 import EPSILON, LAYER_GRAPH

WIDTH, WIDENED, HEADS = 384, 1536, 12  # of both base models
STEP, ZERO = np.float32(1 / 127), np.uint8(128)
CONTRIB = "com.microsoft"


def layer_graph() -> bytes:
    """Rows of one length in and out. No step mixes two rows, or scales one by another's range."""
    nodes: list[NodeProto] = []
    tensors: list[TensorProto] = []

    def node(op: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                tensors.append(numpy_helper.from_array(np.asarray(value), f"value{len(tensors)}"))
            names.append(value if isinstance(value, str) else tensors[-1].name)
        output = f"node{len(nodes)}"
        nodes.append(helper.make_node(op, names, [output], domain=domain, **attributes))
        return output

    def weight(name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        tensor = TensorProto(name=name, dims=shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        tensors.append(tensor)
        return name

    def quantised(hidden: str) -> tuple[str, str]:
        """Whole numbers, with each token scaled to fill their range, and each token's peak."""
        highest, lowest = (node(op, hidden, axes=[-1]) for op in ("ReduceMax", "ReduceMin"))
        peak = node("Max", highest, node("Neg", lowest), np.float32(1e-6))
        scaled = node("Mul", hidden, node("Reciprocal", peak))
        return node("QuantizeLinear", scaled, STEP, ZERO), peak

    def linear(given: tuple[str, str], name: str, inputs: int = WIDTH, outputs: int = WIDTH) -> str:
        whole, peak = given
        matrix = weight(f"{name}.weight", inputs, outputs, kind=TensorProto.INT8)
        scale = weight(f"{name}.weight.scale", outputs)
        product = node("MatMulIntegerToFloat", whole, matrix, STEP, scale, ZERO, domain=CONTRIB)
        return node("Add", node("Mul", product, peak), weight(f"{name}.bias", outputs))

    def add_and_normalise(hidden: str, change: str, name: str, inputs: int) -> str:
        summed = node("Add", linear(quantised(change), f"{name}.dense", inputs), hidden)
        norm = (weight(f"{name}.LayerNorm.{part}", WIDTH) for part in ("weight", "bias"))
        return node("LayerNormalization", summed, *norm, epsilon=EPSILON)

    given = quantised("hidden")
    parts = [linear(given, f"attention.self.{role}") for role in ("query", "key", "value")]
    attended = node("MultiHeadAttention", *parts, domain=CONTRIB, num_heads=HEADS)
    hidden = add_and_normalise("hidden", attended, "attention.output", WIDTH)
    widened = linear(quantised(hidden), "intermediate.dense", outputs=WIDENED)
    hidden = add_and_normalise(hidden, node("Gelu", widened, domain=CONTRIB), "output", WIDENED)

    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", "length", WIDTH])
        for name in ("hidden", hidden)
    )
    graph = helper.make_graph(nodes, "layer", [first], [last], tensors)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
    model: bytes = helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
    return model


if __name__ == "__main__":
    LAYER_GRAPH.write_bytes(layer_graph())
