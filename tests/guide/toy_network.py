"""A guide whose answers are known: it marks whatever is redder than it is blue."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.conftest import BACKDROP, SKIN

KIND_COLOURS = {"face": SKIN, "hand": (200, 40, 60), "body": (220, 220, 60)}


def save_toy_network(
    path, *, output="skin", channels=1, takes=TensorProto.UINT8, side=None, stride=None, gain=0.1, parts=False
):
    """With `parts`, it tells the KIND_COLOURS by their direction from the backdrop's, and points to no centres."""
    filters = {output: (np.tile([gain, 0, -gain], (channels, 1)), np.zeros(channels))}
    if parts:
        ways = np.subtract(list(KIND_COLOURS.values()), BACKDROP)
        weights = np.vstack([0.3 * ways / np.linalg.norm(ways, axis=1, keepdims=True), np.zeros((2, 3))])
        filters["parts"] = weights, -weights @ BACKDROP
    nodes = [
        helper.make_node("Cast", ["picture"], ["levels"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["levels"], ["planes"], perm=[0, 3, 1, 2]),
    ]
    constants = []
    for name, (weights, bias) in filters.items():
        nodes.append(helper.make_node("Conv", ["planes", f"{name}.weights", f"{name}.bias"], [name], strides=[2, 2]))
        constants += [
            numpy_helper.from_array(np.tile(np.float32(weights)[..., None, None] / 4, (2, 2)), f"{name}.weights"),
            numpy_helper.from_array(np.float32(bias), f"{name}.bias"),
        ]
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("picture", takes, [1, side or "height", side or "width", 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in filters],
        constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"stride": stride} if stride else {})
    onnx.save(model, path)
    return path
