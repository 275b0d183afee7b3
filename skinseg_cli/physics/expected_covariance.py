"""The covariance to expect of skin under each lamp, and how well a measured one matches it.

This runs on every frame, so a covariance is three floats: NumPy would spend far longer on the calls than on the sums.
"""

import math
from functools import cache

from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.eigenspace import chromaticity
from skinseg_cli.physics.locus import MIREDS, lit_skin
from skinseg_cli.physics.spectra import DAYLIGHT_KELVIN, blackbody
from skinseg_cli.physics.von_kries import relight

Covariance = tuple[float, float, float]  # rr, rg and gg

NOISE_VARIANCE = 0.003**2  # 8-bit codes alone scatter r and g by about this much


class CalibratedCovariance:
    """From a calibration."""

    def __init__(self, calibration: Calibration) -> None:
        self._table = [(rr, rg, gg) for (rr, rg), (_, gg) in calibration.covariance_at(1e6 / MIREDS).tolist()]

    def at(self, mired_index: int) -> Covariance:
        return self._table[mired_index]


class ShotCovariance:
    """From one frame's skin, carried to other lamps by the von Kries map along average skin's locus."""

    def __init__(self, covariance: Covariance, mired_index: int) -> None:
        a, b, c, d = _jacobians()[mired_index]
        determinant = a * d - b * c
        self._in_daylight = _mapped(covariance, [d / determinant, -b / determinant, -c / determinant, a / determinant])

    def at(self, mired_index: int) -> Covariance:
        return _mapped(self._in_daylight, _jacobians()[mired_index])


def _area(covariance: Covariance) -> float:
    """The product of the two axes' standard deviations, noise included."""
    rr, rg, gg = covariance
    return math.sqrt((rr + NOISE_VARIANCE) * (gg + NOISE_VARIANCE) - rg * rg)


def match(measured: Covariance, modelled: Covariance) -> float:
    """How alike two eigenspaces are, 0 to 1: the Bhattacharyya coefficient of their Gaussians, set on one mean.

    It weighs the angle and both axes at once, and so ignores the angle of a round distribution, which is arbitrary.
    """
    between = ((measured[0] + modelled[0]) / 2, (measured[1] + modelled[1]) / 2, (measured[2] + modelled[2]) / 2)
    return min(math.sqrt(_area(measured) * _area(modelled)) / _area(between), 1.0)


def _mapped(covariance: Covariance, jacobian: list[float]) -> Covariance:
    """J S Jᵀ, for J's four entries by rows."""
    (rr, rg, gg), (a, b, c, d) = covariance, jacobian
    return (
        a * a * rr + 2 * a * b * rg + b * b * gg,
        a * c * rr + (a * d + b * c) * rg + b * d * gg,
        c * c * rr + 2 * c * d * rg + d * d * gg,
    )


@cache
def _jacobians() -> list[list[float]]:
    camera = Camera.srgb()
    skin = chromaticity(camera.sees(lit_skin(DAYLIGHT_KELVIN)))
    return relight(camera, skin, blackbody(DAYLIGHT_KELVIN), blackbody(1e6 / MIREDS))[1].reshape(-1, 4).tolist()
