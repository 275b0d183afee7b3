"""Block matching, and maps moved along it, against shifts that are known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.guide import flow
from skinseg_cli.guide.resize import Size
from skinseg_cli.records import SURE, Picture

GRID = Size(80, 64)
TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (12, 15, 3), np.uint8), (320, 256), interpolation=2)
EVERYWHERE = np.ones((16, 20), np.uint8)
INNER = np.s_[3:-3, 3:-3]


def thumbnail(x=0.0, y=0.0, gain=1.0):
    """The texture, moved by that many cells."""
    shifted = cv2.warpAffine(TEXTURE, np.array([[1, 0, 4 * x], [0, 1, 4 * y]], float), (320, 256), borderMode=2)
    return flow.Thumbnail(Picture.from_rgb((shifted * gain).astype(np.uint8)), GRID)


def motion_to(*frames, skin=EVERYWHERE):
    motion = flow.Motion.none(skin)
    for frame in frames:
        motion = flow.match(thumbnail().strips(1), skin, frame, motion, skin, search=True)
    return motion


@given(st.floats(-1.5, 1.5), st.floats(-1.5, 1.5))
def test_a_steady_drift_is_found_to_a_fraction_of_a_cell(x, y):
    motion = motion_to(*(thumbnail(step * x, step * y) for step in range(1, 5)))
    assert np.median(motion.vectors[INNER], (0, 1)) == pytest.approx((-4 * x, -4 * y), abs=0.2)


def test_a_fade_is_no_motion_and_keeps_its_likeness():
    motion = motion_to(thumbnail(gain=0.6))
    assert np.median(np.abs(motion.vectors)) < 0.25
    assert np.median(motion.likeness) > 0.9


def test_only_blocks_near_skin_are_followed():
    logits = np.full(GRID[::-1], -SURE, np.float32)
    logits[23, 43] = 1
    motion = motion_to(thumbnail(1), skin=flow.blocks_with_skin(logits))
    assert cv2.boundingRect(motion.followed) == (9, 4, 3, 3)
    assert not motion.vectors[motion.followed == 0].any()


@given(st.integers(0, 999))
def test_moving_logits_is_a_remap_along_the_enlarged_vectors(seed):
    rng = np.random.default_rng(seed)
    logits = cv2.resize(rng.uniform(-SURE, SURE, (8, 10)).astype(np.float32), GRID)
    motion = flow.Motion.none(EVERYWHERE)._replace(vectors=rng.uniform(-9, 9, (16, 20, 2)).astype(np.float32))
    share, total = rng.random((16, 20), np.float32), np.zeros_like(logits)
    flow.add_moved(logits, motion, share, total)
    places = cv2.resize(motion.vectors, GRID) + np.indices(logits.shape, np.float32)[::-1].transpose(1, 2, 0)
    moved = cv2.remap(logits, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    assert total == pytest.approx(cv2.resize(share, GRID) * (moved + SURE), abs=0.06)
