"""Whether chromaticities are normally distributed: Störring and Granum, section 4.2."""

import math
from statistics import NormalDist

import numpy as np

CRITICAL_VALUE = 0.741  # of `lilliefors`, at the paper's significance level of 0.2


def lilliefors(values: np.ndarray) -> float:
    """The Kolmogorov-Smirnov distance to the normal distribution that fits the values best, times √n."""
    scores = (np.sort(values) - values.mean()) / max(values.std(ddof=1), 1e-12)
    expected = np.array(list(map(NormalDist().cdf, scores.tolist())))
    steps = np.arange(len(values) + 1) / len(values)
    return float(max((steps[1:] - expected).max(), (expected - steps[:-1]).max())) * math.sqrt(len(values))


def quantile_pairs(values: np.ndarray, count: int = 200) -> tuple[np.ndarray, np.ndarray]:
    """Fig. 4: the standard normal's quantiles, and the values' own."""
    shares = (np.arange(count) + 0.5) / count
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist()))), np.quantile(values, shares)
