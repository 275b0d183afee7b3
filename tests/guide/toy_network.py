"""A guide whose answers are known: it marks whatever is redder than it is blue."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save_toy_network(path, *, output="skin", channels=1, takes=TensorProto.UINT8, side=None, stride=None, gain=0.1):
    weights = np.tile(np.float32([gain, 0, -gain])[:, None, None] / 4, (channels, 1, 2, 2))
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["picture"], ["levels"], to=TensorProto.FLOAT),
            helper.make_node("Transpose", ["levels"], ["planes"], perm=[0, 3, 1, 2]),
            helper.make_node("Conv", ["planes", "weights"], [output], strides=[2, 2]),
        ],
        "toy",
        [helper.make_tensor_value_info("picture", takes, [1, side or "height", side or "width", 3])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"stride": stride} if stride else {})
    onnx.save(model, path)
    return path
