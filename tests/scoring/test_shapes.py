import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.scoring.shapes import ShapeCounts, find_holes


def square(left=100, top=100, side=200, shape=(400, 900)):
    """The tolerance is 0.4% of 600, rounded up: 3 pixels."""
    picture = np.zeros(shape, np.uint8)
    picture[top : top + side, left : left + side] = 255
    return picture


def blobs(random, values):
    return random.choice(np.uint8(values), (6, 8)).repeat(5, axis=0).repeat(4, axis=1)


def outline_points(region):
    padded = np.pad(region, 1, constant_values=True)
    inside = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    return np.argwhere(region & ~inside)


@given(st.integers(0, 1000), st.integers(0, 3))
def test_the_outlines_are_matched_as_by_comparing_every_pair_of_points(seed, shift):
    label = blobs(np.random.default_rng(seed), [0, 255])
    mask = np.roll(label, (shift, 1), axis=(0, 1))
    near = np.linalg.norm(outline_points(label > 0)[:, None] - outline_points(mask > 0), axis=2) <= 1
    assert ShapeCounts.of(mask, label)[:4] == (len(near), near.any(1).sum(), len(near.T), near.any(0).sum())


@pytest.mark.parametrize(("left", "f1"), [(100, 1), (103, 1), (104, 0.51), (500, 0)])
def test_an_outline_counts_within_the_tolerance(left, f1):
    assert ShapeCounts.of(square(left), square()).outline_f1 == pytest.approx(f1, abs=0.01)


def test_an_empty_mask_scores_nothing_and_a_label_without_an_outline_gives_no_figure():
    assert ShapeCounts.of(square(side=0), square()).outline_f1 == 0
    for value in (0, 128, 255):
        for mask in (square(), square(side=0)):
            counts = ShapeCounts.of(mask, np.full_like(mask, value))
            assert (counts.outline_f1, counts.holes_marked) == (None, None)


@given(st.integers(0, 1000))
def test_what_a_mask_holds_under_dont_care_changes_nothing(seed):
    random = np.random.default_rng(seed)
    label, mask, other = blobs(random, [0, 128, 255]), blobs(random, [0, 255]), blobs(random, [0, 255])
    assert ShapeCounts.of(np.where(label == 128, other, mask), label) == ShapeCounts.of(mask, label)


def test_a_thin_rim_keeps_its_outline_and_a_wide_one_has_none():
    rimmed = np.maximum(square(), square(98, 98, 204) // 255 * 128)
    assert ShapeCounts.of(square(), rimmed).label_outline == pytest.approx(800, rel=0.02)
    assert [ShapeCounts.of(square(100 - n, 100 - n, 200 + 2 * n), rimmed).outline_f1 for n in (0, 2, 9)] == [1, 1, 0]
    assert ShapeCounts.of(square(), np.maximum(square(), square(80, 80, 240) // 255 * 128)).outline_f1 is None


def test_holes_are_the_background_inside_skin_whatever_rims_them():
    label, eye, mouth = square(), np.s_[140:150, 130:160], np.s_[240:260, 170:215]
    label[135:155, 100:165] = 128  # a brow and a rim, out to the edge of the face
    label[eye] = label[mouth] = 0
    label[280:300, 190:200] = 0  # a notch is open
    label[20:60, 500:540] = 128  # a ring without skin
    label[30:50, 510:530] = 0
    label[100:300, 600:800] = 255  # a loop of arms
    label[110:290, 610:790] = 0
    expected = np.zeros(label.shape, bool)
    expected[eye] = expected[mouth] = True
    assert np.array_equal(find_holes(label), expected)
    mask = square()
    mask[mouth] = 0
    assert ShapeCounts.of(mask, label).holes_marked == 300 / 1200
