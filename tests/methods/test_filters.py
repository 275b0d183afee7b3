"""The size and hole filters, against OpenCV."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skinseg_cli.methods.filters import RegionFilter

SEEDS = st.integers(0, 2**32 - 1)
SIDES = st.integers(1, 48)


def filtered_by_opencv(skin, min_region, max_hole):
    _, regions, stats, _ = cv2.connectedComponentsWithStats(skin.astype(np.uint8), connectivity=8)
    skin = skin & (stats[regions, cv2.CC_STAT_AREA] >= min_region * skin.size)
    _, gaps, stats, _ = cv2.connectedComponentsWithStats((~skin).astype(np.uint8), connectivity=4)
    at_border = np.isin(gaps, np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]]))
    return skin | (~at_border & (stats[gaps, cv2.CC_STAT_AREA] < max_hole * skin.size))


@settings(max_examples=400)
@given(SEEDS, SIDES, SIDES | st.sampled_from([63, 64, 65, 128]))  # rows are packed 64 pixels to a word
def test_the_filters_match_opencv(seed, height, width):
    random = np.random.default_rng(seed)
    min_region, max_hole = 10 ** random.uniform(-3.5, 0, 2)
    region_filter = RegionFilter(min_region, max_hole)
    for _ in range(2):  # it reuses its memory
        skin = random.random((height, width)) < random.uniform(0.1, 0.9)
        evidence = (128 * skin + random.integers(0, 128, skin.shape)).astype(np.uint8)
        assert np.array_equal(region_filter(evidence), 255 * filtered_by_opencv(skin, min_region, max_hole))


def test_a_speck_goes_a_hole_is_filled_and_a_notch_at_the_border_stays():
    def drawn(*rows):
        return np.uint8([[255 * (mark == "#") for mark in row] for row in rows])

    before = drawn("#.###....", "###.#..#.", "#####....")
    after = drawn("#.###....", "#####....", "#####....")
    assert np.array_equal(RegionFilter(2 / 27, 2 / 27)(before), after)
