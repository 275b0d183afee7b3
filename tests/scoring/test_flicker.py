import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.records import Picture
from skinseg_cli.scoring.flicker import FlickerMeter
from tests.conftest import moving_patch


def flicker(pictures, masks):
    meter = FlickerMeter()
    for rgb, mask in zip(pictures, masks, strict=True):
        meter.add(Picture.from_rgb(np.clip(np.rint(rgb), 0, 255).astype(np.uint8)), mask)
    return meter.flicker


@given(st.integers(0, 1000), st.floats(0, 1))
def test_on_a_frozen_picture_it_is_the_share_of_pixels_that_flip(seed, density):
    random = np.random.default_rng(seed)
    masks = (random.random((4, 24, 32)) < density) * np.uint8(255)
    picture = random.integers(0, 256, (24, 32, 3))
    assert flicker([picture] * 4, masks) == pytest.approx((masks[1:] != masks[:-1]).mean())


def test_noise_does_not_hide_flicker():
    pictures = np.random.default_rng(0).normal(120, 3, (10, 128, 128, 3))
    masks = np.zeros((10, 128, 128), np.uint8)
    masks[::2, :64] = 255
    assert flicker(pictures, masks) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("offset", [0, 3])
def test_a_mask_that_follows_motion_does_not_flicker(offset):
    pictures, masks = moving_patch(12, 192, 128)
    assert flicker(pictures, np.roll(masks, offset, axis=2)) == 0


@pytest.mark.parametrize("levels_a_frame", [0.25, 1, 10])
def test_a_change_of_light_is_not_flicker(levels_a_frame):
    pictures = np.random.default_rng(0).normal(60, 1, (14, 64, 256, 3))
    pictures[:, :, :128, 0] += levels_a_frame * np.arange(14)[:, None, None]
    masks = np.zeros((14, 64, 256), np.uint8)
    masks[4::2, :, :96] = 255
    assert flicker(pictures, masks) == 0


def test_there_is_no_figure_without_two_frames_or_a_whole_cell():
    pictures, masks = moving_patch(2)
    assert flicker(pictures[:1], masks[:1]) is None
    assert flicker(pictures[:, :7], masks[:, :7]) is None


def test_one_still_patch_under_a_moving_camera_gives_no_figure():
    pictures = np.random.default_rng(0).normal(120, 1, (3, 512, 512, 3)) + 20 * np.arange(3)[:, None, None, None]
    masks = np.zeros((3, 512, 512), np.uint8)
    pictures[:, :64, :64] = 0
    assert flicker(pictures, masks) is None
    pictures[:, :128, :128] = 0
    assert flicker(pictures, masks) == 0
