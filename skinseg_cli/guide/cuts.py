"""Finding the first frame of each shot."""

import numpy as np

from skinseg_cli.guide.sketch import distance, sketch
from skinseg_cli.records import Picture

# A cut is a jump of at least this much, plus a multiple of the usual change, which fast motion raises.
_JUMP, _TIMES_USUAL = 0.4, 2.0
_UNRELATED = 0.9  # this much is always a cut, as between each picture of a slide show and the next


class CutFinder:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._usual = 0.0

    def is_cut(self, picture: Picture) -> bool:
        previous, self._previous = self._previous, sketch(picture)
        if previous is None:
            return True
        change, bar = distance(previous, self._previous), min(_JUMP + _TIMES_USUAL * self._usual, _UNRELATED)
        self._usual += 0.4 * (min(change, bar / 2) - self._usual)
        return change > bar
