"""Steadying, of a guide whose answer for a moving, textured disc is right on average."""

import cv2
import numpy as np
import pytest

from skinseg_cli.methods.steady import Steadier
from skinseg_cli.records import Picture

YS, XS = np.indices((96, 160))
TEXTURE = cv2.resize(np.random.default_rng(0).uniform(-40, 40, (24, 40)), (160, 96), interpolation=cv2.INTER_CUBIC)


def scene(x):
    """The picture, and the true log odds: the pixels inside the disc's outline."""
    depth = (20 - np.hypot(XS - x, YS - 48)).astype(np.float32)
    grey = np.where(depth > 0, 170 + np.roll(TEXTURE, x, axis=1), 60).astype(np.uint8)
    return Picture.from_rgb(np.dstack([grey] * 3)), depth.clip(-6, 6)


@pytest.mark.parametrize("speed", [0, 1, 4])
def test_the_edge_neither_quivers_nor_lags(speed):
    steadier, errors = Steadier(), []
    for number in range(24):
        picture, truth = scene(30 + speed * number)
        steadied = steadier.steadied(picture, truth + np.float32((-1) ** number))
        errors.append(np.abs(steadied - truth)[np.abs(truth) < 1].mean())
    assert max(errors[12:]) < 0.5


def test_a_sure_new_answer_prevails_at_once():
    steadier, (picture, truth) = Steadier(), scene(80)
    steadier.steadied(picture, np.full_like(truth, -6))
    assert steadier.steadied(picture, truth)[truth == 6].min() > 3
