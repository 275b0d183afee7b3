"""Spectra, cameras, eigenspaces and the two predictions, against worked numbers and brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skinseg_cli.physics.camera import Camera, linear_levels
from skinseg_cli.physics.corners import BLOOD, MELANIN_STEPS, CornerModel
from skinseg_cli.physics.eigenspace import Eigenspace, chromaticity, covariance, coverage, ellipse, with_blue
from skinseg_cli.physics.normality import CRITICAL_VALUE, lilliefors, quantile_pairs
from skinseg_cli.physics.spectra import WAVELENGTHS, blackbody, curves, reflectance
from skinseg_cli.physics.von_kries import relight
from tests.physics.lit_skin import face_spectra

CAMERA = Camera.srgb().balanced(blackbody(3680))
kelvins = st.floats(2500, 25000)


def seen(spectra, kelvin):
    return chromaticity(CAMERA.sees(spectra * blackbody(kelvin))).reshape(-1, 2)


def corner_covariance(melanin, kelvin):
    return np.cov(seen(np.array([reflectance(m, b) for m in melanin for b in BLOOD]), kelvin).T)


@pytest.mark.parametrize(("kelvin", "xy"), [(2856, (0.4476, 0.4074)), (6500, (0.3135, 0.3237))])
def test_blackbody_has_the_published_cie_chromaticity(kelvin, xy):
    assert chromaticity(blackbody(kelvin) @ curves().observer) == pytest.approx(xy, abs=6e-4)


def test_srgb_sees_illuminant_a_as_published():
    rgb = Camera.srgb().sees(blackbody(2856))
    assert rgb / rgb[0] == pytest.approx(np.array([1.845, 0.826, 0.233]) / 1.845, abs=3e-3)  # ours stops at 700 nm


def test_reflectance_at_550_nm_worked_by_hand():
    # Haemoglobin's extinctions are 43016 and 53412, so blood absorbs 238.7 per cm; tissue 0.459; scattering is 37.36.
    # The loss is 0.3729, the dermis returns 0.4322, and the epidermis passes 0.7414 each way.
    assert reflectance(0.1, 0.02)[WAVELENGTHS == 550] == pytest.approx(0.055 + 0.945 * 0.7414**2 * 0.4322, abs=3e-4)


def test_the_model_can_give_average_measured_skin():
    family = reflectance(np.linspace(0.05, 0.5, 90)[:, None], np.linspace(0.002, 0.05, 50))
    assert np.sqrt(((family - curves().average_skin) ** 2).mean(axis=-1)).min() < 0.015


@given(kelvins)
def test_a_balanced_camera_sees_its_lamp_as_white(kelvin):
    assert Camera.srgb().balanced(blackbody(kelvin)).sees(blackbody(kelvin)) == pytest.approx([1, 1, 1])


def test_codes_are_linearised():
    assert linear_levels()[[0, 10, 128, 255]] == pytest.approx([0, 0.003035, 0.215861, 1], abs=1e-6)
    assert linear_levels(2)[51] == pytest.approx(0.04)


def test_chromaticity_worked_by_hand():
    assert chromaticity(np.array([5.0, 3.0, 2.0])) == pytest.approx([0.5, 0.3])
    assert with_blue(np.array([0.5, 0.3])) == pytest.approx([0.5, 0.3, 0.2])


def test_eigenspace_worked_by_hand():
    matrix = np.array([[5.0, -4.0], [-4.0, 5.0]])
    space = Eigenspace.of(matrix)
    assert (space.angle, *space.values) == pytest.approx((135, 9, 1))
    assert space.covariance() == pytest.approx(matrix)
    assert Eigenspace(np.array(179.0), space.values).degrees_from(Eigenspace(np.array(2.0), space.values)) == 3


def test_the_ellipse_holds_85_percent_of_a_gaussian():
    mean, matrix = np.array([0.5, 0.3]), np.array([[4e-4, -1e-4], [-1e-4, 1e-4]])
    points = np.random.default_rng(0).multivariate_normal(mean, matrix, 50_000)
    assert covariance(points) == pytest.approx(np.cov(points.T))
    assert coverage(points, mean, matrix) == pytest.approx(0.85, abs=0.005)
    outline = ellipse(mean, matrix) - mean
    assert (outline @ np.linalg.inv(matrix) * outline).sum(axis=1) == pytest.approx(3.794, abs=1e-3)


def test_the_scan_recovers_the_melanin_and_k_behind_a_covariance():
    melanin = MELANIN_STEPS[[5, 17]]
    model = CornerModel.fit(0.36 * corner_covariance(melanin, 3680), CAMERA, 3680)
    assert model.melanin == pytest.approx(melanin)
    assert model.k == pytest.approx((0.36, 0.36))
    assert model.predict(CAMERA, 6200) == pytest.approx(0.36 * corner_covariance(melanin, 6200))


def test_within_the_tolerance_in_angle_the_scan_goes_by_the_aspect_ratio():
    exact = Eigenspace.of(corner_covariance(MELANIN_STEPS[[5, 17]], 3680))
    turned = Eigenspace(exact.angle + 0.6, exact.values).covariance()
    assert CornerModel.fit(turned, CAMERA, 3680).melanin == pytest.approx(MELANIN_STEPS[[5, 17]])


@given(st.floats(0, 179), st.floats(1.5, 200))
def test_the_scan_keeps_the_eigenvalues_and_comes_as_near_in_angle_as_it_can(angle, ratio):
    target = Eigenspace(np.array(angle), np.array([ratio, 1]) * 1e-5)
    fitted = Eigenspace.of(CornerModel.fit(target.covariance(), CAMERA, 3680).predict(CAMERA, 3680))
    assert fitted.values == pytest.approx(target.values)
    some = [corner_covariance(MELANIN_STEPS[[low, low + 9]], 3680) for low in range(0, 50, 10)]
    assert fitted.degrees_from(target) <= max(Eigenspace.of(np.array(some)).degrees_from(target).min() + 1e-6, 0.8)


@pytest.mark.parametrize("kelvin", [2600, 4700, 6200])
def test_both_models_predict_a_face_under_another_lamp(kelvin):
    before, after = seen(face_spectra(0.15), 3680), seen(face_spectra(0.15), kelvin)
    truth, reference = Eigenspace.of(np.cov(after.T)), np.cov(before.T)
    _, jacobian = relight(CAMERA, before.mean(axis=0), blackbody(3680), blackbody(kelvin))
    paper = CornerModel.fit(reference, CAMERA, 3680).predict(CAMERA, kelvin)
    for predicted in map(Eigenspace.of, (paper, jacobian @ reference @ jacobian.T)):
        assert predicted.degrees_from(truth) < min(4, Eigenspace.of(reference).degrees_from(truth) / 2)
        assert np.sqrt(predicted.values) == pytest.approx(np.sqrt(truth.values), rel=0.25)


@given(kelvins, kelvins)
def test_von_kries_equals_multiplying_the_pixels(first, second):
    camera = Camera.raw(np.exp(-(((WAVELENGTHS[:, None] - [600, 540, 460]) / 40) ** 2)))
    pixels = np.random.default_rng(0).normal([0.5, 0.3, 0.2], 0.003, (500, 3))
    before = chromaticity(pixels)
    after = chromaticity(pixels * camera.sees(blackbody(second)) / camera.sees(blackbody(first)))
    mean, jacobian = relight(camera, before.mean(axis=0), blackbody(first), blackbody(second))
    assert mean == pytest.approx(after.mean(axis=0), abs=1e-4)
    assert jacobian @ np.cov(before.T) @ jacobian.T == pytest.approx(np.cov(after.T), abs=1e-7)


def test_lilliefors_rejects_a_fifth_of_normal_samples_and_every_skewed_one():
    rng = np.random.default_rng(0)
    rejected = [lilliefors(sample) > CRITICAL_VALUE for sample in rng.normal(0.4, 0.02, (600, 500))]
    assert np.mean(rejected) == pytest.approx(0.2, abs=0.04)
    assert all(lilliefors(sample) > CRITICAL_VALUE for sample in rng.exponential(1, (20, 500)))


def test_a_normal_sample_has_straight_quantiles():
    normal, measured = quantile_pairs(np.random.default_rng(0).normal(0.4, 0.02, 100_000))
    assert measured == pytest.approx(0.4 + 0.02 * normal, abs=1e-3)
