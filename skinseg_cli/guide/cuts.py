"""Finding the first frame of each shot. docs/shots.md gives the method and its scores."""

from collections import deque
from itertools import pairwise
from statistics import fmean

from skinseg_cli.guide import dissolves
from skinseg_cli.guide.jumps import UNRELATED
from skinseg_cli.guide.sketch import Sketch, correlation, distance, likeness

_INTERRUPTION = 8  # frames for which a flash or a passing thing may hide a shot
_UNCHANGED = 0.85  # a correlation from which no likeness need be measured
_COLOUR_WEIGHT = 0.15  # of the correlation, beside the likeness: it outlasts a blur
# Across a cut those come to less than a bar, which rises with the likeness from frame to frame on either side.
_LOWEST_BAR, _HIGHEST_BAR = 0.10, 0.46
_SIDE = 4  # frames


class CutFinder:
    """A stage that says whether each sketch begins a shot, at most `lookahead` sketches later.

    Blank frames are passed over, so a fade through black or a white flash is judged by the pictures on either side.
    """

    def __init__(self, lookahead: int) -> None:
        self._lookahead = min(lookahead, _INTERRUPTION)
        self._waiting: deque[Sketch] = deque()
        self._recent: deque[Sketch] = deque(maxlen=_INTERRUPTION + 1)  # whatever their shot
        self._shot: deque[Sketch] = deque(maxlen=dissolves.SPAN)
        self._started = False

    def push(self, sketch: Sketch) -> list[bool]:
        self._waiting.append(sketch)
        return [self._answer()] if len(self._waiting) > self._lookahead else []

    def flush(self) -> list[bool]:
        return [self._answer() for _ in range(len(self._waiting))]

    def _answer(self) -> bool:
        sketch, first, self._started = self._waiting.popleft(), not self._started, True
        if sketch.is_blank:
            return first
        self._shot.append(sketch)
        cut = first or self._is_hard_cut(sketch) or dissolves.ends_in_dissolve(self._shot)
        if cut:
            self._shot = deque([sketch], dissolves.SPAN)
        self._recent.append(sketch)
        return cut

    def _is_hard_cut(self, sketch: Sketch) -> bool:
        if not self._recent or _resemblance(self._recent[-1], sketch) > _HIGHEST_BAR:
            return False
        before, after = list(self._recent), [sketch, *(later for later in self._waiting if not later.is_blank)]
        return _is_break(before, after) or _is_slide_show([*before, *after])


def _resemblance(one: Sketch, other: Sketch) -> float:
    colour = correlation(one, other)
    return 1.0 if colour > _UNCHANGED else likeness(one, other) + _COLOUR_WEIGHT * colour


def _is_break(before: list[Sketch], after: list[Sketch]) -> bool:
    """Whether nothing just before resembles anything just after. In an explosion or a whip pan that says less."""
    sides = [side for side in (before[-_SIDE:], after[:_SIDE]) if len(side) > 1]
    calm = fmean(fmean(likeness(*pair) for pair in pairwise(side)) for side in sides) if sides else 1.0
    bar = _LOWEST_BAR + calm * (_HIGHEST_BAR - _LOWEST_BAR)
    return all(
        _resemblance(earlier, later) < bar
        for skipped, earlier in enumerate(reversed(before))
        for later in after[: _INTERRUPTION + 1 - skipped]
    )


def _is_slide_show(sketches: list[Sketch]) -> bool:
    return all(distance(*pair) > UNRELATED and _resemblance(*pair) < _HIGHEST_BAR for pair in pairwise(sketches))
