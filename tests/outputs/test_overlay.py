import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.outputs.overlay import draw_overlay
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Encoding, Picture


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_it_matches_plain_numpy_and_leaves_the_picture_alone(height, width, seed):
    random = np.random.default_rng(seed)
    rgb = random.integers(0, 256, (height, width, 3), np.uint8)
    skin = random.random((height, width)) < 0.85
    tall, wide = np.pad(skin, ((2, 2), (0, 0)), "edge"), np.pad(skin, ((0, 0), (2, 2)), constant_values=True)
    inside = tall[:-4] & tall[4:] & wide[:, :-4] & wide[:, 4:]
    green = np.array([0, 255, 64])
    expected = np.where(
        skin[..., None], np.where(inside[..., None], (5 * rgb.astype(int) + 3 * green) // 8, green), rgb
    )

    picture = Picture.from_rgb(rgb)
    assert np.array_equal(to_rgb(draw_overlay(picture, skin * np.uint8(255))), expected)
    assert np.array_equal(to_rgb(picture), rgb)


def test_subsampled_planes_of_an_odd_size_get_the_same_green():
    planes = (np.full((21, 64), 126, np.uint8), np.full((11, 32), 128, np.uint8), np.full((11, 32), 128, np.uint8))
    mask = np.zeros((21, 31), np.uint8)
    mask[4:, 10:] = 255
    drawn = to_rgb(draw_overlay(Picture(planes, 31, 21, Encoding.BT709, 1), mask)).astype(int)
    assert np.abs(drawn[0, 0] - 128).max() <= 1
    assert np.abs(drawn[4, 20] - (0, 255, 64)).max() <= 3
    assert np.abs(drawn[20, 30] - (80, 176, 104)).max() <= 4
