"""Sigal 2004 read plainly: dense arrays, floats and no tables. The fast path is held to this."""

import numpy as np
from matplotlib.colors import hsv_to_rgb, rgb_to_hsv

SHAPE = (64, 64, 64)


def is_skin(rgb, prior, threshold):
    """Eq. 1."""
    place = tuple(np.moveaxis(rgb // 8, -1, 0))
    return prior.skin[place] * prior.p_fg > threshold * prior.background[place] * (1 - prior.p_fg)


def to_hsv(rgb):
    """With red at hue 0.5."""
    hsv = rgb_to_hsv(rgb / 255)
    hsv[..., 0] = (hsv[..., 0] + 0.5) % 1
    return hsv


def from_hsv(hsv):
    return np.rint(255 * hsv_to_rgb(np.stack([(hsv[..., 0] + 0.5) % 1, hsv[..., 1], hsv[..., 2]], -1))).astype(np.uint8)


def bins_of(hsv):
    levels = np.floor(64 * hsv).astype(int)
    return np.ravel_multi_index(tuple(np.moveaxis(levels, -1, 0)), SHAPE, ("wrap", "clip", "clip")).astype(np.uint32)


def centres_of(bins):
    return (np.stack(np.unravel_index(bins, SHAPE), -1) + 0.5) / 64


def histogram(bins):
    return np.bincount(bins.ravel(), minlength=64**3) / bins.size


def smoothed(density):
    """Section 5: a 3×3×3 Gaussian of σ = 0.45. Hue is a circle; the other axes keep what would fall off their ends."""
    padded = np.pad(np.pad(density.reshape(SHAPE), [(1, 1), (0, 0), (0, 0)], "wrap"), [(0, 0), (1, 1), (1, 1)], "edge")
    weights = {step: np.exp(-np.sum((np.array(step) - 1) ** 2) / (2 * 0.45**2)) for step in np.ndindex(3, 3, 3)}
    total = sum(weight * padded[h : h + 64, s : s + 64, v : v + 64] for (h, s, v), weight in weights.items())
    return total.ravel() / sum(weights.values())


def adapted(previous, predicted, a):
    """Eq. 13."""
    return predicted if previous is None else (1 - a) * previous + a * predicted


def rotation(axis, angle):
    """By Rodrigues' formula."""
    axis = axis / np.linalg.norm(axis)
    along = np.outer(axis, axis)
    return along + np.cos(angle) * (np.eye(3) - along) + np.sin(angle) * np.cross(axis, np.eye(3)).T


def angles(base, axes):
    """Eq. 5, unsigned as it is there. Eigenvectors are rows."""
    theta = np.arccos(np.clip(base[0] @ axes[0], -1, 1))
    carried = rotation(np.cross(base[0], axes[0]), theta) @ base[1]
    return theta, np.arccos(np.clip(carried @ axes[1], -1, 1))


def fit(series):
    """Eq. 9 to 12 for one parameter: its mean, A0, A1 and C."""
    x, m = series - series.mean(), len(series)
    s = np.array([[sum(x[n + i] * x[n + j] for n in range(m - 2)) for j in range(3)] for i in range(3)])
    a0, a1 = np.linalg.solve([[s[0, 0], s[1, 0]], [s[0, 1], s[1, 1]]], [s[2, 0], s[2, 1]])
    z = s[2, 2] + a1 * s[1, 1] * a1 + a0 * s[0, 0] * a0 - s[2, 1] * a1 - s[2, 0] * a0
    z += a1 * s[1, 0] * a0 - a1 * s[1, 2] - a0 * s[0, 2] + a0 * s[0, 1] * a1
    return series.mean(), a0, a1, z / (m - 2)


def predict(series):
    """Eq. 7, learnt from all but the last two frames as in section 6.1."""
    mean, a0, a1, _ = fit(series[:-2])
    return a0 * series[-2] + a1 * series[-1] + (1 - a0 - a1) * mean


class Tracker:
    """Sections 5 and 6, with translation and scale, on HSV colours whose labels are given."""

    def __init__(self, a_fg, a_bg, n):
        self.a_fg, self.a_bg, self.n = a_fg, a_bg, n
        self.skin = self.background = None
        self.states = []

    def learn(self, skin, background):
        self.states.append(np.concatenate([skin.mean(0), skin.std(0)]))
        if len(self.states) >= self.n + 2:
            now, then = (
                self.states[-1],
                np.array([predict(series) for series in np.array(self.states[-self.n - 2 :]).T]),
            )
            skin = (skin - now[:3]) * then[3:] / now[3:] + then[:3]
        self.skin = adapted(self.skin, smoothed(histogram(bins_of(skin))), self.a_fg)
        self.background = adapted(self.background, histogram(bins_of(background)), self.a_bg)

    def is_skin(self, hsv, ratio):
        """Eq. 2."""
        return self.skin[bins_of(hsv)] > ratio * self.background[bins_of(hsv)]
