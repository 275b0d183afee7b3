"""The von Kries map: a change of light scales each of the camera's sensors."""

import numpy as np

from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.eigenspace import chromaticity, with_blue

_RGB_PER_RG = np.array([[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]])


def relight(camera: Camera, mean: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Carry a chromaticity from one spectrum to each of (..., wavelengths).

    Returns the new chromaticity, (..., 2), and the map's Jacobian there, (..., 2, 2), which takes a covariance S
    to J S Jᵀ with no need of the pixels.
    """
    gains = (after @ camera.sensors) / (before @ camera.sensors)
    matrix = (camera.to_picture * gains[..., None, :]) @ np.linalg.inv(camera.to_picture)
    colour, slopes = matrix @ with_blue(mean), matrix @ _RGB_PER_RG
    moved = chromaticity(colour)
    jacobian = slopes[..., :2, :] - moved[..., None] * slopes.sum(axis=-2, keepdims=True)
    return moved, jacobian / colour.sum(axis=-1)[..., None, None]
