"""Export the student as the ONNX file that skinseg loads, and check it on the held-out pictures.

python -m scripts.guide.export WORK skinseg_cli/data/guide.onnx
"""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import nn

from scripts.guide.distil import held_out_scores, load_examples
from scripts.guide.network import OFFSET_UNIT, Student, normalised
from scripts.guide.sources import command_line, replacing

STRIDE = 32
SMALL_TENSOR = 2048  # values: biases and the first layers stay exact


class Guide(nn.Module):
    """The student behind the interface of docs/model-card.md."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, rgb: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        skin, parts, _ = self.student(normalised(rgb))
        return skin, parts * torch.tensor([1.0, 1, 1, OFFSET_UNIT, OFFSET_UNIT])[:, None, None]


def store_in_half_precision(model: onnx.ModelProto) -> None:
    """The file is half the size, and onnxruntime widens the weights again as it loads them."""
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > SMALL_TENSOR:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    student = Student(pretrained=False)
    student.load_state_dict(torch.load(args.work / "student.pt", map_location="cpu"))
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the newer exporter writes this machine's paths into the file
        torch.onnx.export(
            Guide(student).eval(),
            (torch.zeros(1, 256, 256, 3, dtype=torch.uint8),),
            exported,
            input_names=["rgb"],
            output_names=["skin", "parts"],
            dynamic_axes={"rgb": {1: "height", 2: "width"}, "skin": [2, 3], "parts": [2, 3]},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    store_in_half_precision(model)
    helper.set_model_props(model, {"stride": str(STRIDE)})
    session = onnxruntime.InferenceSession(model.SerializeToString())
    held_out = load_examples(args.work, held_out=True)
    print(held_out_scores(lambda rgb: session.run(["skin"], {"rgb": rgb[None]})[0][0, 0], held_out))
    with replacing(args.output) as draft:
        onnx.save(model, draft)


if __name__ == "__main__":
    main()
