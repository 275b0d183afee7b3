import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.guide.flow import MARGIN, KeyFrame, hold

ROWS, COLUMNS = 32, 40
TEXTURE = cv2.normalize(
    cv2.GaussianBlur(np.random.default_rng(0).random((2 * ROWS + 2 * MARGIN, 2 * COLUMNS + 2 * MARGIN)), (0, 0), 2.5),
    *(None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U),
)


def disc(dx=0.0, dy=0.0):
    y, x = np.indices((ROWS, COLUMNS))
    return (2 * (7 - np.hypot(x - 20 - dx, y - 16 - dy))).clip(-6, 6).astype(np.float32)


def shifted(dx, dy):
    move = np.float32([[1, 0, dx], [0, 1, dy]])
    return cv2.warpAffine(TEXTURE, move, TEXTURE.shape[::-1], borderMode=cv2.BORDER_REFLECT)


@given(st.floats(-2.5, 2.5), st.floats(-2.5, 2.5))
def test_the_answer_follows_a_steady_move(dx, dy):
    key = KeyFrame(TEXTURE, disc())
    for frame in range(1, 6):
        logits = key.carry(shifted(frame * dx, frame * dy), search=True).logits
    found, truth = logits > 0, disc(2.5 * dx, 2.5 * dy) > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.9


def test_noise_moves_nothing():
    noisy = cv2.add(TEXTURE, np.random.default_rng(1).integers(-2, 3, TEXTURE.shape, np.int8), dtype=cv2.CV_8U)
    logits, mismatch, *_ = KeyFrame(TEXTURE, disc()).carry(noisy, search=True)
    assert np.array_equal(logits, disc())
    assert mismatch.max() < 0.3


def test_what_motion_cannot_explain_is_mismatch():
    changed = TEXTURE.copy()
    changed[:12, :12] ^= 128
    _, mismatch, *totals = KeyFrame(TEXTURE, disc()).carry(changed, search=True)
    assert mismatch[0, 0] > 100
    assert not mismatch[4:].any()
    assert totals == pytest.approx([np.sqrt(np.mean(mismatch**2)), 0, (np.abs(disc()) < 3).sum(), (disc() > 0).sum()])


@pytest.mark.parametrize(("nudge", "levels", "moves"), [(0.5, 3, "nothing"), (1.5, 0, "all"), (0, 20, "the edge")])
def test_the_answer_is_held_until_something_moves(nudge, levels, moves):
    held, held_levels = disc(), np.full((ROWS, COLUMNS), 100, np.float32)
    moved = hold(disc() + nudge, np.full_like(TEXTURE, 100 + levels), held, held_levels, (1.0, 8.0, 5.0))
    expected = {"nothing": False, "all": True, "the edge": np.abs(disc()) < 5}[moves]
    assert (moved == expected).all()
    assert np.array_equal(held, np.where(expected, disc() + nudge, disc()))
