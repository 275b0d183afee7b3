"""Chromaticities, and the eigenspaces of their distributions: Störring and Granum, sections 2.1 and 2.2."""

from typing import NamedTuple

import numpy as np

PAPER_COVERAGE = 0.85
_LEAST_VARIANCE = 1e-12  # points on a line must not divide by zero


class Eigenspace(NamedTuple):
    """Of one covariance matrix, or of each in an array."""

    angle: np.ndarray  # (...): of the major axis from r towards g, 0 to 180 degrees
    values: np.ndarray  # (..., 2): the variances along the major and the minor axis

    @classmethod
    def of(cls, covariances: np.ndarray) -> "Eigenspace":
        values, vectors = np.linalg.eigh(covariances)
        angle = np.degrees(np.arctan2(vectors[..., 1, 1], vectors[..., 0, 1])) % 180
        return cls(angle, np.maximum(values[..., ::-1], _LEAST_VARIANCE))

    def axes(self) -> np.ndarray:
        """(..., 2, 2): the two axes as columns, each one standard deviation long."""
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        rotation = np.stack([np.stack([cos, -sin], -1), np.stack([sin, cos], -1)], -2)
        return rotation * np.sqrt(self.values)[..., None, :]

    def covariance(self) -> np.ndarray:
        axes = self.axes()
        return axes @ axes.mT

    def degrees_from(self, other: "Eigenspace") -> np.ndarray:
        """The angle between the major axes, 0 to 90."""
        return np.abs((self.angle - other.angle + 90) % 180 - 90)


def chromaticity(rgb: np.ndarray) -> np.ndarray:
    """Eq. 1: r and g, (..., 2), of linear (..., 3)."""
    return rgb[..., :2] / rgb.sum(axis=-1, keepdims=True)


def with_blue(rg: np.ndarray) -> np.ndarray:
    """The colour, (..., 3), that has this chromaticity and sums to one."""
    return np.concatenate([rg, 1 - rg.sum(axis=-1, keepdims=True)], axis=-1)


def covariance(points: np.ndarray) -> np.ndarray:
    """(..., 2, 2), of (..., points, 2)."""
    centred = points - points.mean(axis=-2, keepdims=True)
    return centred.mT @ centred / (points.shape[-2] - 1)


def chi_squared(share: float) -> float:
    """The squared Mahalanobis distance within which this share of a two-dimensional Gaussian lies."""
    return -2 * np.log(1 - share)


def coverage(points: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> float:
    """Eq. 2: the share of (points, 2) inside the 85% confidence ellipse."""
    deviations = np.linalg.solve(Eigenspace.of(covariance).axes(), (points - mean).T)
    return float(np.mean((deviations**2).sum(axis=0) <= chi_squared(PAPER_COVERAGE)))


def ellipse(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The outline of the 85% confidence ellipse, (points, 2)."""
    turn = np.linspace(0, 2 * np.pi, 100)
    radius = np.sqrt(chi_squared(PAPER_COVERAGE))
    return mean + radius * (Eigenspace.of(covariance).axes() @ [np.cos(turn), np.sin(turn)]).T
