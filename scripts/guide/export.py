"""Export a student as ONNX, the small one in 8 bits, and check it on the held-out pictures.

    python -m scripts.guide.export DATA/train WORK small skinseg_cli/data/guide-small.onnx

The guide takes `rgbx`, (1, height, width, 4) uint8, and gives `logits` at a quarter of that size.
It ignores the fourth channel, without which onnxruntime's first convolution is several times slower.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper
from onnxruntime import quantization
from torch import nn

from scripts.guide.crops import Crops
from scripts.guide.distil import held_out_f1, load_examples
from scripts.guide.network import PYRAMID_WIDTHS, RECIPES, Student, normalised

GREY = 116  # the input's zero, and so the colour with which the first convolution pads
CALIBRATION_BATCHES, SIDE = 24, 256


def with_fourth_channel(rgb: np.ndarray) -> np.ndarray:
    return np.concatenate([rgb, rgb[..., :1]], -1)


def centred(rgb: np.ndarray) -> dict[str, np.ndarray]:
    return {"centred": with_fourth_channel(rgb).transpose(0, 3, 1, 2) - np.float32(GREY)}


class ForExport(nn.Module):
    """The student on `rgb - GREY`, with the normalisation folded into its first convolution."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student
        first, norm = student.stem
        grey, lighter = (normalised(torch.full((1, 1, 1, 3), level)) for level in (GREY, GREY + 1))
        with torch.no_grad():
            norm.running_mean -= (first.weight * grey).sum((1, 2, 3))
            first.weight = nn.Parameter(nn.functional.pad(first.weight * (lighter - grey), (0, 0, 0, 0, 0, 1)))

    def forward(self, centred: torch.Tensor) -> torch.Tensor:
        return self.student(centred)[0]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, crops: Crops) -> None:
        batches = (crops.batch(np.random.default_rng(seed), 2, SIDE)[0] for seed in range(CALIBRATION_BATCHES))
        self._inputs = map(centred, batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def take_bytes(model: onnx.ModelProto) -> None:
    """Feed pixels straight in, where the graph would quantise floats back into the same bytes."""
    first = next(node for node in model.graph.node if "centred" in node.input)
    first.CopyFrom(helper.make_node("Transpose", ["rgbx"], first.output, perm=[0, 3, 1, 2]))


def take_bytes_as_floats(model: onnx.ModelProto) -> None:
    model.graph.initializer.append(helper.make_tensor("grey", onnx.TensorProto.FLOAT, [], [GREY]))
    model.graph.node.insert(0, helper.make_node("Transpose", ["rgbx"], ["planes"], perm=[0, 3, 1, 2]))
    model.graph.node.insert(1, helper.make_node("Cast", ["planes"], ["levels"], to=onnx.TensorProto.FLOAT))
    model.graph.node.insert(2, helper.make_node("Sub", ["levels", "grey"], ["centred"]))


def double_by_copying(model: onnx.ModelProto) -> None:
    """Repeat pixels and rows with Concat: onnxruntime's 8-bit Resize goes byte by byte, for an eighth of the time.

    The transposes cancel against those that it puts around the convolutions.
    """
    graph, nodes = model.graph, list(model.graph.node)
    widths = iter(PYRAMID_WIDTHS)
    for resize in [node for node in nodes if node.op_type == "Resize"]:
        before = next(node for node in nodes if resize.input[0] in node.output)
        after = next(node for node in nodes if resize.output[0] in node.input)
        last, wide, tall, shape, doubled = (f"{resize.name}/{part}" for part in range(5))
        graph.initializer.append(helper.make_tensor(shape, onnx.TensorProto.INT64, [4], [0, -1, 0, next(widths)]))
        place = nodes.index(after)
        nodes[place : place + 1] = [
            helper.make_node("Transpose", before.input[:1], [last], perm=[0, 2, 3, 1]),
            helper.make_node("Concat", [last, last], [wide], axis=3),
            helper.make_node("Concat", [wide, wide], [tall], axis=2),
            helper.make_node("Reshape", [tall, shape], [doubled]),
            helper.make_node("Transpose", [doubled], after.output, perm=[0, 3, 1, 2]),
        ]
        nodes = [node for node in nodes if node not in (before, resize)]
    nodes = [node for node in nodes if node.op_type != "Constant"]  # the resizes' scales
    del graph.node[:]
    graph.node.extend(nodes)


def quantise(exact: Path, output: Path, crops: Crops) -> None:
    pixels = {"scale": np.array(1, np.float32), "zero_point": np.array(GREY, np.uint8)}
    quantization.quantize_static(
        exact,
        output,
        Calibration(crops),
        per_channel=True,
        reduce_range=True,  # x86 without VNNI overflows on 8-bit weights, and not on 7-bit ones
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": {"centred": [pixels]}},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("student", choices=RECIPES)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    student = Student(RECIPES[args.student], pretrained=False).eval()
    student.load_state_dict(torch.load(args.work / f"{args.student}.pt", map_location="cpu"))
    exact = args.work / f"{args.student}-float.onnx"
    torch.onnx.export(
        ForExport(student).eval(),
        torch.zeros(1, 4, SIDE, SIDE),
        exact,
        input_names=["centred"],
        output_names=["logits"],
        dynamic_axes={"centred": {0: "n", 2: "height", 3: "width"}, "logits": {0: "n", 2: "rows", 3: "columns"}},
        opset_version=17,
        dynamo=False,
    )
    if args.student == "small":
        quantise(exact, args.output, Crops(load_examples(args.train, args.work, held_out=False, one_in=8)))
        model = onnx.load(args.output)
        take_bytes(model)
        double_by_copying(model)
    else:
        model = onnx.load(exact)
        take_bytes_as_floats(model)
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("rgbx", onnx.TensorProto.UINT8, [1, "y", "x", 4]))
    del model.graph.value_info[:]
    onnx.save(model, args.output)

    trained, shipped = (onnxruntime.InferenceSession(path) for path in (exact, args.output))
    versions: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "trained": lambda rgb: trained.run(None, centred(rgb[None]))[0][0, 0],
        "exported": lambda rgb: shipped.run(None, {"rgbx": with_fourth_channel(rgb[None])})[0][0, 0],
    }
    held_out = load_examples(args.train, args.work, held_out=True)
    for name, logits_of in versions.items():
        print(f"{name}: held-out F1 {held_out_f1(logits_of, held_out):.4f}")


if __name__ == "__main__":
    main()
