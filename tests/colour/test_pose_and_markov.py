"""The eight parameters and their Markov model (eq. 4 to 12), against the plain reading and worked numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skinseg_cli.colour import markov
from skinseg_cli.colour.histogram import moments, warp
from skinseg_cli.colour.pose import Pose, PoseWindow, angles, transform
from skinseg_cli.config import Config
from tests.colour import sigal_reference as reference

SEEDS = st.integers(0, 2**32 - 1)
VARIANCES = np.diag([0.01, 0.003, 0.0005])
MEAN = np.full(3, 0.5)


def random_axes(random):
    return reference.rotation(random.normal(size=3), random.uniform(0, np.pi))


def pose_along(axes, previous=None):
    return Pose.of(MEAN, axes.T @ VARIANCES @ axes, previous)


def turned(axes, theta, phi, towards=0.0):
    """Lean the first axis by theta, towards the second or that far round from it, then turn by phi about it."""
    leant = axes @ reference.rotation(np.cos(towards) * axes[2] - np.sin(towards) * axes[1], theta).T
    return leant @ reference.rotation(leant[0], phi).T


@given(SEEDS)
def test_translation_and_scale_are_the_mean_and_deviation(seed):
    random = np.random.default_rng(seed)
    bins = reference.bins_of(random.normal(0.5, random.uniform(0.01, 0.1, 3), (300, 3)))
    pose, centres = Pose.of(*moments(bins), None), reference.centres_of(bins)
    assert pose.mean == pytest.approx(centres.mean(0))
    assert pose.deviation == pytest.approx(np.sqrt(centres.var(0) + 1 / 12 / 64**2))  # a bin's own width counts


@given(SEEDS, st.floats(0.01, 1), st.floats(-1, 1), st.floats(-3, 3))
def test_the_angles_are_those_of_eq_5(seed, theta, phi, towards):
    base = random_axes(np.random.default_rng(seed))
    axes = turned(base, theta, phi, towards)
    assert np.abs(angles(base, axes[None])[0]) == pytest.approx(reference.angles(base, axes), abs=1e-6)


def test_the_angles_have_signs():
    window = np.array([turned(np.eye(3), theta, phi) for theta, phi in [(0, 0), (-0.1, 0.2), (0.3, -0.4)]])
    assert angles(np.eye(3), window) == pytest.approx(np.array([(0, 0), (-0.1, 0.2), (0.3, -0.4)]))


def test_theta_keeps_its_sign_along_a_steady_lean_in_any_direction():
    window = np.array([turned(np.eye(3), 0.1 * k, 0, np.pi / 2 + 0.01 * (-1) ** k) for k in range(1, 6)])
    assert angles(np.eye(3), window)[:, 0] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5])


@pytest.mark.parametrize(("rotation", "thetas"), [(True, [0, 4, 8, 12, 16, 20, 20, 20]), (False, [0] * 8)])
def test_the_window_gives_degrees_from_its_oldest_frame(rotation, thetas):
    window = PoseWindow(Config(n=4, rotation=rotation))
    colours = np.random.default_rng(0).normal(size=(5000, 3)) @ np.sqrt(VARIANCES)
    frames = (MEAN + colours @ turned(np.eye(3), np.radians(4 * frame), 0) for frame in range(8))
    assert [window.add(reference.bins_of(hsv))[6] for hsv in frames] == pytest.approx(thetas, abs=0.3)


def test_eigenvectors_do_not_flip_through_a_whole_turn():
    pose = pose_along(np.eye(3))
    for angle in np.linspace(0, 2 * np.pi, 60):
        previous, pose = pose, pose_along(reference.rotation(np.array([1.0, 2, 3]), angle), pose.axes)
        assert np.abs(angles(previous.axes, pose.axes[None])).max() < 0.11


@pytest.mark.parametrize("variances", [(1, 1, 1), (1, 1, 0.1), (1, 0.1, 0.1)])
def test_a_round_distribution_does_not_spin(variances):
    random, first = np.random.default_rng(0), Pose(MEAN, np.ones(3), np.eye(3))
    pose = first
    for _ in range(20):
        pose = Pose.of(MEAN, np.cov((random.normal(size=(4000, 3)) * np.sqrt(variances)).T), pose.axes)
    assert np.degrees(np.abs(angles(first.axes, pose.axes[None]))).max() < 3
    assert pose.axes @ pose.axes.T == pytest.approx(np.eye(3))


@given(SEEDS, st.floats(-3, 3))
def test_the_transform_turns_the_axes_to_the_predicted_angles(seed, towards):
    base = random_axes(np.random.default_rng(seed))
    window = np.array([turned(base, 0.2, 0.1, towards), turned(base, 0.3, -0.2, towards)])
    now, predicted = (np.concatenate([MEAN, np.ones(3), turn]) for turn in angles(base, window))
    linear, offset = transform(base, window[0], now, predicted)
    assert window[0] @ linear.T == pytest.approx(window[1], abs=1e-6)
    assert linear @ MEAN + offset == pytest.approx(MEAN)


def test_the_transform_moves_and_scales_about_the_mean():
    now, predicted = np.array([[0.5, 0.4, 0.6, 0.02, 0.1, 0.1, 0, 0], [0.52, 0.4, 0.5, 0.04, 0.1, 0.05, 0, 0]])
    linear, offset = transform(np.eye(3), np.eye(3), now, predicted)
    assert linear @ [0.51, 0.5, 0.8] + offset == pytest.approx([0.54, 0.5, 0.6])


def test_a_prediction_at_most_halves_a_deviation():
    window = PoseWindow(Config(n=4))
    window.add(reference.bins_of(MEAN + np.random.default_rng(0).normal(size=(500, 3)) @ np.sqrt(VARIANCES)))
    linear, _ = window.transform_to(window.states[-1] * [1, 1, 1, -1, 0.75, 3, 1, 1])
    assert linear == pytest.approx(np.diag([0.5, 0.75, 3]))


@given(SEEDS)
def test_warping_matches_moving_each_colour(seed):
    random = np.random.default_rng(seed)
    hsv = random.normal(0.5, 0.05, (4000, 3))
    linear = reference.rotation(random.normal(size=3), 0.1) * random.uniform(0.8, 1.2, 3)
    offset = MEAN - linear @ MEAN + random.uniform(-0.3, 0.3, 3) / 64  # less than half a bin must not be lost
    ours, plain = reference.centres_of(warp(reference.bins_of(hsv), linear, offset)), hsv @ linear.T + offset
    assert np.abs(ours - plain).max() < 2 / 64
    assert ours.mean(0) == pytest.approx(plain.mean(0), abs=0.05 / 64)


def test_warping_wraps_hue_and_stops_at_the_ends_of_the_other_axes():
    moved = warp(reference.bins_of(np.array([[0.99, 0.99, 0.01]])), np.eye(3), np.array([4, 4, -4]) / 64)
    assert np.unravel_index(moved[0], reference.SHAPE) == (3, 63, 0)


@given(SEEDS, st.integers(12, 40))
def test_the_fit_solves_eq_9_to_12(seed, frames):
    states = np.random.default_rng(seed).normal(size=(frames + 2, 8))
    for series, predicted in zip(states.T, markov.next_state(states), strict=True):
        assert markov.fit(series[:-2].copy()) == pytest.approx(reference.fit(series[:-2]), abs=0.02)
        reach = np.abs(np.diff(series)).max()
        assert predicted == pytest.approx(reference.predict(series).clip(*series[-1] + (-reach, reach)), abs=0.05)


def test_an_oscillation_by_hand():
    """0, 1, 0, -1 about a mean of 5 obeys x[n+1] = -x[n-1]."""
    series = 5 + np.tile([0.0, 1, 0, -1], 4)
    assert markov.fit(series[:12]) == pytest.approx([5, -1, 0, 0], abs=0.005)
    assert markov.next_state(series[:14, None]) == pytest.approx([5], abs=0.005)


def test_a_steady_light_is_predicted_to_stay_and_a_fade_to_go_on():
    window = np.column_stack([np.full(22, 0.4), 0.9 - 0.01 * np.arange(22)])
    assert markov.next_state(window) == pytest.approx([0.4, 0.68], abs=0.002)


@given(arrays(float, st.tuples(st.integers(6, 30), st.just(8)), elements=st.floats(-4, 4)))
def test_no_prediction_steps_further_than_the_window_has(window):
    assert (np.abs(markov.next_state(window) - window[-1]) <= np.abs(np.diff(window, axis=0)).max(0) + 1e-12).all()
