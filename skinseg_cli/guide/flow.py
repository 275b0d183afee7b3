"""Carrying the guide's answer from a key frame by block matching, near skin only.

The answer is a grid of cells. Motion is found on a thumbnail with 2×2 pixels to a cell, for blocks of 2×2 cells.
"""

from typing import NamedTuple

import numpy as np

from skinseg_cli.jit import kernel

MARGIN = 2  # thumbnails are padded by this much, for the 8×8 window that is matched around each 4×4 block
_DOUBT = 3.0  # a cell whose logit is nearer zero than this is at the skin's edge, or unsure
_NOISE = 96  # a window's sum of differences that says nothing of motion
_PULL = 6  # the cost, in that sum, of each pixel by which a vector leaves its prediction
_MAX_STEPS = 12


class Carried(NamedTuple):
    logits: np.ndarray
    mismatch: np.ndarray  # for each block, the mean difference in levels that motion and noise do not explain
    mismatch_overall: float  # its root mean square, which a small thing that is new can raise
    mismatch_in_doubt: float  # its sum over the doubtful cells
    doubtful_cells: int
    skin_cells: int


class KeyFrame:
    """The guide's logits with their thumbnail, and each block's motion since."""

    def __init__(self, thumbnail: np.ndarray, logits: np.ndarray, previous: "KeyFrame | None" = None) -> None:
        """Motion is expected to go on as it was under the shot's `previous` key frame."""
        rows, columns = logits.shape
        if thumbnail.shape != (2 * rows + 2 * MARGIN, 2 * columns + 2 * MARGIN):
            raise ValueError(f"a thumbnail of {thumbnail.shape} for logits of {logits.shape}")
        self._shape, self._strips = thumbnail.shape, _strips(thumbnail, 1)
        self.logits = self._last = logits
        self.vectors = np.zeros((rows // 2, columns // 2, 2), np.int64)
        self._velocity: np.ndarray = previous._velocity if previous else self.vectors.copy()
        self._age = 0

    def carry(self, thumbnail: np.ndarray, *, search: bool) -> Carried:
        """Move the logits to the next frame's thumbnail. Without `search` they stay, and only mismatch is found."""
        if thumbnail.shape != self._shape:
            raise ValueError(f"a thumbnail of {thumbnail.shape} after one of {self._shape}")
        rows, columns, _ = self.vectors.shape
        near, mismatch = np.zeros((rows + 2, columns + 2), np.bool_), np.empty((rows, columns), np.float32)
        if search:
            _mark_skin(self.logits, self._last, near)
        self._last = self.logits.copy()
        self.vectors += self._velocity
        self._age += 1
        totals = _carry(self._strips, _strips(thumbnail, 4), self.logits, near, self.vectors, self._last, mismatch)
        self._velocity = np.rint(self.vectors / self._age).astype(np.int64)
        return Carried(self._last, mismatch, *totals)


def hold(
    logits: np.ndarray,
    thumbnail: np.ndarray,
    held: np.ndarray,
    held_levels: np.ndarray,
    limits: tuple[float, float, float],
) -> np.ndarray:
    """Update `held` only where the logit, or the picture under a doubtful logit, has moved; return those cells.

    `limits` are the move in the logit, the move in levels, and the logit beyond which there is no doubt.
    """
    moved = np.empty(logits.shape, np.bool_)
    _hold(logits, thumbnail, held, held_levels, *limits, moved)
    return moved


def _strips(thumbnail: np.ndarray, step: int) -> np.ndarray:
    """Upright strips 8 pixels wide, one every `step` columns. In them a window is 64 bytes in a row: one vector."""
    height, width = thumbnail.shape
    words = np.ndarray(((width - 8) // step + 1, height), np.uint64, thumbnail, strides=(step, width))
    return words.copy().view(np.uint8)


@kernel
def _difference(key: np.ndarray, key_x: int, key_y: int, now: np.ndarray, strip: int, y: int) -> int:
    total, there, here = np.uint16(0), np.uint64(8 * key_y), np.uint64(8 * y)
    for offset in range(np.uint64(64)):
        a, b = key[np.uint64(key_x), there + offset], now[np.uint64(strip), here + offset]
        total = np.uint16(total + np.uint8(max(a, b) - min(a, b)))
    return int(np.int64(total))


@kernel
def _vertex(before: int, at: int, after: int) -> float:
    """Where a V through three neighbouring sums has its point; a slight lean is noise."""
    lean = (before - after) / (2 * (max(before, after) - at) + at / 2 + _NOISE / 8)
    return min(max(lean, -0.5), 0.5) if abs(lean) > 0.12 and max(before, after) > at else 0.0


@kernel
def _mark_skin(key_logits: np.ndarray, last_logits: np.ndarray, near: np.ndarray) -> None:
    """The blocks that hold skin in either frame, in a grid with a border of one."""
    for row in range(len(near) - 2):
        for y in range(2 * row, 2 * row + 2):
            one, other, marks = key_logits[y], last_logits[y], near[row + 1, 1:]
            for x in range(len(one) // 2):
                marks[x] |= max(one[2 * x], one[2 * x + 1], other[2 * x], other[2 * x + 1]) > -_DOUBT


@kernel
def _search(key: np.ndarray, now: np.ndarray, vectors: np.ndarray, row: int, column: int, best: int) -> int:
    """Try the predicted vectors of the block and its four neighbours, then walk downhill. Returns the difference."""
    rows, columns, _ = vectors.shape
    y, x = 4 * row, 4 * column
    to_y, to_x, from_y, from_x = y, x, y + vectors[row, column, 0], x + vectors[row, column, 1]
    cost = best - min(best // 5, _NOISE // 2)  # in noise, a small gain is luck
    centre_y = centre_x = -1
    for trial in range(-1, 4 + 4 * _MAX_STEPS):
        side = trial & 3 if trial >= 0 else 4
        step_y, step_x = (side == 0) - (side == 1), (side == 2) - (side == 3)
        if trial < 4:
            other_row, other_column = min(max(row + step_y, 0), rows - 1), min(max(column + step_x, 0), columns - 1)
            try_y, try_x = y + vectors[other_row, other_column, 0], x + vectors[other_row, other_column, 1]
        else:
            if side == 0:
                if centre_y == to_y and centre_x == to_x:
                    break
                centre_y, centre_x = to_y, to_x
            try_y, try_x = centre_y + step_y, centre_x + step_x
        try_y, try_x = min(max(try_y, 0), 4 * rows - 4), min(max(try_x, 0), 4 * columns - 4)
        found = _difference(key, try_x, try_y, now, column, y)
        pulled = found + _PULL * (abs(try_y - from_y) + abs(try_x - from_x))
        if pulled < cost:
            cost, best, to_y, to_x = pulled, found, try_y, try_x
    vectors[row, column, 0], vectors[row, column, 1] = to_y - y, to_x - x
    return best


@kernel
def _carry(
    key: np.ndarray,
    now: np.ndarray,
    key_logits: np.ndarray,
    near: np.ndarray,
    vectors: np.ndarray,
    logits: np.ndarray,
    mismatch: np.ndarray,
) -> tuple[float, float, int, int]:
    rows, columns = mismatch.shape
    squares, in_doubt, doubtful_cells, skin_cells = 0.0, 0.0, 0, 0
    for row in range(rows):
        for column in range(columns):
            y, x = 4 * row, 4 * column
            best = _difference(key, x, y, now, column, y)
            beside_skin = False
            for around in range(9):
                beside_skin |= near[np.uint64(row + around // 3), np.uint64(column + around % 3)]
            if beside_skin and best > _NOISE:
                best = _search(key, now, vectors, row, column, best)
                to_y, to_x, lean_y, lean_x = y + vectors[row, column, 0], x + vectors[row, column, 1], 0.0, 0.0
                if 0 < to_y < 4 * rows - 4 and 0 < to_x < 4 * columns - 4:
                    above = _difference(key, to_x, to_y - 1, now, column, y)
                    lean_y = _vertex(above, best, _difference(key, to_x, to_y + 1, now, column, y))
                    before = _difference(key, to_x - 1, to_y, now, column, y)
                    lean_x = _vertex(before, best, _difference(key, to_x + 1, to_y, now, column, y))
                _copy_block(key_logits, (to_y + lean_y) / 2, (to_x + lean_x) / 2, logits, row, column)
            else:
                vectors[row, column, 0] = vectors[row, column, 1] = 0
            unexplained = mismatch[row, column] = max(best - _NOISE, 0) / 64
            doubtful = 0
            for cell in range(4):
                logit = logits[np.uint64(2 * row + cell // 2), np.uint64(2 * column + cell % 2)]
                doubtful, skin_cells = doubtful + (abs(logit) < _DOUBT), skin_cells + (logit > 0)
            squares += unexplained * unexplained
            in_doubt, doubtful_cells = in_doubt + doubtful * unexplained, doubtful_cells + doubtful
    return (squares / (rows * columns)) ** 0.5, in_doubt, doubtful_cells, skin_cells


@kernel
def _copy_block(source: np.ndarray, y: float, x: float, target: np.ndarray, row: int, column: int) -> None:
    """Interpolate the 2×2 cells at (y, x), which lie inside the grid."""
    down, east = y - int(y), x - int(x)
    for cell in range(4):
        top, left = np.uint64(int(y) + cell // 2), np.uint64(int(x) + cell % 2)
        bottom, right = top + np.uint64(down > 0), left + np.uint64(east > 0)
        upper = source[top, left] + east * (source[top, right] - source[top, left])
        lower = source[bottom, left] + east * (source[bottom, right] - source[bottom, left])
        target[np.uint64(2 * row + cell // 2), np.uint64(2 * column + cell % 2)] = upper + down * (lower - upper)


@kernel
def _hold(
    logits: np.ndarray,
    thumbnail: np.ndarray,
    held: np.ndarray,
    held_levels: np.ndarray,
    logit_step: float,
    level_step: float,
    sure: float,
    moved: np.ndarray,
) -> None:
    for y in range(len(logits)):
        upper, lower = thumbnail[2 * y + MARGIN, MARGIN:], thumbnail[2 * y + MARGIN + 1, MARGIN:]
        fresh, kept, kept_levels, marks = logits[y], held[y], held_levels[y], moved[y]
        for x in range(len(fresh)):
            level = np.float32(np.uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) >> 2)
            repainted = (abs(level - kept_levels[x]) > level_step) & (abs(kept[x]) < sure)
            mark = marks[x] = repainted | (abs(fresh[x] - kept[x]) > logit_step)
            kept[x], kept_levels[x] = (fresh[x], level) if mark else (kept[x], kept_levels[x])
