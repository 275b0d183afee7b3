"""Knowing a dissolve as it ends, however its two shots move.

With a share `a` of the second shot, the mean colour is (1 - a) C0 + a C1, a straight line. The detail's energy is
(1 - a)² E0 + a² E1 + 2a(1 - a) r √(E0 E1), where r is the correlation of the two pictures. So unless they are one
picture, as in a fade or a change of light, it is a parabola that dips to half.
"""

from collections import deque

import numpy as np

from skinseg_cli.guide.sketch import Sketch, correlation, likeness
from skinseg_cli.jit import kernel

_SHORTEST, _LONGEST = 4, 100  # frames
_MARGIN, _MIN_KEPT = 3, 0.75  # so many frames beyond each end keep this share of its energy, which in a fade they lose
_MAX_R = 0.4  # as the middle frame's energy implies it
_MAX_MISFIT = 0.0009
_MAX_CORRELATION, _MAX_LIKENESS = 0.75, 0.33  # of the two ends
_EARLIER = (0, 4, 12)  # frames before the start, all of which must be unlike the end


class DissolveFinder:
    def __init__(self) -> None:
        self._totals = np.zeros((_LONGEST + 2 * _MARGIN + 1, 4))  # of the sketches
        self._sketches: deque[Sketch] = deque(maxlen=len(self._totals))  # the latest first

    def age(self, sketch: Sketch) -> int:
        """If a dissolve has just ended, how many frames ago it began; otherwise 0."""
        if sketch.is_blank:
            self._sketches.clear()
            return 0
        self._sketches.appendleft(sketch)
        self._totals[1:], self._totals[0] = self._totals[:-1], sketch.totals
        length = _fitting_length(self._totals[: len(self._sketches)])
        if not length:
            return 0
        # Dying flames and clearing smoke dissolve too, but into what was there before them.
        before = (self._sketches[min(_MARGIN + length + more, len(self._sketches) - 1)] for more in _EARLIER)
        if any(_are_related(earlier, self._sketches[_MARGIN]) for earlier in before):
            return 0
        self._sketches.clear()
        return _MARGIN + length


def _are_related(one: Sketch, other: Sketch) -> bool:
    return correlation(one, other) > _MAX_CORRELATION or likeness(one, other) > _MAX_LIKENESS


@kernel
def _fitting_length(totals: np.ndarray) -> int:
    """Of the run of frames, ending a margin ago, that is most like a dissolve; or 0 if none is enough so."""
    best, least, energies = 0, _MAX_MISFIT, totals[:, 3]
    for length in range(_SHORTEST, len(totals) - 2 * _MARGIN, 2):
        start = _MARGIN + length
        first, middle, last = energies[start], energies[_MARGIN + length // 2], energies[_MARGIN]
        dips = abs(4 * middle - first - last) < _MAX_R * 2 * np.sqrt(first * last)
        if dips and min(energies[start + _MARGIN] / first, energies[0] / last) > _MIN_KEPT:
            misfit = _misfit(totals[_MARGIN : start + 1])
            if misfit < least:
                best, least = length, misfit
    return best


@kernel
def _misfit(totals: np.ndarray) -> float:
    """The mean errors of the line and of the parabola, multiplied. A longer run is less likely to fit by chance."""
    length = len(totals) - 1
    off_line = off_parabola = change = 0.0
    for channel in range(3):
        change += abs(totals[-1, channel] - totals[0, channel]) / 3
    for frame in range(1, length):
        a = frame / length
        for channel in range(3):
            off_line += abs(totals[frame, channel] - (1 - a) * totals[0, channel] - a * totals[-1, channel]) / 3
        energy = (1 - a) ** 2 * totals[0, 3] + a**2 * totals[-1, 3]
        off_parabola += abs(totals[frame, 3] - energy) / (totals[frame, 3] + energy)
    # The small terms stand for noise: levels of colour, and a share of the energy.
    line, parabola = (off_line / (length - 1) + 0.3) / (change + 5), off_parabola / (length - 1) + 0.02
    return line * parabola**1.5 / length**0.25
