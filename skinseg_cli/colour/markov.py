"""The second-order Markov model of the distribution's motion: Sigal 2004, sections 5.4 and 5.5.

The paper treats the eight parameters as independent, so its matrices are diagonal and each is fitted alone.
"""

import numpy as np

from skinseg_cli.jit import kernel

_RIDGE = 1e-3


def next_state(window: np.ndarray) -> np.ndarray:
    """Learn from all but the last two states of (frames, parameters), and predict from those: section 6.1."""
    predicted = np.empty(window.shape[1])
    _predict(np.ascontiguousarray(window.T), predicted)
    return predicted


@kernel
def fit(series: np.ndarray) -> tuple[float, float, float, float]:
    """One parameter's mean, A0, A1 and C by maximum likelihood: eq. 8 to 12.

    Eq. 9 is singular under steady light, so a small ridge draws the fit towards "no change".
    """
    mean = s00 = s01 = s02 = s11 = s12 = s22 = 0.0
    for value in series:
        mean += value / len(series)
    for frame in range(len(series) - 2):
        x0, x1, x2 = series[frame] - mean, series[frame + 1] - mean, series[frame + 2] - mean
        s00, s01, s02 = s00 + x0 * x0, s01 + x0 * x1, s02 + x0 * x2
        s11, s12, s22 = s11 + x1 * x1, s12 + x1 * x2, s22 + x2 * x2
    ridge = _RIDGE * (s00 + s11) + 1e-12
    determinant = (s00 + ridge) * (s11 + ridge) - s01 * s01
    a0 = (s02 * (s11 + ridge) - (s12 + ridge) * s01) / determinant
    a1 = ((s12 + ridge) * (s00 + ridge) - s02 * s01) / determinant
    residual = s22 + a1 * (a1 * s11 - 2 * s12) + a0 * (a0 * s00 - 2 * s02) + 2 * a0 * a1 * s01
    return mean, a0, a1, residual / (len(series) - 2)


@kernel
def _predict(histories: np.ndarray, predicted: np.ndarray) -> None:
    """Eq. 7. An unstable fit would throw the histogram out of range, so no step is longer than the window's longest."""
    for parameter in range(len(histories)):
        series, reach = histories[parameter], 0.0
        for frame in range(len(series) - 1):
            reach = max(reach, abs(series[frame + 1] - series[frame]))
        mean, a0, a1, _ = fit(series[:-2])
        expected = mean + a0 * (series[-2] - mean) + a1 * (series[-1] - mean)
        predicted[parameter] = min(max(expected, series[-1] - reach), series[-1] + reach)
