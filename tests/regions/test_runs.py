import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.measures.region_rows import measure_regions
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Encoding, Kind, Partition, Picture
from skinseg_cli.regions.runs import coverage, mask_runs, painted, split_runs

SIDES, SEEDS = st.integers(1, 70), st.integers(0, 999)


def random_mask(random, height, width):
    """From specks to runs that span whole rows."""
    stretch = random.choice([1, 5, 40])
    return np.uint8(255) * (random.random((height, width)) < 0.6).repeat(stretch, 1)[:, :width]


@given(SIDES, SIDES, SEEDS)
def test_runs_paint_their_mask_again(height, width, seed):
    mask = random_mask(np.random.default_rng(seed), height, width)
    runs = mask_runs(mask)
    assert np.array_equal(painted(runs, mask.shape), mask)
    assert len(runs) == np.count_nonzero(np.diff(mask.astype(int), prepend=0) > 0)


def test_coverage_is_the_mean_of_each_cell():
    mask = random_mask(np.random.default_rng(0), 30, 47)
    expected = cv2.resize(mask / 255, (9, 6), interpolation=cv2.INTER_AREA)
    assert coverage(mask_runs(mask), mask.shape, (6, 9)) == pytest.approx(expected, abs=1e-5)


@given(SIDES, SIDES, SEEDS)
def test_each_pixel_goes_to_the_label_whose_enlarged_strength_is_greatest(height, width, seed):
    random = np.random.default_rng(seed)
    mask, strength = random_mask(random, height, width), random.uniform(0.1, 1, (6, 8)).astype(np.float32)
    cells = random.choice(np.int32([1, 1, 1, 2, 3]), (3, 4)).repeat(2, 0).repeat(2, 1)
    runs = split_runs(mask_runs(mask), mask.shape, cells, strength)
    enlarged = np.array([cv2.resize(strength * (cells == label), (width, height)) for label in (1, 2, 3)])
    masks = np.array([painted(runs[runs[:, 3] == label], mask.shape) for label in (1, 2, 3)])
    assert np.array_equal(masks.sum(0), mask)
    assert ((enlarged > enlarged.max(0) - 1e-4) | (masks == 0)).all()


@given(SIDES, SIDES, SEEDS, st.sampled_from([0, 1]))
def test_regions_share_out_any_mask_and_match_plain_numpy(height, width, seed, shift):
    random = np.random.default_rng(seed)
    shapes = [(height, width + 3), *[(-(-height >> shift), -(-width >> shift) + 2)] * 2]
    planes = tuple(random.integers(0, 256, shape, np.uint8) for shape in shapes)
    picture, mask = Picture(planes, width, height, Encoding.BT709, shift), random_mask(random, height, width)
    cells = np.zeros((9, 9), np.int32)  # most pixels are far from any label, as after --grow
    cells[1, 1], cells[7, 5] = 1, 2
    partition = Partition(cells, np.ones(cells.shape, np.float32), [(8, Kind.FACE), (3, Kind.HAND)], mask_runs(mask))
    regions = measure_regions(picture, partition)
    assert np.array_equal(sum((region.mask.astype(int) for region in regions), np.zeros_like(mask)), mask)
    assert [region.region for region in regions] in ([], [3], [8], [3, 8])
    for region in regions:
        ys, xs = region.mask.nonzero()
        assert (region.area, region.x, region.y) == pytest.approx((len(xs), xs.mean(), ys.mean()))
        assert region.bbox == cv2.boundingRect(region.mask)
        assert region.mean_rgb == pytest.approx(to_rgb(picture)[ys, xs].mean(0), abs=0.501)
