"""The model card's commands, for a few steps on made-up pictures. `.ci/run training` installs what they need."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

import skinseg_cli
from skinseg_cli.guide.network import load_network
from tests.conftest import DEMO, ROOT

MEDIAPIPE_PYTHON = os.environ.get("MEDIAPIPE_PYTHON")
pytestmark = pytest.mark.skipif(not MEDIAPIPE_PYTHON, reason="needs the training extra, and MEDIAPIPE_PYTHON")

SOURCE = """
[[source]]
name = "{0}"
made_by = "This test"
terms = "None"
pictures = "{0}/images/*"
truth = "{0}"
taught = 6
patches = 100
share = 1
scales = [0.5, 1.5]
"""
QUIET = os.environ | {"PYTHONWARNINGS": "ignore"}  # PyTorch's and MediaPipe's own warnings are not ours to mend
TRUTHS = ("complete", "partial", "no_skin", "unknown")


def step(name, *arguments, python=sys.executable):
    command = [python, "-m", f"scripts.guide.{name}", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, env=QUIET)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make_sources(train):
    """The demo's face, moved about, and noise where there is to be no skin."""
    face = next(skinseg_cli.segment(DEMO, start=4, method="static")).rgb()[..., ::-1]
    label = cv2.imread(str(ROOT / "tests/data/demo_labels/demo/000004.png"), cv2.IMREAD_GRAYSCALE)
    for truth in TRUTHS:
        for folder in ("images", "masks"):
            (train / truth / folder).mkdir(parents=True)
        for number in range(12):
            picture = np.random.default_rng(number).permutation(face, 1) // 2 if truth == "no_skin" else face
            cv2.imwrite(str(train / truth / "images" / f"{number}.png"), np.roll(picture, 3 * number, 1))
            cv2.imwrite(str(train / truth / "masks" / f"{number}.png"), np.roll(label, 3 * number, 1))
    (train / "sources.toml").write_text("".join(map(SOURCE.format, TRUTHS)))
    return label


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (3, 2), (5, 1), (5, 2)])
def test_the_fast_depthwise_gradients_are_pytorchs(size, stride):
    import torch

    from scripts.guide.depthwise import Depthwise

    torch.manual_seed(0)
    layer, features = Depthwise(20, size, stride), torch.randn(3, 20, 9, 12, requires_grad=True)
    ours = layer(features)
    plain = torch.nn.functional.conv2d(features, layer.weight, None, stride, size // 2, groups=20)
    pull = torch.randn_like(plain)
    found, expected = (torch.autograd.grad(output, (features, layer.weight), pull) for output in (ours, plain))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_the_commands_lead_from_pictures_to_a_guide(tmp_path):
    train, work = tmp_path / "train", tmp_path / "work"
    published = make_sources(train)
    step("gather", work, train, tmp_path, "--manifest", train / "sources.toml")
    step("landmarks", work, python=MEDIAPIPE_PYTHON)
    step("features", work, "--backbone", "facebook/dinov2-small")
    step("teacher", work, "--steps", 200)
    step("label", work)
    for path in (work / "labels").glob("unknown-*.png"):
        assert 0.3 < np.mean(cv2.imread(str(path))[..., 0] > 127) / np.mean(published > 0) < 4  # a rough teacher

    step("distil", work, "--steps", 4)
    lengthened = step("distil", work, "--steps", 8, "--bfloat16")
    assert [line.split()[1] for line in lengthened.splitlines()] == ["3", "8"]  # on from step 2, where it began to cool
    step("export", work, tmp_path / "guide.onnx")
    answer = load_network(tmp_path / "guide.onnx")(np.zeros((64, 96, 3), np.uint8))
    assert (answer.skin.shape, answer.parts.shape) == ((32, 48), (5, 8, 12))
    assert len(list(skinseg_cli.segment(DEMO, end=3, network=tmp_path / "guide.onnx"))) == 3
