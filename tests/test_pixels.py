"""The kernels that read pictures, against plain NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.colour.lookup import hsv_bins, sharpen
from skinseg_cli.pixels import halved, sample, summarise, to_rgb
from skinseg_cli.records import Encoding, Picture


@st.composite
def pictures(draw, smallest=1):
    """Noise in padded planes, with each pixel's three values, and a generator for what else the test needs."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    height, width = draw(st.integers(smallest, 70)), draw(st.integers(smallest, 70))
    encoding = draw(st.sampled_from(Encoding))
    shift = 0 if encoding is Encoding.GBR else draw(st.integers(0, 1))
    shapes = [(height, width + 5), *[(-(-height >> shift), (width >> shift) + 3)] * 2]
    planes = tuple(rng.integers(0, 256, shape, np.uint8) for shape in shapes)
    y, x = np.indices((height, width))
    values = np.dstack([planes[0][y, x], *(plane[y >> shift, x >> shift] for plane in planes[1:])])
    return Picture(planes, width, height, encoding, shift), values, rng


def exact_rgb(picture, values):
    matrix = picture.encoding.to_rgb.astype(float)
    return (values @ matrix[:, :3].T + matrix[:, 3]).clip(0, 255)


@pytest.mark.parametrize(
    ("encoding", "red"),
    [
        (Encoding.BT601, (81, 90, 240)),
        (Encoding.BT709, (63, 102, 240)),
        (Encoding.BT601_FULL, (76, 85, 255)),
        (Encoding.BT709_FULL, (54, 99, 255)),
        (Encoding.GBR, (0, 0, 255)),
    ],
)
def test_each_standards_red_is_red(encoding, red):
    assert encoding.to_rgb @ [*red, 1] == pytest.approx([255, 0, 0], abs=1.5)


@given(pictures())
def test_rgb_is_the_matrix_applied_to_every_pixel(drawn):
    picture, values, _ = drawn
    assert np.abs(to_rgb(picture) - exact_rgb(picture, values)).max() < 0.501


@given(pictures(), st.sampled_from([0, 0.002, 0.3, 1]))
def test_the_summary_counts_every_masked_pixel(drawn, share):
    picture, values, rng = drawn
    skin = rng.random(values.shape[:2]) < share
    summary = summarise(picture, skin * np.uint8(255))
    if skin.any():
        assert (summary.pixels, summary.box) == (skin.sum(), cv2.boundingRect(skin.view(np.uint8)))
        assert summary.mean_rgb == pytest.approx(exact_rgb(picture, values)[skin].mean(0), abs=1e-3)
    else:
        assert summary is None


@given(pictures(smallest=2))
def test_halving_is_opencvs_mean_by_area(drawn):
    picture, values, _ = drawn
    even = values[: picture.height // 2 * 2, : picture.width // 2 * 2, 0].astype(np.uint8)
    expected = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert np.array_equal(halved(picture.planes[0], picture.width), expected)


def test_the_widest_white_row_does_not_overflow():
    white = Picture.from_rgb(np.full((2, 8192, 3), 255, np.uint8))
    assert summarise(white, np.full((2, 8192), 255, np.uint8)).mean_rgb == (255, 255, 255)


@pytest.mark.parametrize("shrink", [1, 8])
def test_a_sample_is_even_and_stays_inside_its_labels(shrink):
    y, x = np.indices((240, 256), np.uint8)
    labels = np.zeros((240 // shrink, 256 // shrink), np.uint8)
    labels[80 // shrink : 160 // shrink, 64 // shrink : 224 // shrink] = 255
    found = sample(Picture((y, x, x % 2), 256, 240, Encoding.GBR, 0), labels, 255, 800)
    assert len(found) == pytest.approx(800, rel=0.1)
    assert (found.min(0) >= (80, 64, 0)).all()
    assert (found.max(0) < (160, 224, 2)).all()
    assert (np.abs(found.mean(0) - (119.5, 143.5, 0.5)) < (2, 2, 0.1)).all()


@given(pictures(smallest=4), st.integers(2, 40), st.integers(2, 40))
def test_sharpening_is_the_enlarged_grid_plus_colour(drawn, rows, columns):
    picture, values, rng = drawn
    coarse = rng.uniform(0, 255, (rows, columns)).astype(np.float32)
    colour = rng.integers(-30, 31, 64**3, np.int8)
    evidence = sharpen(picture, coarse, colour, (98, 158))
    bins = hsv_bins(values.reshape(-1, 3), picture.encoding).reshape(evidence.shape)
    expected = cv2.resize(coarse, evidence.shape[::-1]) + colour[bins]
    clear = np.abs(expected - 128) > 1
    assert ((evidence >= 128) == (expected >= 128))[clear].all()
    assert np.abs(evidence - expected)[(evidence > 0) & (evidence < 255)].max(initial=0) < 2
