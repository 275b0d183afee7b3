"""cct_k and confidence, frame by frame."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.measures.confidence import EmptyCues, Logistic
from skinseg_cli.measures.cues import GuideView
from skinseg_cli.measures.light import LightMeter
from skinseg_cli.physics.calibration import CalibrationSettings
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.expected_covariance import NOISE_VARIANCE, match
from skinseg_cli.physics.reference import fit_calibration, sample_reference
from skinseg_cli.pixels import summarise
from skinseg_cli.records import SURE, GuideMaps, Picture, Roi, Segmentation, TrackerStage
from tests.physics.lit_skin import SIDE, face, mired_error

ALL = np.full((SIDE, SIDE), 255, "u1")


def frame(rgb, mask=ALL, cut=False, logits=None):
    picture, maps = Picture.from_rgb(rgb), None if logits is None else GuideMaps(logits, None)
    return picture, Segmentation(mask, TrackerStage.TRACKING, cut, maps=maps), summarise(picture, mask)


def patch(log_odds):
    """The guide's answer, where it gives the top left quarter these odds and is sure that the rest is not skin."""
    logits = np.full((64, 64), -SURE, np.float32)
    logits[:32, :32] = log_odds
    return logits


def with_wood(rgb):
    """What a mask holds once it has spread onto the furniture."""
    return np.vstack([rgb[: SIDE // 2], np.full_like(rgb[SIDE // 2 :], (170, 135, 80))])


@given(st.floats(1500, 25000))
def test_average_skin_gives_the_lamps_temperature(kelvin):
    assert mired_error(LightMeter().read(*frame(face(kelvin))).cct_k, kelvin) < 6


@pytest.mark.parametrize(("kelvin", "clamped"), [(1200, 1500), (100_000, 25000)])
def test_the_temperature_is_clamped(kelvin, clamped):
    assert LightMeter().read(*frame(face(kelvin))).cct_k == pytest.approx(clamped)


@pytest.mark.parametrize("rgb", [face(5500, tint=(0.4, 1, 0.45)), face(5500)[..., [1, 1, 1]], face(5500) // 20])
def test_green_grey_and_black_skin_have_a_confidence_but_no_temperature(rgb):
    cct, confidence = LightMeter().read(*frame(rgb))
    assert cct is None
    assert 0 <= confidence <= 1


def test_an_empty_mask_is_trusted_most_where_the_guide_saw_nothing():
    scene = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE, 3), "u1")
    plain, missed = (LightMeter().read(*frame(scene, ALL * 0, logits=patch(odds))) for odds in (-SURE, -0.5))
    assert plain.cct_k is missed.cct_k is None
    assert plain.confidence > max(0.5, missed.confidence + 0.2)


def test_skin_that_vanishes_within_a_shot_is_remembered_until_the_cut():
    meter = LightMeter()
    meter.read(*frame(face(5500)))
    lost, new_shot = (meter.inspect(*frame(face(5500), ALL * 0, cut))[1] for cut in (False, True))
    assert (lost.little_lately, new_shot.little_lately) == pytest.approx(-np.log([59 / 3600 + 1e-4, 1e-4]))


def test_skin_that_was_found_and_then_left_out_or_is_outside_the_roi_is_not_missed():
    left_out = frame(face(5500), ALL * 0, logits=patch(SURE))
    assert LightMeter().read(*left_out).confidence > 0.5
    _, cues = LightMeter(roi=Roi(SIDE // 2, 0, SIDE // 2, SIDE)).inspect(*left_out)
    assert isinstance(cues, EmptyCues)
    assert cues.low_peak == SURE


def test_the_guides_view_worked_by_hand():
    logits = patch(np.log(4))  # a chance of 0.8
    logits[32:, 32:] = -np.log(4)
    assert GuideView.of(logits) == pytest.approx((2 * 0.8 / (1 + 0.8 + 0.2), np.log(4), 0.25), abs=0.003)


@pytest.mark.parametrize("melanin", [0.08, 0.4])
def test_a_calibration_takes_the_persons_own_colour_out(melanin):
    sample = sample_reference(face(4700, melanin).reshape(-1, 3), None)
    meter = LightMeter(fit_calibration(sample, CalibrationSettings(cct_k=4700, white_balance_k=6500)))
    for kelvin in (3200, 9000):
        cct, cues = meter.inspect(*frame(face(kelvin, melanin, seed=1), cut=True))
        assert (
            mired_error(cct, kelvin) < 5 < mired_error(LightMeter().read(*frame(face(kelvin, melanin))).cct_k, kelvin)
        )
        assert cues.match > 0.97
    assert meter.inspect(*frame(with_wood(face(4700, melanin)), cut=True))[1].match < 0.9


def test_a_calibrations_gamma_decodes_the_video_too():
    def linear_face(kelvin):
        return np.uint8(255 * linear_levels()[face(kelvin)] + 0.5)

    sample = sample_reference(linear_face(4700).reshape(-1, 3), 1)
    meter = LightMeter(fit_calibration(sample, CalibrationSettings(cct_k=4700, white_balance_k=6500, gamma=1)))
    assert mired_error(meter.read(*frame(linear_face(9000))).cct_k, 9000) < 5


def test_the_match_follows_the_light_but_not_the_furniture_and_starts_anew_at_a_cut():
    meter = LightMeter()
    frames = [
        frame(face(6500)),
        frame(face(3000)),
        frame(with_wood(face(6500))),
        frame(with_wood(face(6500)), cut=True),
    ]
    first, warmer, spread, new_shot = (meter.inspect(*each)[1].match for each in frames)
    assert (first, new_shot) == pytest.approx((1, 1))
    assert warmer > 0.97
    assert spread < 0.8


def test_the_match_is_the_bhattacharyya_coefficient():
    first, second = (4e-4, -1e-4, 1e-4), (1e-4, 5e-5, 2e-4)
    grid = np.dstack(np.meshgrid(*[np.linspace(-0.12, 0.12, 201)] * 2))
    densities = []
    for rr, rg, gg in (first, second):
        inverse = np.linalg.inv(np.array([[rr, rg], [rg, gg]]) + NOISE_VARIANCE * np.eye(2))
        density = np.exp(-(grid @ inverse * grid).sum(axis=-1) / 2)
        densities.append(density / density.sum())
    assert match(first, second) == pytest.approx(np.sqrt(densities[0] * densities[1]).sum(), abs=1e-6)


@pytest.mark.parametrize("logits", [None, patch(2)])
def test_a_mask_that_falls_apart_loses_confidence(logits):
    meter, specks = LightMeter(), (np.random.default_rng(0).random(ALL.shape) < 0.2) * np.uint8(255)
    whole = meter.read(*frame(face(5500), logits=logits)).confidence
    assert meter.read(*frame(with_wood(face(5500)), specks, logits=logits)).confidence < whole - 0.2


def test_the_logistic_worked_by_hand():
    model = Logistic(bias=1.0, weights=[2.0, 9.0, 1.0, 0.0, 0.0, 0.0], means=[0.5, 1.0, -1.0, 0.0, 0.0, 0.0])
    assert model(EmptyCues(1.0, None, -4.0, -3.0, 7.0, 5.0)) == pytest.approx(1 / (1 + np.e))


def test_the_outline_and_the_area_worked_by_hand():
    meter, square, stripes = LightMeter(), ALL * 0, ALL * 0
    square[:16, :16], stripes[:16, :32:4] = 255, 255
    first, second = (meter.inspect(*frame(face(5500), mask))[1] for mask in (square, stripes))
    assert first.smoothness == pytest.approx(-np.log(2 * 16 / 256**0.5))
    assert second.smoothness == pytest.approx(-np.log(16 * 16 / 128**0.5))
    assert (first.steadiness, second.steadiness) == pytest.approx((0, -np.log(2)))
    assert meter.inspect(*frame(face(5500), cut=True))[1].steadiness == 0


def test_a_cast_and_the_colour_besides_it_worked_by_hand():
    rgb = np.full((SIDE, SIDE, 3), (30, 90, 190), "u1")
    _, cues = LightMeter().inspect(*frame(rgb, ALL * 0))
    assert (cues.neutrality, cues.chroma, cues.contrast) == pytest.approx(np.array([-0.8, *np.log([3, 9 / 328])]))


def test_missed_skin_that_fills_the_picture_is_doubtful_and_a_black_frame_is_not():
    missed = LightMeter().read(*frame(face(5500), ALL * 0, logits=patch(-2)))
    black = LightMeter().read(*frame(face(5500) * 0, ALL * 0, logits=patch(-SURE)))
    assert missed.confidence < 0.5 < black.confidence


def test_the_guides_doubt_lowers_the_confidence():
    sure, unsure = (LightMeter().read(*frame(face(5500), logits=patch(odds))).confidence for odds in (5, 0.3))
    assert 1 - unsure > 5 * (1 - sure)


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 40), st.floats(0, 1))
def test_any_picture_and_mask_give_a_reading_in_range(seed, width, height, share):
    rng, meter = np.random.default_rng(seed), LightMeter()
    for _ in range(3):
        rgb = rng.normal(rng.uniform(-50, 300, 3), rng.choice([0, 2, 60]), (height, width, 3)).clip(0, 255).astype("u1")
        mask = (rng.random((height, width)) < share) * np.uint8(255)
        cct, confidence = meter.read(*frame(rgb, mask))
        assert cct is None or 1500 <= cct <= 25000
        assert 0 <= confidence <= 1
