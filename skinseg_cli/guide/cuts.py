"""Finding the first frame of each shot. docs/shots.md gives the method and its scores."""

from collections import deque
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from skinseg_cli.guide.dissolves import DissolveFinder
from skinseg_cli.guide.jumps import UNRELATED
from skinseg_cli.guide.sketch import Sketch, correlation, distance, likeness

_INTERRUPTION = 8  # frames for which a flash or a passing thing may hide a shot
_UNCHANGED = 0.85  # a correlation from which no likeness need be measured
_COLOUR_WEIGHT = 0.15  # of the correlation, beside the likeness: it outlasts a blur
_RELATED = 0.5  # a resemblance, which is the sum of those two
_CUT_DROP = 0.45  # across a cut the resemblance is under this share of the steadier side's likeness from frame to frame
_STEPS = 3  # on each side


class _Seen(NamedTuple):
    number: int
    sketch: Sketch


class CutFinder:
    """A stage that says whether each sketch begins a shot, at most `lookahead` sketches later.

    Blank frames are passed over, so a fade through black or a white flash is judged by the pictures on either side.
    """

    def __init__(self, lookahead: int) -> None:
        self._lookahead, self._count = min(lookahead, _INTERRUPTION), 0
        self._waiting: deque[_Seen] = deque()
        self._recent: deque[_Seen] = deque(maxlen=_INTERRUPTION + 1)  # whatever their shot
        self._dissolve_finder, self._last_cut = DissolveFinder(), 0
        self._dissolve = range(0)  # the frames of the latest

    def push(self, sketch: Sketch) -> list[bool]:
        self._waiting.append(_Seen(self._count, sketch))
        if age := self._dissolve_finder.age(sketch):
            self._dissolve = range(self._count - age, self._count)
        self._count += 1
        return [self._answer()] if len(self._waiting) > self._lookahead else []

    def flush(self) -> list[bool]:
        return [self._answer() for _ in range(len(self._waiting))]

    def _answer(self) -> bool:
        seen = self._waiting.popleft()
        if self._last_cut in self._dissolve and seen.number in self._dissolve:  # one cut is enough
            cut = False
        else:
            cut = not seen.number or self._is_mid_dissolve(seen) or self._is_hard_cut(seen)
        if cut:
            self._last_cut = seen.number
        if not seen.sketch.is_blank:
            self._recent.appendleft(seen)
        return cut

    def _is_mid_dissolve(self, seen: _Seen) -> bool:
        """Or as soon after the middle as the dissolve is known."""
        return self._last_cut < self._dissolve.start and seen.number >= self._dissolve.start + len(self._dissolve) // 2

    def _is_hard_cut(self, seen: _Seen) -> bool:
        if seen.sketch.is_blank or not self._recent or _resemblance(self._recent[0].sketch, seen.sketch) > _RELATED:
            return False
        before, after = list(self._recent), [seen, *(later for later in self._waiting if not later.sketch.is_blank)]
        return _is_break(before, after) or _is_slide_show([sketch for _, sketch in before[::-1] + after])


def _resemblance(one: Sketch, other: Sketch) -> float:
    colour = correlation(one, other)
    return 1.0 if colour > _UNCHANGED else likeness(one, other) + _COLOUR_WEIGHT * colour


def _is_break(before: list[_Seen], after: list[_Seen]) -> bool:
    """Whether nothing just before resembles anything just after. In an explosion or a whip pan that says less.

    Both sides begin at the break. A picture moves on while a strobe is dark, so they are measured over the same gap.
    """
    gap = after[0].number - before[0].number
    sides = [_steps(side, gap if gap < _INTERRUPTION else 1) for side in (before, after)]
    calm = max((fmean(steps) for steps in sides if steps), default=1)
    # The two frames at the break count as much as the closest pair, which may be close by chance.
    bar = min(2 * _CUT_DROP * calm - _resemblance(before[0].sketch, after[0].sketch), _RELATED)
    return all(
        _resemblance(earlier.sketch, later.sketch) < bar
        for skipped, earlier in enumerate(before)
        for later in after[: _INTERRUPTION + 1 - skipped]
    )


def _steps(side: list[_Seen], gap: int) -> list[float]:
    """The likeness of each of the first few sketches to the next that is at least `gap` frames from it."""
    steps = []
    for index, (number, sketch) in enumerate(side[:_STEPS]):
        if further := [seen.sketch for seen in side[index:] if abs(seen.number - number) >= gap]:
            steps.append(likeness(sketch, further[0]))
    return steps


def _is_slide_show(sketches: list[Sketch]) -> bool:
    return all(distance(*pair) > UNRELATED and _resemblance(*pair) < _RELATED for pair in pairwise(sketches))
