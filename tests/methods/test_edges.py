"""The refined edge, on drawn pictures whose true matte is known, from a guide that is coarse and a little off."""

import cv2
import numpy as np
import pytest
from conftest import BACKDROP, SKIN

from skinseg_cli.config import Config
from skinseg_cli.methods.edges import deepened_gaps, refined_evidence
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.records import Encoding, Picture

HEIGHT, WIDTH, CELL = 240, 320, 4
YS, XS = np.indices((HEIGHT, WIDTH))


def depth(x=160, radius=70):
    """Pixels inside a disc's outline."""
    return radius - np.hypot(XS - x, YS - 120)


def guide(inside):
    return cv2.resize(inside.astype(np.float32), None, fx=1 / CELL, fy=1 / CELL).clip(-6, 6)


def composite(alpha, skin=SKIN):
    return (BACKDROP + alpha[..., None] * np.subtract(skin, BACKDROP)).round().astype(np.uint8)


def as_video(rgb):
    """4:2:0, with padded rows."""
    luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
    planes = luma, *(cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (blue, red))
    return Picture(tuple(np.pad(plane, ((0, 0), (0, 16))) for plane in planes), WIDTH, HEIGHT, Encoding.BT601_FULL, 1)


def matte(rgb, logits, picture=Picture.from_rgb):
    finisher, evidence = Finisher(Config(), soft=True), refined_evidence(picture(rgb), logits)
    mask = finisher.mask(evidence)
    levels = finisher.linear_matte(mask, evidence)
    assert np.array_equal(levels > 127, mask > 0)
    return levels / 255


@pytest.mark.parametrize("picture", [Picture.from_rgb, as_video])
def test_the_edge_moves_onto_the_pictures(picture):
    found = matte(composite((depth() + 0.5).clip(0, 1)), guide(depth(x=163)), picture)
    assert np.abs(depth()[(found > 0.5) != (depth() > 0)]).max(initial=0) < 1


def test_it_is_as_soft_as_the_picture():
    def width(blur):
        found = matte(composite((depth() / blur + 0.5).clip(0, 1)), guide(depth() / 2))
        return np.sum((found > 0.2) & (found < 0.8)) / (2 * np.pi * 70)

    assert width(1) < 1.5
    assert width(12) > 3.5


def test_skin_is_solid_through_shadow_and_highlight():
    shading = 0.8 + 0.45 * np.sin(XS / 9)[..., None]
    found = matte(composite(depth() > 0, skin=SKIN * shading), guide(depth()))
    assert found[depth() > 8].min() == 1
    assert found[depth() < -8].max() == 0


def test_where_the_picture_has_no_edge_the_guides_stands_with_its_small_holes():
    inside = np.minimum(depth(), -depth(radius=8))
    found = matte(composite(np.ones((HEIGHT, WIDTH))), guide(inside))
    assert np.abs(inside[(found > 0.5) != (inside > 0)]).max(initial=0) < 1


def test_a_narrow_gap_is_deepened_and_nothing_else_changes():
    logits = np.full((60, 80), -6, np.float32)
    logits[10:50, 20:60], logits[28:32, 30:50] = 5, 1
    expected = logits.copy()
    expected[28:32, 30:50] = 1 - 0.2 * 4
    assert deepened_gaps(logits) == pytest.approx(expected, abs=1e-6)


def test_a_filled_hole_is_no_bright_spot_in_a_dark_ring():
    evidence = (118 + 5 * np.hypot(XS - 160, YS - 120)).clip(0, 255).astype(np.uint8)
    finisher = Finisher(Config(), soft=True)
    mask = finisher.mask(evidence)
    outwards = finisher.linear_matte(mask, evidence)[120, 160:].astype(int)
    assert mask.all()
    assert outwards[0] > 127
    assert np.diff(outwards).min() >= 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (700, 3), (33, 47)])
def test_any_shape_is_covered(shape):
    rgb = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert matte(rgb, np.full((8, 8), 6, np.float32)).min() == 1
