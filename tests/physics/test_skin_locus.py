"""The locus, and the pixels that are measured against it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.physics.body_reflections import body_reflections
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.locus import MIREDS, TOLERANCE, _lamp_uv, average_locus, near_locus
from tests.physics.lit_skin import face


@given(st.floats(1500, 25000), st.floats(0.07, 0.54))
def test_any_skin_under_any_blackbody_is_near_the_locus(kelvin, melanin):
    assert near_locus(face(kelvin, melanin)).mean() > 0.95


def test_saturated_colours_are_not_and_black_could_be_anything():
    colours = np.array([[40, 200, 60], [20, 40, 230], [220, 30, 220], [30, 200, 210], [200, 220, 20], [0, 0, 0]], "u1")
    assert near_locus(colours).tolist() == [False] * 5 + [True]
    assert not near_locus(face(5500, tint=(0.4, 1, 0.45))).any()


def test_locating_agrees_with_a_search_of_every_point():
    locus, places = average_locus(), np.linspace(0, len(MIREDS) - 1, 2000)
    dense = np.interp(places, np.arange(len(MIREDS)), _lamp_uv(locus.colours))
    colours = np.random.default_rng(0).dirichlet([1, 1, 1], 2000)
    distances = np.abs(_lamp_uv(colours)[:, None] - dense)
    near = distances.min(axis=1) < TOLERANCE
    place, distance = locus.locate(colours)
    assert near.sum() > 200
    assert place[near] == pytest.approx(places[distances.argmin(axis=1)][near], abs=0.5)
    assert distance[near] == pytest.approx(distances.min(axis=1)[near], abs=5e-4)
    assert distance[~near & (place < places[-1])].min() > TOLERANCE - 5e-4


@given(st.integers(0, 1000), st.integers(20, 400))
def test_body_reflections_agree_with_numpy(seed, count):
    rgb = (255 * np.random.default_rng(seed).random((count, 3)) ** 2).astype("u1")
    linear = linear_levels()[rgb[(rgb.max(axis=1) >= 16) & (rgb.max(axis=1) < 250)]]
    intensity = linear.sum(axis=1)
    linear = linear[intensity <= 1.1 * intensity.mean() + 2 * intensity.std()]
    points = linear[:, :2] / linear.sum(axis=1, keepdims=True)
    found = body_reflections(rgb, linear_levels())
    assert found.points == pytest.approx(points)
    assert found.colour == pytest.approx(linear.mean(axis=0))
    assert found.covariance == pytest.approx(np.cov(points.T).flat[[0, 1, 3]])


def test_highlights_and_clipped_and_dark_pixels_are_left_out():
    rgb = np.repeat(np.array([[150, 110, 90], [230, 220, 215], [255, 120, 90], [9, 3, 12]], "u1"), [90, 5, 20, 20], 0)
    assert body_reflections(rgb, linear_levels()).colour == pytest.approx(linear_levels()[[150, 110, 90]])
    assert len(body_reflections(rgb[-40:], linear_levels()).points) == 0
