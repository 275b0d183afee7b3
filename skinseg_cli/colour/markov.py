"""The second-order Markov model of the distribution's motion: Sigal 2004, sections 5.4 and 5.5."""

from typing import NamedTuple

import numpy as np

_RIDGE = 1e-3


class Markov(NamedTuple):
    """Each field has one entry a parameter: the paper treats them as independent, so its matrices are diagonal."""

    mean: np.ndarray
    a0: np.ndarray
    a1: np.ndarray
    noise: np.ndarray  # the paper's C

    @classmethod
    def fit(cls, states: np.ndarray) -> "Markov":
        """Maximum likelihood over (frames, parameters): eq. 8 to 12.

        Eq. 9 is singular under steady light, so a small ridge draws the fit towards "no change".
        """
        mean = states.mean(0)
        centred = states - mean
        lagged = np.array([centred[:-2], centred[1:-1], centred[2:]])
        (s00, s01, s02), (_, s11, s12), (_, _, s22) = np.einsum("inp,jnp->ijp", lagged, lagged)
        ridge = _RIDGE * (s00 + s11) + 1e-12
        determinant = (s00 + ridge) * (s11 + ridge) - s01 * s01
        a0 = (s02 * (s11 + ridge) - (s12 + ridge) * s01) / determinant
        a1 = ((s12 + ridge) * (s00 + ridge) - s02 * s01) / determinant
        residual = s22 + a1 * (a1 * s11 - 2 * s12) + a0 * (a0 * s00 - 2 * s02) + 2 * a0 * a1 * s01
        return cls(mean, a0, a1, residual / (len(states) - 2))

    def predict(self, before: np.ndarray, now: np.ndarray) -> np.ndarray:
        """The expected next state: eq. 7."""
        return self.mean + self.a0 * (before - self.mean) + self.a1 * (now - self.mean)


def next_state(window: np.ndarray) -> np.ndarray:
    """Learn from all but the last two states, and predict from those: section 6.1.

    An unstable fit would throw the histogram out of range, so no parameter moves further than it has in one frame.
    """
    before, now = window[-2:]
    reach = np.abs(window[1:] - window[:-1]).max(0)
    return Markov.fit(window[:-2]).predict(before, now).clip(now - reach, now + reach)
