"""A key frame's parts, moved to another frame."""

import numpy as np

from skinseg_cli.guide.flow import BLOCK, Motion
from skinseg_cli.guide.network import PARTS_CHANNELS
from skinseg_cli.jit import kernel

_POSSIBLE = -5.0  # log odds of skin, below which a cell's parts are taken for zero


def add_moved_parts(parts: np.ndarray, motion: Motion, share: np.ndarray, skin: np.ndarray, total: np.ndarray) -> None:
    """Add each block's `share` of the moved parts, wherever the frame's `skin`, at twice their resolution, allows."""
    rows, columns = share.shape
    if skin.shape != (BLOCK * rows, BLOCK * columns) or not (
        parts.shape == total.shape == (BLOCK // 2 * rows, BLOCK // 2 * columns, PARTS_CHANNELS)
    ):
        raise ValueError(f"parts of {parts.shape} for blocks of {share.shape}")
    _add_moved(parts, motion.vectors, share, skin, total)


@kernel
def _add_moved(parts: np.ndarray, vectors: np.ndarray, share: np.ndarray, skin: np.ndarray, total: np.ndarray) -> None:
    height, width, _ = total.shape
    zero, half, one = np.float32(0), np.float32(0.5), np.uint32(1)
    last_x, last_y = np.float32(width - 1.001), np.float32(height - 1.001)
    for y in range(height):
        row, upper, lower = np.uint32(2 * y // BLOCK), skin[2 * y], skin[2 * y + 1]
        for x in range(width):
            if max(upper[np.uint32(2 * x)], lower[np.uint32(2 * x + 1)]) < _POSSIBLE:
                continue
            column = np.uint32(2 * x // BLOCK)
            from_x = min(max(np.float32(x) + half * vectors[row, column, 0], zero), last_x)
            from_y = min(max(np.float32(y) + half * vectors[row, column, 1], zero), last_y)
            u, v = np.uint32(from_x), np.uint32(from_y)
            across, below = from_x - np.float32(u), from_y - np.float32(v)
            for channel in range(PARTS_CHANNELS):
                west, east = parts[v, u, channel], parts[v, u + one, channel]
                above = west + across * (east - west)
                west, east = parts[v + one, u, channel], parts[v + one, u + one, channel]
                total[y, x, channel] += share[row, column] * (above + below * (west + across * (east - west) - above))
