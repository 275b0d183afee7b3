"""From a spectrum to the linear R, G and B of a picture, and from a picture's codes back to those."""

from dataclasses import dataclass

import numpy as np

from skinseg_cli.physics.spectra import MAX_KELVIN, MIN_KELVIN, blackbody, curves

XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
_XYZ_TO_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


@dataclass(frozen=True)
class Camera:
    """Three sensors, and the matrix from their signals to the picture's linear R, G and B."""

    sensors: np.ndarray  # (wavelengths, 3)
    to_picture: np.ndarray  # (3, 3), white balance included

    @classmethod
    def raw(cls, sensitivities: np.ndarray) -> "Camera":
        """One whose picture is its sensors' signals."""
        return cls(sensitivities, np.eye(3))

    @classmethod
    def srgb(cls) -> "Camera":
        """One that records linearised sRGB, white at D65.

        Its sensors are Bradford's cones. sRGB's own channels cannot take white balance gains, as their
        sensitivities have negative lobes: blue is zero under a lamp of 1900 K.
        """
        return cls(curves().observer @ _XYZ_TO_BRADFORD.T, XYZ_TO_SRGB @ np.linalg.inv(_XYZ_TO_BRADFORD))

    def balanced(self, light: np.ndarray) -> "Camera":
        """With the sensors' gains set so that this light is white."""
        gains = np.linalg.solve(self.to_picture, np.ones(3)) / (light @ self.sensors)
        return Camera(self.sensors, self.to_picture * gains)

    def sees(self, spectra: np.ndarray) -> np.ndarray:
        """Linear RGB, (..., 3), of (..., wavelengths). Negative outside the picture's gamut."""
        return spectra @ (self.sensors @ self.to_picture.T)

    def sees_every_lamp(self) -> bool:
        """Whether each sensor has a signal, for gains to act on, under the warmest and the coolest lamp."""
        signals = blackbody([MIN_KELVIN, MAX_KELVIN]) @ self.sensors
        return bool(signals.min() > 1e-6 * np.abs(signals).max())


def linear_levels(gamma: float | None = None) -> np.ndarray:
    """The light, 0 to 1, that each of the 256 codes stands for: by a power law, or else by sRGB's curve."""
    codes = np.arange(256) / 255
    if gamma is not None:
        return codes**gamma
    return np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
