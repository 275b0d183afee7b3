"""A key frame's parts, moved to another frame. They have a cell for each block, which is finer than the network's."""

import numpy as np

from skinseg_cli.guide.flow import BLOCK, Motion
from skinseg_cli.guide.network import PARTS_CHANNELS
from skinseg_cli.jit import kernel


def add_moved_parts(parts: np.ndarray, motion: Motion, share: np.ndarray, total: np.ndarray) -> None:
    """Add each followed block's `share` of the moved parts."""
    if not parts.shape == total.shape == (*share.shape, PARTS_CHANNELS):
        raise ValueError(f"parts of {parts.shape} for blocks of {share.shape}")
    _add_moved(parts, motion.vectors, motion.followed, share, total)


@kernel
def _add_moved(
    parts: np.ndarray, vectors: np.ndarray, followed: np.ndarray, share: np.ndarray, total: np.ndarray
) -> None:
    rows, columns = share.shape
    for y in range(rows):
        for x in range(columns):
            if not followed[y, x]:
                continue
            from_x = min(max(x + vectors[y, x, 0] / BLOCK, 0), columns - 1)
            from_y = min(max(y + vectors[y, x, 1] / BLOCK, 0), rows - 1)
            west, up = np.uint32(from_x), np.uint32(from_y)
            east, down = np.uint32(min(from_x + 1, columns - 1)), np.uint32(min(from_y + 1, rows - 1))
            across, below = np.float32(from_x - west), np.float32(from_y - up)
            for channel in range(PARTS_CHANNELS):
                upper, lower = parts[up, west, channel], parts[down, west, channel]
                upper += across * (parts[up, east, channel] - upper)
                lower += across * (parts[down, east, channel] - lower)
                total[y, x, channel] += share[y, x] * (upper + below * (lower - upper))
