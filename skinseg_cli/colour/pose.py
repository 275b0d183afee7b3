"""The skin distribution's pose: its position, size and orientation in HSV (Sigal 2004, sections 5.2 and 5.3)."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.colour.histogram import moments
from skinseg_cli.config import Config
from skinseg_cli.jit import kernel

SKIN_SAMPLES, MIN_SKIN_SAMPLES = 1200, 8  # pixels of a frame
_ANGLES_IN_DEGREES = np.array([1] * 6 + [180 / np.pi] * 2)

# An axis whose variance is within this factor of the next one's has no steady direction.
_DISTINCT = 1.3


class Pose(NamedTuple):
    mean: np.ndarray  # (3,)
    deviation: np.ndarray  # (3,)
    axes: np.ndarray  # (3, 3): the covariance's eigenvectors as rows, largest first, right-handed

    @classmethod
    def of(cls, mean: np.ndarray, covariance: np.ndarray, previous: np.ndarray | None) -> "Pose":
        """Eigenvectors have no sign, and no direction in a round distribution: there they follow `previous`."""
        _, variances, (first, second, _) = cv2.eigen(covariance)  # ten times as quick as NumPy's, at this size
        major, middle, minor = variances.ravel().tolist()
        if previous is None:  # the same signs on any machine
            first, second = (axis * np.sign(axis[np.abs(axis).argmax()]) for axis in (first, second))
        else:
            if major < _DISTINCT * middle:
                first, second = previous[:2]
            first = first if first @ previous[0] >= 0 else -first
            if middle < _DISTINCT * minor:
                second = _rotation_onto(previous[0], first) @ previous[1]
            second = second if second @ previous[1] >= 0 else -second
        return cls(mean, np.sqrt(covariance.diagonal()), np.array([first, second, _cross(first, second)]))


class PoseWindow:
    """Eq. 4's eight parameters over the last n + 2 frames. The angles are measured from the oldest frame's axes."""

    def __init__(self, config: Config) -> None:
        self._rotation = config.rotation
        # Newest last, and only the last `_count` are filled. The angles are in radians.
        self.states, self._axes = np.zeros((config.n + 2, 8)), np.zeros((config.n + 2, 3, 3))
        self._count = 0

    @property
    def empty(self) -> bool:
        return not self._count

    @property
    def full(self) -> bool:
        return self._count == len(self.states)

    def clear(self) -> None:
        self._count = 0

    def add(self, bins: np.ndarray) -> np.ndarray:
        """Take in one frame's skin colours, and return their parameters, with the angles in degrees."""
        pose = Pose.of(*moments(bins), None if self.empty else self._axes[-1])
        self._count = min(self._count + 1, len(self.states))
        self.states[:-1], self._axes[:-1] = self.states[1:], self._axes[1:]
        states, axes = self.states[-self._count :], self._axes[-self._count :]
        states[-1, :3], states[-1, 3:6], axes[-1] = pose
        if self._rotation:
            states[:, 6:] = angles(axes[0], axes)
        return states[-1] * _ANGLES_IN_DEGREES

    def transform_to(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The affine map from the newest state to `predicted`, in which no deviation shrinks by more than half."""
        now, target = self.states[-1], predicted.copy()
        target[3:6] = np.maximum(target[3:6], now[3:6] / 2)
        return transform(self._axes[-self._count], self._axes[-1], now, target)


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


def transform(
    base: np.ndarray, axes: np.ndarray, now: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The affine map (linear, offset) of HSV that takes the parameters from `now`, with its `axes`, to `predicted`."""
    normal = _cross(base[0], axes[0])
    sine = math.sqrt(normal @ normal)
    theta_axis = normal * math.copysign(1 / sine, now[6]) if sine > 1e-6 else base[2]
    turn = _rotation(theta_axis, predicted[6] - now[6]) @ _rotation(axes[0], predicted[7] - now[7])
    linear = turn * (predicted[3:6] / now[3:6])
    return linear, predicted[:3] - linear @ now[:3]


def _rotation(axis: np.ndarray, angle: float) -> np.ndarray:
    return cv2.Rodrigues(axis * angle)[0]


def _rotation_onto(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The least rotation that takes one unit vector to another."""
    normal = _cross(start, end)
    sine = math.sqrt(normal @ normal)
    return _rotation(normal / (sine or 1), math.atan2(sine, start @ end))


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """This runs on every frame, and `np.cross` is slow on single vectors."""
    x, y, z = first.tolist()
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ second
