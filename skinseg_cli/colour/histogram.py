"""Sparse HSV histograms: a frame's colours fill a few hundredths of the 64³ bins."""

import numpy as np

from skinseg_cli.colour.lookup import HSV_BINS
from skinseg_cli.jit import kernel

# Evidence is a byte: 128 or more means skin, and each step is a sixteenth of a doubling of the odds.
EVIDENCE_ZERO = 128
STEPS_PER_DOUBLING = 16
STEPS_PER_NAT = STEPS_PER_DOUBLING / np.log(2)
LOG_ODDS = (np.arange(256) + 0.5 - EVIDENCE_ZERO) / STEPS_PER_NAT  # of each byte

_NEGLIGIBLE = 1e-7
_SIDE = np.exp(-0.5 / 0.45**2)
_SMOOTHING = np.array([_SIDE, 1, _SIDE]) / (1 + 2 * _SIDE)  # Sigal 2004, section 5


class Histogram:
    """A flat density over the HSV bins, with the list of those that are occupied."""

    def __init__(self, density: np.ndarray) -> None:
        """`density` is float32 zeros, one for each bin."""
        self.density = density
        self._listed = np.empty(HSV_BINS**3 + 1, np.uint32)
        self._count = 0

    @property
    def occupied(self) -> np.ndarray:
        return self._listed[: self._count]

    def clear(self) -> None:
        self.density[self.occupied] = 0
        self._count = 0

    def adapt(self, bins: np.ndarray, alpha: float, *, smooth: bool) -> None:
        """Blend in the histogram of `bins`, smoothed over 3×3×3 if asked: Sigal 2004, eq. 13.

        Alpha, the paper's a, freezes the histogram at zero. An empty histogram takes the new one whole.
        """
        alpha = float(alpha) if self._count else 1.0
        if len(bins) and alpha:
            self._count = _adapt(self.density, self._listed, self._count, bins, alpha, smooth)


class HistogramPair:
    """Skin's and the background's histograms, and the evidence that their ratio gives each bin.

    `prior`, (bins, 2), is added to the two densities. A bin's four numbers share a cache line.
    """

    def __init__(self, prior: np.ndarray, threshold: float) -> None:
        self._table = _density_table(*prior.T)
        self.skin, self.background = Histogram(self._table[:, 0]), Histogram(self._table[:, 1])
        self.evidence = np.empty(len(prior), np.uint8)
        self.set_threshold(threshold)

    def set_threshold(self, threshold: float) -> None:
        self._threshold, self._prior_evidence = threshold, evidence_of(self._table[:, 2], self._table[:, 3], threshold)
        self.update_evidence()

    def clear(self) -> None:
        self.skin.clear()
        self.background.clear()
        self.update_evidence()

    def update_evidence(self) -> None:
        self.evidence[:] = self._prior_evidence
        for histogram in (self.skin, self.background):
            _fill_evidence(histogram.occupied, self._table, self._threshold, self.evidence)


def evidence_of(skin: np.ndarray, background: np.ndarray, threshold: float) -> np.ndarray:
    """Bytes that are 128 or more exactly where skin / background exceeds the threshold: Sigal 2004, eq. 2."""
    table, evidence = _density_table(skin, background), np.empty(skin.size, np.uint8)
    _fill_evidence(np.arange(skin.size, dtype=np.uint32), table, threshold, evidence)
    return evidence


def _density_table(skin: np.ndarray, background: np.ndarray) -> np.ndarray:
    """(bins, 4): the learnt densities of skin and background, which start at zero, and then these two."""
    table = np.zeros((skin.size, 4), np.float32)
    table[:, 2], table[:, 3] = skin.ravel(), background.ravel()
    return table


