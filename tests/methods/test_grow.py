"""Growing and feathering, against the definitions and worked numbers."""

import numpy as np
import pytest
from conftest import moving_patch, read_clip, skinseg, write_clip
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skinseg_cli import Segmenter, UsageError
from skinseg_cli.methods.grow import feather, grow

MATTES = arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14)))


def first(**options):
    return Segmenter(method="static", light=False, **options).segment(moving_patch(9)[0][8])


@given(MATTES, st.integers(-16, 16))
def test_a_pixel_takes_the_extreme_of_the_disc_around_it(matte, pixels):
    ys, xs = np.indices(matte.shape)
    extreme = np.max if pixels > 0 else np.min
    expected = [extreme(matte[np.hypot(ys - y, xs - x) <= abs(pixels)]) for y, x in np.ndindex(matte.shape)]
    assert grow(matte, pixels).ravel().tolist() == expected


@pytest.mark.parametrize(("pixels", "edge"), [(1, [0, 0, 64, 191, 255, 255]), (2, [0, 28, 85, 170, 227, 255])])
def test_a_feathered_edge_stays_in_its_place(pixels, edge):
    step = np.tile(np.uint8([0, 0, 0, 255, 255, 255]), (4, 1))
    assert np.abs(feather(step, pixels) - np.array(edge)).max() <= 1
    assert np.abs(feather(step.T.copy(), pixels).T - np.array(edge)).max() <= 1


@pytest.mark.parametrize("pixels", [0, 7, 500])
def test_skin_that_fills_the_picture_stays_solid(pixels):
    assert feather(grow(np.full((9, 13), 255, np.uint8), -pixels), pixels).min() == 255


def test_the_metrics_follow_the_grown_mask_and_not_the_feather():
    assert first().metrics.bbox == (16, 16, 32, 32)
    assert first(grow=-3).metrics.bbox == (19, 19, 26, 26)
    result = first(grow=3, feather=4)
    assert result.metrics.bbox == (13, 13, 38, 38)
    assert np.array_equal(result.matte[32] > 127, result.mask[32] > 0)
    assert np.count_nonzero(result.matte[32] % 255) >= 16


def test_nothing_spreads_out_of_the_roi_or_into_it():
    result = first(roi=(30, 0, 66, 64), grow=5, feather=3)
    assert not result.matte[:, :30].any()
    assert result.matte[32, 30] == 255
    assert not first(roi=(50, 0, 46, 64), grow=9).mask.any()


@pytest.mark.parametrize("options", [{"grow": 501}, {"grow": 1.5}, {"feather": -1}, {"feather": "3"}], ids=str)
def test_a_bad_amount_is_refused(options):
    with pytest.raises(UsageError, match="expected a whole number of pixels"):
        first(**options)


def test_the_command_feathers_without_being_told_to_be_soft(tmp_path):
    clip = write_clip(tmp_path / "in.mp4", moving_patch(9)[0][8:])
    skinseg("segment", clip, "--method", "static", "--grow", "-4", "--feather", "3", "-o", tmp_path / "matte.png")
    row = read_clip(tmp_path / "matte.png")[0, 32]
    assert np.flatnonzero(row > 127).tolist() == list(range(20, 44))
    assert np.count_nonzero(row % 255) >= 12
