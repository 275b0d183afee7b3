"""The skin distribution's place, size and orientation in HSV: Sigal 2004, sections 5.2 and 5.3."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.jit import kernel

# An axis whose variance is within this factor of the next one's has no steady direction.
_DISTINCT = 1.3


class Pose(NamedTuple):
    mean: np.ndarray  # (3,)
    deviation: np.ndarray  # (3,)
    axes: np.ndarray  # (3, 3): the covariance's eigenvectors as rows, largest first, right-handed

    @classmethod
    def of(cls, mean: np.ndarray, covariance: np.ndarray, previous: "Pose | None") -> "Pose":
        """Eigenvectors have no sign, and no direction in a round distribution: there they follow the previous pose."""
        _, variances, (first, second, _) = cv2.eigen(covariance)  # ten times as quick as NumPy's, at this size
        major, middle, minor = variances.ravel().tolist()
        if previous is None:  # the same signs on any machine
            first, second = (axis * np.sign(axis[np.abs(axis).argmax()]) for axis in (first, second))
        else:
            if major < _DISTINCT * middle:
                first, second = previous.axes[:2]
            first = first if first @ previous.axes[0] >= 0 else -first
            if middle < _DISTINCT * minor:
                second = _turn_onto(previous.axes[0], first) @ previous.axes[1]
            second = second if second @ previous.axes[1] >= 0 else -second
        return cls(mean, np.sqrt(covariance.diagonal()), np.array([first, second, _skew(first) @ second]))


def angles(base: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Theta and phi, in radians, from the axes `base` to each of `axes` (frames, 3, 3): eq. 5, with signs.

    The last theta is positive when the first axis leans towards the base's second, and the others share its sign when
    they lean the same way. Phi turns the second axis towards the third.
    """
    turns = np.empty((len(axes), 2))
    _angles((axes.reshape(-1, 3) @ base.T).reshape(-1, 3, 3), turns)
    return turns


@kernel
def _angles(local: np.ndarray, turns: np.ndarray) -> None:
    """`local` holds the axes in the base's own coordinates."""
    last_y, last_z = local[-1, 0, 1], local[-1, 0, 2]
    for frame in range(len(local)):
        axes = local[frame]
        x, y, z = axes[0, 0], axes[0, 1], axes[0, 2]
        turns[frame, 0] = math.copysign(math.acos(min(max(x, -1.0), 1.0)), (y * last_y + z * last_z) * last_y)
        # Where the turn by theta takes the base's second axis.
        a, b, c = -y, 1 - y * y / (1 + x + 1e-12), -y * z / (1 + x + 1e-12)
        along_second = a * axes[1, 0] + b * axes[1, 1] + c * axes[1, 2]
        turns[frame, 1] = math.atan2(-(a * axes[2, 0] + b * axes[2, 1] + c * axes[2, 2]), along_second)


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
    """Rodrigues' formula, in floats, which are quicker than NumPy at this size."""
    (x, y, z), sine, cosine = axis.tolist(), math.sin(angle), math.cos(angle)
    rest = 1 - cosine
    return np.array(
        [
            [rest * x * x + cosine, rest * x * y - sine * z, rest * x * z + sine * y],
            [rest * x * y + sine * z, rest * y * y + cosine, rest * y * z - sine * x],
            [rest * x * z - sine * y, rest * y * z + sine * x, rest * z * z + cosine],
        ]
    )


def _turn_onto(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    skew = _skew(_skew(start) @ end)
    return np.eye(3) + skew + skew @ skew / (1 + start @ end)
