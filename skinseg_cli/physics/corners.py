"""The paper's prediction of skin's covariance under another light: Störring and Granum, section 3."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.eigenspace import Eigenspace, chromaticity, covariance
from skinseg_cli.physics.spectra import blackbody, reflectance

BLOOD = (0.004, 0.047)
MELANIN_STEPS = np.linspace(0.1, 0.9, 60)
TOLERANCE_DEGREES = 0.8


class CornerModel(NamedTuple):
    """One person's skin, as the area between the least and the most melanin and blood."""

    melanin: tuple[float, float]
    k: tuple[float, float]  # measured over modelled eigenvalues

    @classmethod
    def fit(cls, measured: np.ndarray, camera: Camera, kelvin: float) -> "CornerModel":
        """Section 3.1: scan the ranges of melanin for the one that best gives a measured (2, 2) covariance."""
        target = Eigenspace.of(measured)
        pairs = np.column_stack(np.triu_indices(len(MELANIN_STEPS), 1))
        corners = chromaticity(camera.sees(_scanned_skins() * blackbody(kelvin)))[pairs]
        modelled = Eigenspace.of(covariance(corners.reshape(-1, 4, 2)))

        turn = modelled.degrees_from(target)
        misfit = np.abs(np.divide(*target.values) - np.divide(*modelled.values.T))  # eq. 3
        aligned = turn < TOLERANCE_DEGREES
        best = np.argmin(np.where(aligned, misfit, np.inf) if aligned.any() else turn)
        k = target.values / modelled.values[best]  # eq. 4
        return cls(tuple(MELANIN_STEPS[pairs[best]].tolist()), tuple(k.tolist()))

    def predict(self, camera: Camera, kelvin: ArrayLike) -> np.ndarray:
        """Eq. 5: the covariance, (..., 2, 2), at each temperature."""
        skins = reflectance(np.repeat(self.melanin, 2), np.tile(BLOOD, 2))
        modelled = Eigenspace.of(covariance(chromaticity(camera.sees(skins * blackbody(kelvin)[..., None, :]))))
        return Eigenspace(modelled.angle, modelled.values * self.k).covariance()


@cache
def _scanned_skins() -> np.ndarray:
    return reflectance(MELANIN_STEPS[:, None], BLOOD)
