"""Störring and Granum's cure for drift (section 1): learn only the colours inside the modelled confidence ellipse."""

import numpy as np

from skinseg_cli.physics.body_reflections import CLIPPED, body_reflections
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.eigenspace import chi_squared, chromaticity
from skinseg_cli.physics.expected_covariance import NOISE_VARIANCE, ShotCovariance
from skinseg_cli.physics.locus import average_locus

COVERAGE = 0.95  # the paper draws 0.85, but a histogram that is cut so close each frame loses skin
_CODE_NOISE = 1.5  # a dark pixel's r and g are uncertain by about this over its brightest code


class EllipseConstraint:
    """The first skin that it sees is the reference (section 3.1), whose covariance it carries to each later lamp."""

    def __init__(self) -> None:
        self._levels = np.maximum(linear_levels(), 1e-9)  # so that black has a chromaticity
        self._expected: ShotCovariance | None = None

    def clear(self) -> None:
        self._expected = None

    def inside(self, rgb: np.ndarray) -> np.ndarray:
        """Eq. 2 for one frame's skin, (count, 3) uint8, about its own mean. What has no measurable colour passes."""
        skin = body_reflections(rgb, self._levels)
        if not skin.measurable:
            return np.ones(len(rgb), bool)
        mired_index = round(float(average_locus().locate(skin.colour)[0]))
        self._expected = self._expected or ShotCovariance(skin.covariance, mired_index)
        rr, rg, gg = self._expected.at(mired_index)

        brightest = np.maximum(rgb.max(axis=1), 1)
        noise = NOISE_VARIANCE + (_CODE_NOISE / brightest) ** 2
        rr, gg = rr + noise, gg + noise
        r, g = (chromaticity(self._levels[rgb]) - skin.points.mean(axis=0)).T
        distances = (gg * r * r - 2 * rg * r * g + rr * g * g) / (rr * gg - rg * rg)
        return (distances <= chi_squared(COVERAGE)) | (brightest >= CLIPPED)
