"""Motion against a key frame, by matching blocks near skin, and maps moved along it.

A thumbnail has a pixel for each cell of the guide's grid, and a block is 4×4 of them. Every frame is matched against
the key frame itself, so that errors do not add up.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.guide.resize import Size, resized_plane
from skinseg_cli.jit import kernel
from skinseg_cli.records import SURE, Picture

BLOCK = 4
_MARGIN = 2  # thumbnails are padded by this much, for the 8×8 window that is matched around each block
_DARKEST_MEAN = 32.0  # below this level, more gain would only raise the noise
_NOISE = 96  # a window's sum of differences that says nothing of motion
_PULL = 3  # the cost, in that sum, of each pixel by which a vector leaves its prediction
_MAX_STEPS = 12
_POSSIBLE = -3.0  # log odds from which a cell is worth following
_FAIR_MISMATCH = 3.0  # levels of mean difference, beyond noise, at which a likeness is an eighth
Index = np.unsignedinteger  # spares Numba the check for a negative one
Corners = tuple[np.float32, np.float32, np.float32, np.float32]


@cache
def _levelling(mean: float) -> np.ndarray:
    """Levels relative to the mean, so that a fade is not taken for motion. A lit face in the dark does not clip."""
    return (255 * np.tanh(0.46 * np.arange(256) / max(mean, _DARKEST_MEAN))).round().astype(np.uint8)


class Thumbnail:
    def __init__(self, picture: Picture, grid: Size) -> None:
        small = resized_plane(picture, 0, grid)
        small = cv2.LUT(small, _levelling(round(4 * cv2.mean(small)[0]) / 4))
        self._padded = cv2.copyMakeBorder(small, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        self.at_blocks = self.strips(BLOCK)

    def strips(self, step: int) -> np.ndarray:
        """Upright strips 8 pixels wide, one every `step` columns. In them a window is 64 bytes in a row: one vector."""
        height, width = self._padded.shape
        words = np.ndarray(((width - 8) // step + 1, height), np.uint64, self._padded, strides=(step, width))
        return words.copy().view(np.uint8)


class Motion(NamedTuple):
    """Where each block of a frame was in a key frame, `age` frames before or after it."""

    age: int
    vectors: np.ndarray  # (rows, columns, 2) float32: x and y, in cells
    likeness: np.ndarray  # up to 1, where motion and noise explain all the difference
    followed: np.ndarray  # the blocks that were matched; the others are far from skin

    @classmethod
    def none(cls, skin_blocks: np.ndarray) -> "Motion":
        shape = skin_blocks.shape
        return cls(0, np.zeros((*shape, 2), np.float32), np.ones(shape, np.float32), np.ones(shape, np.uint8))


def blocks_with_skin(logits: np.ndarray) -> np.ndarray:
    possible = cv2.dilate((logits > _POSSIBLE).view(np.uint8), np.ones((BLOCK, BLOCK), np.uint8), anchor=(0, 0))
    return possible[::BLOCK, ::BLOCK].copy()


def match(
    key_strips: np.ndarray, key_skin: np.ndarray, now: Thumbnail, last: Motion, also: np.ndarray, *, search: bool
) -> Motion:
    """The motion one frame further from the key frame than `last`.

    `key_strips` are its thumbnail's at every column. Blocks are followed around its skin, `key_skin`, around where that
    had moved to, and around `also`. Without `search` they stay where they are, and only the likeness is found.
    """
    if now.at_blocks.shape != (key_skin.shape[1], key_strips.shape[1]) or also.shape != key_skin.shape:
        raise ValueError(f"a thumbnail of {now.at_blocks.shape} for blocks of {key_skin.shape}")
    return Motion(last.age + 1, *_match(key_strips, key_skin, now.at_blocks, last.age, last.vectors, also, search))


def add_moved(logits: np.ndarray, motion: Motion, share: np.ndarray, total: np.ndarray) -> None:
    """Add each block's `share` of how far a key frame's moved logits lie above -SURE."""
    if not (logits.shape == total.shape == (BLOCK * share.shape[0], BLOCK * share.shape[1])):
        raise ValueError(f"logits of {logits.shape} for blocks of {share.shape}")
    _add_moved(logits, motion.vectors, motion.followed, share, total)


@kernel
def _near_skin(key_skin: np.ndarray, also: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    rows, columns = also.shape
    near = np.zeros((rows, columns), np.uint8)
    for row in range(rows):
        for column in range(columns):
            from_row = min(max(int(row + 0.5 + vectors[row, column, 1] / BLOCK), 0), rows - 1)
            from_column = min(max(int(column + 0.5 + vectors[row, column, 0] / BLOCK), 0), columns - 1)
            if key_skin[row, column] | also[row, column] | key_skin[from_row, from_column]:
                for y in (max(row - 1, 0), row, min(row + 1, rows - 1)):
                    near[y, max(column - 1, 0)] = near[y, column] = near[y, min(column + 1, columns - 1)] = 1
    return near


@kernel
def _difference(key: np.ndarray, key_x: int, key_y: int, now: np.ndarray, strip: int, y: int) -> int:
    total, there, here = np.uint16(0), np.uint64(8 * key_y), np.uint64(8 * y)
    for offset in range(np.uint64(64)):
        a, b = key[np.uint64(key_x), there + offset], now[np.uint64(strip), here + offset]
        total = np.uint16(total + np.uint8(max(a, b) - min(a, b)))
    return int(np.int64(total))


@kernel
def _vertex(before: int, at: int, after: int) -> float:
    """Where a V through three neighbouring sums has its point. The more noise, the less it leans."""
    if max(before, after) <= at or not at:
        return 0.0
    return min(max((before - after) / (2 * (max(before, after) - at) + at / 4), -0.5), 0.5)


@kernel
def _search(
    key: np.ndarray, now: np.ndarray, vectors: np.ndarray, row: int, column: int, best: int
) -> tuple[int, int, int]:
    """Try the predictions of the block and its four neighbours, then walk downhill. Gives x, y and the difference."""
    rows, columns, _ = vectors.shape
    x, y = BLOCK * column, BLOCK * row
    to_x, to_y, from_x, from_y = x, y, int(x + 0.5 + vectors[row, column, 0]), int(y + 0.5 + vectors[row, column, 1])
    cost = best - min(best // 5, _NOISE // 2)  # in noise, a small gain is luck
    centre_x = centre_y = -1
    for trial in range(-1, 4 + 4 * _MAX_STEPS):
        side = trial & 3 if trial >= 0 else 4
        step_y, step_x = (side == 0) - (side == 1), (side == 2) - (side == 3)
        if trial < 4:
            other_row, other_column = min(max(row + step_y, 0), rows - 1), min(max(column + step_x, 0), columns - 1)
            try_x = int(x + 0.5 + vectors[other_row, other_column, 0])
            try_y = int(y + 0.5 + vectors[other_row, other_column, 1])
        else:
            if side == 0:
                if centre_x == to_x and centre_y == to_y:
                    break
                centre_x, centre_y = to_x, to_y
            try_x, try_y = centre_x + step_x, centre_y + step_y
        try_x, try_y = min(max(try_x, 0), BLOCK * (columns - 1)), min(max(try_y, 0), BLOCK * (rows - 1))
        found = _difference(key, try_x, try_y, now, column, y)
        pulled = found + _PULL * (abs(try_x - from_x) + abs(try_y - from_y))
        if pulled < cost:
            cost, best, to_x, to_y = pulled, found, try_x, try_y
    return to_x, to_y, best


@kernel
def _match(
    key: np.ndarray, key_skin: np.ndarray, now: np.ndarray, age: int, last: np.ndarray, also: np.ndarray, search: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, columns = also.shape
    vectors = last * np.float32(1 + 1 / max(age, 1))  # predicted at their mean speed so far
    likeness, followed = np.ones((rows, columns), np.float32), _near_skin(key_skin, also, last)
    for row in range(rows):
        for column in range(columns):
            x, y = BLOCK * column, BLOCK * row
            to_x, to_y, lean_x, lean_y = x, y, 0.0, 0.0
            if followed[row, column]:
                best = _difference(key, x, y, now, column, y)
                if search and best > _NOISE:
                    to_x, to_y, best = _search(key, now, vectors, row, column, best)
                if search and 0 < to_x < BLOCK * (columns - 1) and 0 < to_y < BLOCK * (rows - 1):
                    before = _difference(key, to_x - 1, to_y, now, column, y)
                    lean_x = _vertex(before, best, _difference(key, to_x + 1, to_y, now, column, y))
                    above = _difference(key, to_x, to_y - 1, now, column, y)
                    lean_y = _vertex(above, best, _difference(key, to_x, to_y + 1, now, column, y))
                likeness[row, column] = (_FAIR_MISMATCH / (_FAIR_MISMATCH + max(best - _NOISE, 0) / 64)) ** 3
            vectors[row, column, 0], vectors[row, column, 1] = to_x - x + lean_x, to_y - y + lean_y
    return vectors, likeness, followed


@kernel
def _corners(grid: np.ndarray, up: Index, down: Index, west: Index, east: Index) -> Corners:
    """As a tuple, which stays in registers."""
    return grid[up, west], grid[up, east], grid[down, west], grid[down, east]


@kernel
def _between(corners: Corners, below: np.float32, across: np.float32) -> np.float32:
    west, east = corners[0] + below * (corners[2] - corners[0]), corners[1] + below * (corners[3] - corners[1])
    return west + across * (east - west)


@kernel
def _add_moved(
    logits: np.ndarray, vectors: np.ndarray, followed: np.ndarray, share: np.ndarray, total: np.ndarray
) -> None:
    (rows, columns), (height, width) = share.shape, total.shape
    zero, last_x, last_y = np.float32(0), np.float32(width - 1.001), np.float32(height - 1.001)
    one = np.uint32(1)
    # A tile lies between the centres of four blocks, whose vectors and shares are interpolated over it.
    for row in range(-1, rows):
        up, down, top = np.uint64(max(row, 0)), np.uint64(min(row + 1, rows - 1)), BLOCK * row + BLOCK // 2
        for column in range(-1, columns):
            west, east = np.uint64(max(column, 0)), np.uint64(min(column + 1, columns - 1))
            if not (followed[up, west] & followed[up, east] & followed[down, west] & followed[down, east]):
                continue
            xs, ys = _corners(vectors[..., 0], up, down, west, east), _corners(vectors[..., 1], up, down, west, east)
            left, shares = BLOCK * column + BLOCK // 2, _corners(share, up, down, west, east)
            for down_tile in range(BLOCK):
                for across_tile in range(BLOCK):
                    y, x = np.uint32(top + down_tile), np.uint32(left + across_tile)
                    if y >= height or x >= width:  # which is also true of -1
                        continue
                    below, across = np.float32((down_tile + 0.5) / BLOCK), np.float32((across_tile + 0.5) / BLOCK)
                    from_x = min(max(np.float32(x) + _between(xs, below, across), zero), last_x)
                    from_y = min(max(np.float32(y) + _between(ys, below, across), zero), last_y)
                    u, v = np.uint32(from_x), np.uint32(from_y)
                    around = _corners(logits, v, v + one, u, u + one)
                    logit = _between(around, from_y - np.float32(v), from_x - np.float32(u))
                    total[y, x] += _between(shares, below, across) * (logit + np.float32(SURE))
