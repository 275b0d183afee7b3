"""Knowing a dissolve once it is nearly over."""

from collections.abc import Sequence

import numpy as np

from skinseg_cli.guide.sketch import Sketch, correlation, likeness

_HALF_LENGTHS = (2, 4, 7, 12, 22)  # in frames, of the dissolves that are tried
SPAN = 2 * max(_HALF_LENGTHS) + 1
_MAX_CORRELATION, _MAX_LIKENESS = 0.5, 0.25  # of the two ends
_MIN_EXPLAINED = 0.2  # by the second end, of what the first alone leaves unexplained in the middle
_MAX_LEAN = 0.2  # of each quarter of the middle, from half way
_MAX_RESIDUAL = 0.16  # the middle's squared distance from the ends' mean, relative to theirs from each other


def ends_in_dissolve(shot: Sequence[Sketch]) -> bool:
    """Whether the last sketch is unrelated to an earlier one, and the one midway is a mixture of the two.

    `shot` is the last SPAN sketches, or all since the last cut. The cheapest tests come first.
    """
    trios = ((shot[-1 - 2 * half], shot[-1 - half], shot[-1]) for half in _HALF_LENGTHS if 2 * half < len(shot))
    return any(
        _needs_both(first, middle, last) and _is_half_way(first, middle, last) and likeness(first, last) < _MAX_LIKENESS
        for first, middle, last in trios
    )


def _needs_both(first: Sketch, middle: Sketch, last: Sketch) -> bool:
    """By the partial correlation of the middle with the end that it resembles less."""
    ends = correlation(first, last)
    if ends > _MAX_CORRELATION:
        return False
    weaker, stronger = sorted((correlation(middle, first), correlation(middle, last)))
    covariance = weaker - stronger * ends
    return covariance > 0 and covariance**2 > _MIN_EXPLAINED * (1 - ends**2) * (1 - stronger**2)


def _is_half_way(first: Sketch, middle: Sketch, last: Sketch) -> bool:
    """In every quarter of the picture: a thing that moves in changes one side before the other."""
    so_far, in_all = (_quarters(sketch.cells - first.cells) for sketch in (middle, last))
    change = (in_all**2).sum(axis=(0, 2, 4)) + 1
    lean = np.abs((so_far * in_all).sum(axis=(0, 2, 4)) / change - 0.5).max()
    return bool(lean < _MAX_LEAN and ((so_far - in_all / 2) ** 2).sum() < _MAX_RESIDUAL * change.sum())


def _quarters(cells: np.ndarray) -> np.ndarray:
    """As (3, 2, rows, 2, columns), each less its mean."""
    quarters = cells.reshape(3, 2, cells.shape[1] // 2, 2, -1)
    return quarters - quarters.mean(axis=(2, 4), keepdims=True)
