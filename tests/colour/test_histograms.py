"""Bayes' rule, the colour table and the adaptive histograms (eq. 1 to 3 and 13), against the plain reading."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skinseg_cli.colour.colour_tracker import ColourTracker
from skinseg_cli.colour.histogram import Histogram, evidence_of
from skinseg_cli.colour.hsv_prior import hsv_densities
from skinseg_cli.colour.lookup import classify, hsv_bins
from skinseg_cli.colour.prior import load_prior
from skinseg_cli.config import Config
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from skinseg_cli.methods.static import PriorClassifier, ratio_threshold
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Encoding, Picture, TrackerStage
from tests.colour import sigal_reference as reference
from tests.conftest import DEMO

SEEDS = st.integers(0, 2**32 - 1)
CENTRES = reference.centres_of(np.arange(64**3))
LABELS = np.repeat(np.uint8([255, 0]), [20, 40])[:, None].repeat(50, 1)  # few enough for every pixel to be sampled


@pytest.fixture(scope="module")
def photograph():
    with open_video(Source(DEMO)) as video:
        return next(iter(video)).picture


def test_the_papers_threshold_is_a_likelihood_ratio_of_0_68():
    assert ratio_threshold(Config(), load_prior()) == pytest.approx(0.0673 * 0.91 / 0.09)
    assert ratio_threshold(Config(K=0.9), load_prior()) == pytest.approx(9.1)


def test_evidence_passes_128_exactly_where_the_ratio_passes_the_threshold():
    skin, background = np.float32([[0.5, 0.5001, 0.4999, 1, 0, 0.1], [0.25, 0.25, 0.25, 0.25, 0, 0]])
    assert evidence_of(skin, background, 2.0).tolist() == [127, 128, 127, 143, 0, 255]


@given(SEEDS, st.floats(0.001, 10))
def test_rgb_pictures_are_classified_exactly_by_eq_1(seed, threshold):
    rgb = np.random.default_rng(seed).integers(0, 256, (31, 47, 3), np.uint8)
    evidence = PriorClassifier(Config(K=threshold), load_prior())(Picture.from_rgb(rgb))
    assert np.array_equal(evidence >= 128, reference.is_skin(rgb, load_prior(), threshold))


def test_the_yuv_table_changes_few_pixels_of_a_photograph(photograph):
    ours = PriorClassifier(Config(), load_prior())(photograph) >= 128
    plain = reference.is_skin(to_rgb(photograph), load_prior(), 0.0673)
    assert np.mean(ours != plain) < 0.05  # a hard case: the whole backdrop lies at the threshold


@pytest.mark.parametrize("encoding", Encoding)
def test_the_table_puts_vivid_colours_within_a_bin_or_two_of_their_hsv(encoding):
    planes = np.random.default_rng(0).integers(0, 256, (20_000, 3), np.uint8)
    hsv = reference.to_hsv((planes @ encoding.to_rgb[:, :3].T + encoding.to_rgb[:, 3]).clip(0, 255))
    error = 64 * np.abs(reference.centres_of(hsv_bins(planes, encoding)) - hsv)[(hsv[:, 1:] > 0.4).all(1)]
    error[:, 0] = np.minimum(error[:, 0], 64 - error[:, 0])
    assert error.max() < 2.5
    assert error.mean() < 0.4  # the bins alone would give 0.25


def test_the_prior_keeps_its_mass_and_its_mean_colour_in_hsv():
    densities = hsv_densities(load_prior())
    assert densities.sum(0) == pytest.approx(1, abs=0.06)
    in_rgb = load_prior().skin.ravel() @ (8 * np.indices((32,) * 3).reshape(3, -1).T + 3.5)
    colours = reference.from_hsv(CENTRES)
    assert np.average(colours, 0, densities[:, 0]) == pytest.approx(in_rgb, abs=2)


def test_smoothing_by_hand():
    """A neighbour weighs exp(-1 / (2 × 0.45²)) = 0.0847 of the centre, so each axis keeps 1 / 1.1693 in place."""
    histogram = Histogram(np.zeros(64**3, np.float32))
    histogram.adapt(reference.bins_of(np.full((1, 3), 0.5)), 1, smooth=True)
    assert len(histogram.occupied) == 27
    assert histogram.density.reshape(reference.SHAPE)[32, 32, 31:34] == pytest.approx([0.053, 0.6255, 0.053], abs=1e-4)


@settings(max_examples=10)
@given(SEEDS, st.floats(0, 1), st.booleans())
def test_adaptation_is_eq_13(seed, a, smooth):
    random, ours, plain = np.random.default_rng(seed), Histogram(np.zeros(64**3, np.float32)), None
    for _ in range(3):
        bins = reference.bins_of(random.normal(random.integers(0, 3, 3) / 2, 0.03, (200, 3)))  # at the ends too
        ours.adapt(bins, a, smooth=smooth)
        plain = reference.adapted(plain, (reference.smoothed if smooth else np.array)(reference.histogram(bins)), a)
        assert np.abs(ours.density - plain).max() < 1e-6
        assert np.array_equal(np.sort(ours.occupied), np.flatnonzero(ours.density))


def swaying_light(frames, swing=0.12):
    """Skin and a background that overlaps it, while the skin's brightness and saturation swing."""
    random = np.random.default_rng(0)
    for time in range(frames):
        skin = (0.55, 0.45 + swing * np.cos(0.4 * time), 0.6 + swing * np.sin(0.5 * time))
        hsv = np.where(LABELS[..., None], skin, (0.57, 0.35, 0.5)) + random.normal(0, (0.01, 0.03, 0.04), (60, 50, 3))
        yield reference.from_hsv(hsv.clip(0, 1))