def moments(bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of colours spread evenly through their bins, with H, S and V from 0 to 1."""
    mean, covariance = np.zeros(3), np.zeros((3, 3))
    _moments(bins, mean, covariance)
    return mean, covariance


def warp(bins: np.ndarray, linear: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Move each colour to `linear @ hsv + offset`, and bin it again: Sigal 2004, section 6."""
    moved = np.empty_like(bins)
    _warp(bins, np.ascontiguousarray(linear), offset, moved)
    return moved


@kernel
def _adapt(density: np.ndarray, listed: np.ndarray, count: int, bins: np.ndarray, alpha: float, smooth: bool) -> int:
    kept = 0
    for index in range(count):
        hsv_bin = listed[index]
        left = density[hsv_bin] * (1 - alpha)
        density[hsv_bin] = left if left > _NEGLIGIBLE else 0
        listed[kept] = hsv_bin
        kept += left > _NEGLIGIBLE
    weight, reach, last = max(alpha / len(bins), 1e-20), int(smooth), HSV_BINS - 1
    for centre in bins:
        for hue in range(-reach, reach + 1):
            for saturation in range(-reach, reach + 1):
                line = ((centre >> 12) + hue & last) << 12 | min(max((centre >> 6 & last) + saturation, 0), last) << 6
                share = weight * _SMOOTHING[hue + 1] * _SMOOTHING[saturation + 1]
                for value in range(-reach, reach + 1):
                    hsv_bin = np.uint32(line | min(max((centre & last) + value, 0), last))
                    listed[kept] = hsv_bin
                    kept += density[hsv_bin] == 0
                    density[hsv_bin] += share * _SMOOTHING[value + 1] if smooth else weight
    return kept


@kernel
def _fill_evidence(bins: np.ndarray, table: np.ndarray, threshold: float, evidence: np.ndarray) -> None:
    for hsv_bin in bins:
        ratio = (table[hsv_bin, 0] + table[hsv_bin, 2]) / (threshold * (table[hsv_bin, 1] + table[hsv_bin, 3]) + 1e-38)
        # A float's bits are its logarithm to within 0.09 of a doubling, and exactly so at one.
        steps = (np.int64(np.float32(ratio).view(np.int32)) - (127 << 23) - 1) // ((1 << 23) // STEPS_PER_DOUBLING)
        evidence[hsv_bin] = min(max(EVIDENCE_ZERO + steps, 0), 255)


@kernel
def _moments(bins: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> None:
    for hsv_bin in bins:
        hsv = (float(hsv_bin >> 12), float(hsv_bin >> 6 & 63), float(hsv_bin & 63))
        for row in range(3):
            mean[row] += hsv[row]
            for column in range(3):
                covariance[row, column] += hsv[row] * hsv[column]
    count = len(bins)
    for row in range(3):
        for column in range(3):
            spread = covariance[row, column] / count - mean[row] * mean[column] / count**2
            covariance[row, column] = (spread + (row == column) / 12) / HSV_BINS**2
    for row in range(3):
        mean[row] = (mean[row] / count + 0.5) / HSV_BINS


@kernel
def _warp(bins: np.ndarray, linear: np.ndarray, offset: np.ndarray, moved: np.ndarray) -> None:
    last = HSV_BINS - 1
    for index in range(len(bins)):
        # Spread the colours through their bins, or a move of under half a bin would be lost.
        hue = (bins[index] >> 12) + ((index * 839 + 512 & 1023) + 0.5) / 1024
        saturation = (bins[index] >> 6 & last) + ((index * 687 + 512 & 1023) + 0.5) / 1024
        value = (bins[index] & last) + ((index * 563 + 512 & 1023) + 0.5) / 1024
        hsv_bin = 0
        for axis in range(3):
            exact = linear[axis, 0] * hue + linear[axis, 1] * saturation + linear[axis, 2] * value
            level = int(np.floor(exact + HSV_BINS * offset[axis]))
            hsv_bin = hsv_bin << 6 | (min(max(level, 0), last) if axis else level & last)
        moved[index] = hsv_bin
