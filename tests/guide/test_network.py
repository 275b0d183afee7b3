"""A user's own ONNX file as the guide."""

import numpy as np
import pytest
from onnx import TensorProto

import skinseg_cli
from skinseg_cli.config import BUNDLED_NETWORK, load_config
from tests.conftest import moving_patch, read_clip, skinseg, write_clip
from tests.guide.toy_network import save_toy_network


def test_a_config_names_a_network_from_its_own_folder(tmp_path):
    pictures, masks = moving_patch(6)
    clip = write_clip(tmp_path / "in.mp4", pictures)
    save_toy_network(tmp_path / "blue.onnx", gain=-0.1, stride="8")
    (tmp_path / "own.yaml").write_text("network: blue.onnx")
    skinseg("segment", clip, "-o", tmp_path / "out.mkv", "-c", tmp_path / "own.yaml")
    assert np.mean((read_clip(tmp_path / "out.mkv") > 127) == (masks == 0)) > 0.98


@pytest.mark.parametrize("name", ["small", "large", "both"])
def test_the_released_names_mean_the_bundled_guide(tmp_path, name):
    (tmp_path / "old.yaml").write_text(f"network: {name}")
    assert load_config(tmp_path / "old.yaml").network_file == BUNDLED_NETWORK


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"output": "logits"}, "its outputs are logits; expected one named skin"),
        ({"takes": TensorProto.FLOAT}, "expected one input of uint8 RGB"),
        ({"channels": 2}, r"expected float32, \(1, 1, rows, columns\)"),
        ({"side": 224}, "fails on a picture of"),
        ({"stride": "0"}, "stride is 0"),
        ({"gain": np.nan}, "not numbers"),
    ],
    ids=str,
)
def test_a_model_that_is_no_guide_is_refused_with_the_reason(tmp_path, fault, message):
    path = save_toy_network(tmp_path / "wrong.onnx", **fault)
    with pytest.raises(skinseg_cli.UsageError, match=f"wrong.onnx: not a guide.*{message}"):
        skinseg_cli.Segmenter(network=path).segment(moving_patch(1)[0][0])


def test_a_file_that_is_no_model_is_refused_before_any_video(tmp_path):
    (tmp_path / "notes.onnx").write_text("not a model")
    with pytest.raises(skinseg_cli.UsageError, match=r"notes\.onnx: not an ONNX model"):
        skinseg_cli.Segmenter(network=tmp_path / "notes.onnx")
    with pytest.raises(skinseg_cli.SkinsegError, match=r"absent\.onnx"):
        skinseg_cli.Segmenter(network=tmp_path / "absent.onnx")
