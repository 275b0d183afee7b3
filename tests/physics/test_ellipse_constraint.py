"""The modelled ellipse as a bound on what is learnt."""

import numpy as np
import pytest

from skinseg_cli.physics.ellipse_constraint import EllipseConstraint
from skinseg_cli.physics.spectra import WAVELENGTHS, curves
from tests.physics.lit_skin import encode, face, photographed


def pixels(kelvin, **options):
    return face(kelvin, **options).reshape(-1, 3)


def spread(deviation, brightness=1.0):
    """Skin whose r and g are Gaussian."""
    rg = np.random.default_rng(0).normal((0.46, 0.31), deviation, (20_000, 2))
    return encode(brightness * np.column_stack([rg, 1 - rg.sum(axis=1)]))


def referred_to(rgb):
    constraint = EllipseConstraint()
    constraint.inside(rgb)
    return constraint


def test_it_holds_95_percent_of_a_gaussian_and_does_not_widen_with_the_skin_that_it_sees():
    constraint = referred_to(spread(0.02))
    # Noise adds a fifth to the variance, so the shares are 1 - 0.05 ** 1.2 and, at twice the width, 1 - 0.05 ** 0.3.
    assert constraint.inside(spread(0.02)).mean() == pytest.approx(0.972, abs=0.005)
    assert [constraint.inside(spread(0.04)).mean() for _ in range(2)] == pytest.approx([0.59, 0.59], abs=0.02)
    constraint.clear()
    assert constraint.inside(spread(0.04)).mean() > 0.94


@pytest.mark.parametrize("kelvin", [4000, 6500, 12000])
def test_the_same_face_passes_under_any_lamp_and_a_yellower_door_does_not(kelvin):
    skin, door = pixels(kelvin), pixels(kelvin, tint=(0.8, 1, 0.6))[:200]
    inside = referred_to(pixels(6500)).inside(np.vstack([skin, door]))
    assert inside[: len(skin)].mean() > 0.9
    assert inside[len(skin) :].mean() < 0.1


def test_the_ellipse_opens_as_the_lamp_cools():
    """Under a warm lamp skin has little blue, so how much blue it reflects hardly spreads its colours."""
    blue = np.random.default_rng(0).normal(1, 0.15, (5000, 1))
    spectra = curves().average_skin * np.where(WAVELENGTHS < 490, blue, 1)
    assert referred_to(photographed(spectra, 2800)).inside(photographed(spectra, 9000)).mean() > 0.93


def test_what_has_no_measurable_colour_passes():
    constraint = referred_to(spread(0.005))
    assert constraint.inside(np.vstack([spread(0.005), np.uint8([[0, 0, 0], [255, 255, 255]])]))[-2:].all()
    assert constraint.inside(spread(0.005, brightness=0.02)).mean() > 0.95  # noise swamps dark pixels
    for few in (spread(0.1)[:5], spread(0.1)[:0], spread(0.1)[:, [1, 1, 1]]):
        assert constraint.inside(few).tolist() == [True] * len(few)
