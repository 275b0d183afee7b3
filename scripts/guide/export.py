"""Export the student as the 8-bit ONNX guide, and compare the two on the held-out pictures.

    python -m scripts.guide.export DATA/train WORK skinseg_cli/data/guide.onnx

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
from scripts.guide.distil import SIDE, held_out_f1, load_examples
from scripts.guide.network import Student, normalised

GREY = 116  # the input's zero, and so the colour with which the first convolution pads
CALIBRATION_BATCHES = 16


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
        batches = (crops.batch(np.random.default_rng(seed), 4, SIDE)[0] for seed in range(CALIBRATION_BATCHES))
        self._inputs = map(centred, batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def take_bytes(model: onnx.ModelProto) -> None:
    """Feed pixels straight in, where the graph would quantise floats back into the same bytes."""
    graph = model.graph
    quantise = next(node for node in graph.node if "centred" in node.input)
    quantise.CopyFrom(helper.make_node("Transpose", ["rgbx"], quantise.output, perm=[0, 3, 1, 2]))
    graph.input[0].CopyFrom(helper.make_tensor_value_info("rgbx", onnx.TensorProto.UINT8, [1, "height", "width", 4]))
    del graph.value_info[:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    student = Student(pretrained=False).eval()
    student.load_state_dict(torch.load(args.work / "student.pt", map_location="cpu"))
    exact = args.work / "float.onnx"
    torch.onnx.export(
        ForExport(student).eval(),
        torch.zeros(1, 4, SIDE, SIDE),
        exact,
        input_names=["centred"],
        output_names=["logits"],
        dynamic_axes={
            "centred": {0: "batch", 2: "height", 3: "width"},
            "logits": {0: "batch", 2: "rows", 3: "columns"},
        },
        opset_version=17,
        dynamo=False,
    )
    pixels = {"scale": np.array(1, np.float32), "zero_point": np.array(GREY, np.uint8)}
    quantization.quantize_static(
        exact,
        args.output,
        Calibration(Crops(load_examples(args.train, args.work, held_out=False)[::8])),
        per_channel=True,
        reduce_range=True,  # x86 without VNNI overflows on 8-bit weights, and not on 7-bit ones
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod.MinMax,
        extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": {"centred": [pixels]}},
    )
    model = onnx.load(args.output)
    take_bytes(model)
    onnx.save(model, args.output)

    floats, integers = (onnxruntime.InferenceSession(path) for path in (exact, args.output))
    versions: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "float": lambda rgb: floats.run(None, centred(rgb[None]))[0][0, 0],
        "8-bit": lambda rgb: integers.run(None, {"rgbx": with_fourth_channel(rgb[None])})[0][0, 0],
    }
    held_out = load_examples(args.train, args.work, held_out=True)
    for name, logits_of in versions.items():
        print(f"{name}: held-out F1 {held_out_f1(logits_of, held_out):.4f}")


if __name__ == "__main__":
    main()