def test_the_tracker_agrees_with_the_plain_reading_through_learning_and_tracking():
    ours, plain = ColourTracker(Config(n=12), load_prior(), 0.68, predict=True), reference.Tracker(0.8, 0.6, 12)
    for number, rgb in enumerate(swaying_light(24)):
        picture, bins = Picture.from_rgb(rgb), hsv_bins(rgb[..., [1, 2, 0]].reshape(-1, 3), Encoding.GBR)
        hsv = reference.centres_of(bins).reshape(rgb.shape)
        if number:
            assert ours.stage is (TrackerStage.LEARNING if number < 14 else TrackerStage.TRACKING)
            known = (plain.skin + plain.background)[reference.bins_of(hsv)] > 1e-4  # the prior answers for the rest
            same = (classify(picture, ours.evidence, hsv=True) >= 128) == plain.is_skin(hsv, 0.68)
            assert same[known].mean() > (0.99 if ours.stage is TrackerStage.LEARNING else 0.95)  # warps dither
        assert ours.learn(picture, LABELS)
        plain.learn(hsv[LABELS == 255], hsv[LABELS == 0])
        assert ours.parameters[:6] == pytest.approx(plain.states[-1], abs=0.002)
        assert ours.histograms.skin.density @ CENTRES == pytest.approx(plain.skin @ CENTRES, abs=0.5 / 64)
        assert np.abs(ours.histograms.background.density - plain.background).max() < 1e-6


def test_prediction_puts_the_histogram_where_the_next_frames_skin_is():
    def miss(prediction):
        tracker = ColourTracker(Config(n=12, a_fg=1), load_prior(), 0.68, predict=prediction)
        *past, following = swaying_light(20)
        for rgb in past:
            tracker.learn(Picture.from_rgb(rgb), LABELS)
        expected = tracker.histograms.skin.density @ CENTRES
        return np.linalg.norm(expected - reference.to_hsv(following)[LABELS == 255].mean(0))

    assert miss(prediction=True) < miss(prediction=False) / 4


def test_the_prior_answers_for_colours_that_neither_histogram_has_seen():
    tracker = ColourTracker(Config(), load_prior(), 0.68, predict=False)
    tracker.learn(Picture.from_rgb(np.where(LABELS[..., None], (90, 60, 50), (0, 0, 0)).astype(np.uint8)), LABELS)
    unseen = Picture.from_rgb(np.uint8([[(200, 140, 115), (30, 70, 160)]]))
    assert (classify(unseen, tracker.evidence, hsv=True)[0] >= 128).tolist() == [True, False]


def test_the_locus_keeps_impossible_colours_out_of_the_skin_histogram_unless_the_lamp_is_coloured():
    for locus, green_rows, green_is_skin in [(False, 2, True), (True, 2, False), (True, 10, True)]:
        rgb = np.zeros((60, 50, 3), np.uint8)
        rgb[:20], rgb[10 : 10 + green_rows] = (200, 140, 115), (40, 200, 60)
        tracker = ColourTracker(Config(locus=locus), load_prior(), 0.68, predict=False)
        tracker.learn(Picture.from_rgb(rgb), LABELS)
        marked = classify(Picture.from_rgb(rgb), tracker.evidence, hsv=True)[[0, 10, 20], 0] >= 128
        assert marked.tolist() == [True, green_is_skin, False]


@pytest.mark.parametrize(
    ("ellipse", "forget", "wood_is_skin"), [(False, False, True), (True, False, False), (True, True, True)]
)
def test_the_ellipse_keeps_out_wood_that_the_locus_lets_in_until_a_restart(ellipse, forget, wood_is_skin):
    tracker = ColourTracker(Config(locus=True, ellipse=ellipse), load_prior(), 0.68, predict=False)
    rgb = np.zeros((60, 50, 3), np.uint8)
    rgb[:20], rgb[20:] = (200, 140, 115), (30, 70, 160)
    tracker.learn(Picture.from_rgb(rgb), LABELS)
    if forget:
        tracker.forget()
    rgb[10:14] = rgb[59] = (170, 135, 80)
    tracker.learn(Picture.from_rgb(rgb), LABELS)
    marked = classify(Picture.from_rgb(rgb), tracker.evidence, hsv=True)[[0, 10], 0] >= 128
    assert marked.tolist() == [True, wood_is_skin]
