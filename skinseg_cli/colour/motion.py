"""The skin distribution's place, size and orientation in HSV: Sigal 2004, sections 5.2 and 5.3."""

import math
from typing import NamedTuple

import numpy as np

# An axis whose variance is within this factor of the next one's has no steady direction.
_DISTINCT = 1.3


class Pose(NamedTuple):
    mean: np.ndarray  # (3,)
    deviation: np.ndarray  # (3,)
    axes: np.ndarray  # (3, 3): the covariance's eigenvectors as rows, largest first, right-handed

    @classmethod
    def of(cls, mean: np.ndarray, covariance: np.ndarray, previous: "Pose | None") -> "Pose":
        """Eigenvectors have no sign, and no direction in a round distribution: there they follow the previous pose."""
        variances, vectors = np.linalg.eigh(covariance)
        first, second = vectors[:, 2], vectors[:, 1]
        if previous is not None:
            if variances[2] < _DISTINCT * variances[1]:
                first, second = previous.axes[:2]
            first = first if first @ previous.axes[0] >= 0 else -first
            if variances[1] < _DISTINCT * variances[0]:
                second = _turn_onto(previous.axes[0], first) @ previous.axes[1]
            second = second if second @ previous.axes[1] >= 0 else -second
        return cls(mean, np.sqrt(covariance.diagonal()), np.array([first, second, _skew(first) @ second]))


def angles(base: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Theta and phi, in radians, from the axes `base` to each of `axes` (frames, 3, 3): eq. 5, with signs.

    The last theta is positive when the first axis leans towards the base's second, and the others share its sign when
    they lean the same way. Phi turns the second axis towards the third.
    """
    local = axes @ base.T
    x, y, z = local[:, 0].T
    theta = np.copysign(np.arccos(x.clip(-1, 1)), (y * y[-1] + z * z[-1]) * y[-1])
    # Where the turn by theta takes the base's second axis.
    carried = np.array([-y, 1 - y * y / (1 + x + 1e-12), -y * z / (1 + x + 1e-12)]).T
    along = (local[:, 1:] * carried[:, None]).sum(2)
    return np.array([theta, np.arctan2(-along[:, 1], along[:, 0])]).T


def transform(pose: Pose, base: np.ndarray, now: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The affine map (linear, offset) of HSV that takes the eight parameters from `now` to `predicted`."""
    lean = _skew(base[0]) @ pose.axes[0]
    size = math.sqrt(lean @ lean)
    theta_axis = lean * math.copysign(1 / size, now[6]) if size > 1e-6 else base[2]
    turn = _rotation(theta_axis, predicted[6] - now[6]) @ _rotation(pose.axes[0], predicted[7] - now[7])
    linear = turn * (predicted[3:6] / now[3:6])
    return linear, predicted[:3] - linear @ now[:3]


def _skew(axis: np.ndarray) -> np.ndarray:
    x, y, z = axis.tolist()
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def _rotation(axis: np.ndarray, angle: float) -> np.ndarray:
    skew = _skew(axis)
    return np.eye(3) + math.sin(angle) * skew + (1 - math.cos(angle)) * skew @ skew


def _turn_onto(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    skew = _skew(_skew(start) @ end)
    return np.eye(3) + skew + skew @ skew / (1 + start @ end)
