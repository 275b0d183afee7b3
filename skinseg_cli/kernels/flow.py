"""Carrying the guide's answer from a key frame by block matching, near skin only.

The answer is a grid of cells. Motion is found on a thumbnail with 2×2 pixels to a cell, for blocks of 2×2 cells.
"""

import numpy as np

from skinseg_cli.kernels.jit import kernel

MARGIN = 2  # thumbnails are padded by this much, for the 8×8 window that is matched around each 4×4 block
_NEAR_SKIN = -3.0
_NOISE = 96  # a window's sum of differences that says nothing of motion
_PULL = 6  # the cost, in that sum, of each pixel by which a vector leaves its prediction
_MAX_STEPS = 12


def carry(
    key: np.ndarray, now: np.ndarray, key_logits: np.ndarray, last_logits: np.ndarray, vectors: np.ndarray, search: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Move `key_logits` from the thumbnail `key` to the thumbnail `now`.

    `vectors`, (blocks down, blocks across, 2) int64, hold the last frame's motion and are updated. Returns
    the logits, each block's mean mismatch in levels, and the share of each block's cells that are skin.
    """
    rows, columns = key_logits.shape
    if not key.shape == now.shape == (2 * rows + 2 * MARGIN, 2 * columns + 2 * MARGIN):
        raise ValueError(f"thumbnails of {key.shape} and {now.shape} for logits of {key_logits.shape}")
    logits = np.empty_like(key_logits)
    mismatch, skin = np.empty((2, rows // 2, columns // 2), np.float32)
    near = np.zeros((rows // 2 + 2, columns // 2 + 2), np.bool_)
    _carry(key.ravel(), now.ravel(), key_logits, last_logits, vectors, search, near, logits, mismatch, skin)
    return logits, mismatch, skin


def hold(
    logits: np.ndarray, thumbnail: np.ndarray, held: np.ndarray, held_levels: np.ndarray, limits: tuple[float, ...]
) -> np.ndarray:
    """Update `held` only where the logit, or the picture under a doubtful logit, has moved; return those cells.

    `limits` are the move in the logit, the move in levels, and the logit beyond which there is no doubt.
    """
    moved = np.empty(logits.shape, np.bool_)
    _hold(logits, thumbnail, held, held_levels, *limits, moved)
    return moved


@kernel
def _difference(key: np.ndarray, now: np.ndarray, there: int, here: int, stride: int) -> int:
    total = np.int32(0)
    for y in range(8):
        a, b = np.uint64(there + y * stride), np.uint64(here + y * stride)
        for x in range(8):
            gap = np.int32(np.int32(key[a + np.uint64(x)]) - np.int32(now[b + np.uint64(x)]))
            total = np.int32(total + np.int32(abs(gap)))
    return int(total)


@kernel
def _vertex(before: int, at: int, after: int) -> float:
    """Where a V through three neighbouring sums has its point; a slight lean is noise."""
    lean = (before - after) / (2 * (max(before, after) - at) + _NOISE / 4)
    return min(max(lean, -0.5), 0.5) if abs(lean) > 0.12 and max(before, after) > at else 0.0


@kernel
def _carry(
    key: np.ndarray,
    now: np.ndarray,
    key_logits: np.ndarray,
    last_logits: np.ndarray,
    vectors: np.ndarray,
    search: bool,
    near: np.ndarray,
    logits: np.ndarray,
    mismatch: np.ndarray,
    skin: np.ndarray,
) -> None:
    rows, columns = mismatch.shape
    stride, last_y, last_x = 4 * columns + 2 * MARGIN, 4 * rows - 4, 4 * columns - 4
    for y in range(2 * rows):
        for x in range(2 * columns):
            if max(last_logits[y, x], key_logits[y, x]) > _NEAR_SKIN:
                for around in range(9):
                    near[np.uint64(y // 2 + around // 3), np.uint64(x // 2 + around % 3)] = True

    for row in range(rows):
        for column in range(columns):
            y, x = 4 * row, 4 * column
            here = y * stride + x
            best = _difference(key, now, here, here, stride)
            to_y, to_x, lean_y, lean_x = y, x, 0.0, 0.0
            if search and near[row + 1, column + 1] and best > _NOISE:
                from_y, from_x = y + vectors[row, column, 0], x + vectors[row, column, 1]
                cost = best
                # Try this block's last vector and its four neighbours', then walk downhill from the best.
                for trial in range(5 + 4 * _MAX_STEPS):
                    side = (trial - 1) % 4
                    step_y, step_x = ((side == 0) - (side == 1), (side == 2) - (side == 3)) if trial else (0, 0)
                    if trial < 5:
                        other = vectors[min(max(row + step_y, 0), rows - 1), min(max(column + step_x, 0), columns - 1)]
                        try_y, try_x, centre_y, centre_x = y + other[0], x + other[1], -1, -1
                    else:
                        if side == 0:
                            if (centre_y, centre_x) == (to_y, to_x):
                                break
                            centre_y, centre_x = to_y, to_x
                        try_y, try_x = centre_y + step_y, centre_x + step_x
                    if 0 <= try_y <= last_y and 0 <= try_x <= last_x and (try_y != to_y or try_x != to_x):
                        found = _difference(key, now, try_y * stride + try_x, here, stride)
                        pulled = found + _PULL * (abs(try_y - from_y) + abs(try_x - from_x))
                        if pulled < cost:
                            cost, best, to_y, to_x = pulled, found, try_y, try_x
                if 0 < to_y < last_y and 0 < to_x < last_x:
                    there = to_y * stride + to_x
                    above = _difference(key, now, there - stride, here, stride)
                    lean_y = _vertex(above, best, _difference(key, now, there + stride, here, stride))
                    before = _difference(key, now, there - 1, here, stride)
                    lean_x = _vertex(before, best, _difference(key, now, there + 1, here, stride))
            vectors[row, column, 0], vectors[row, column, 1] = to_y - y, to_x - x
            mismatch[row, column] = max(best - _NOISE, 0) / 64

            count = 0
            for cell in range(4):
                cell_y, cell_x = 2 * row + cell // 2, 2 * column + cell % 2
                logit = key_logits[cell_y, cell_x]
                if to_y != y or to_x != x or lean_y or lean_x:
                    exact_y = min(max(cell_y + (to_y - y + lean_y) / 2, 0.0), 2 * rows - 1.001)
                    exact_x = min(max(cell_x + (to_x - x + lean_x) / 2, 0.0), 2 * columns - 1.001)
                    up, west = int(exact_y), int(exact_x)
                    down, east = exact_y - up, exact_x - west
                    upper = (1 - east) * key_logits[up, west] + east * key_logits[up, west + 1]
                    lower = (1 - east) * key_logits[up + 1, west] + east * key_logits[up + 1, west + 1]
                    logit = np.float32((1 - down) * upper + down * lower)
                logits[cell_y, cell_x] = logit
                count += logit > 0
            skin[row, column] = count / 4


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
        for x in range(logits.shape[1]):
            level = np.float32(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4
            repainted = (abs(level - held_levels[y, x]) > level_step) & (abs(held[y, x]) < sure)
            moved[y, x] = repainted | (abs(logits[y, x] - held[y, x]) > logit_step)
            held[y, x] = logits[y, x] if moved[y, x] else held[y, x]
            held_levels[y, x] = level if moved[y, x] else held_levels[y, x]
