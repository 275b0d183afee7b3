"""Flicker: how much the mask changes where the picture does not."""

from collections import deque

import cv2
import numpy as np

from skinseg_cli.records import Picture

CELL = 8  # pixels a side: enough to average noise away
LOOK_BACK = 4  # frames: slow motion and slow light only show over several
MOTION = 2  # levels that a cell's mean may change by
LIGHT = 0.5  # levels that the mean over LIGHT_CELLS × LIGHT_CELLS cells may change by
LIGHT_CELLS = 7
MIN_STILL = 0.01  # of the pixels: fewer are a few flat patches, which say nothing of the mask


class FlickerMeter:
    """Counts the pixels that change class between consecutive frames, among those where the picture is still."""

    def __init__(self) -> None:
        self._history: deque[np.ndarray] = deque(maxlen=LOOK_BACK)
        self._mask: np.ndarray | None = None
        self._flipped = self._still = self._compared = 0

    @property
    def flicker(self) -> float | None:
        """None where hardly anything was still."""
        return self._flipped / self._still if self._still > MIN_STILL * self._compared else None

    def add(self, picture: Picture, mask: np.ndarray) -> None:
        rows, columns = picture.height // CELL, picture.width // CELL
        if not rows or not columns:
            return
        sides = (CELL, CELL >> picture.chroma_shift, CELL >> picture.chroma_shift)
        means = [_cell_means(plane, side, rows, columns) for plane, side in zip(picture.planes, sides, strict=True)]
        cells = np.stack(means).astype(np.float32)
        if self._mask is not None:
            still = _still(cells - self._history[-1], cells - self._history[0])
            flips = _cell_means(cv2.absdiff(mask, self._mask), CELL, rows, columns)[still]
            self._flipped += int(np.rint(flips * (CELL**2 / 255)).sum())
            self._still += flips.size * CELL**2
            self._compared += still.size * CELL**2
        self._history.append(cells)
        self._mask = mask


def _cell_means(plane: np.ndarray, side: int, rows: int, columns: int) -> np.ndarray:
    """By halving again and again, which OpenCV does several times faster than shrinking in one step."""
    plane = plane[: rows * side, : columns * side]
    while len(plane) > rows:
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return plane


def _still(step: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """From the (3, rows, columns) changes over one frame and over several, the cells where nothing happened."""
    changed = np.maximum(np.abs(step), np.abs(drift)).max(axis=0) > MOTION
    for plane in drift:
        changed |= np.abs(cv2.blur(plane, (LIGHT_CELLS, LIGHT_CELLS))) > LIGHT
    # A mask's edge may lie a few pixels from the picture's edge that it follows.
    return cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8)) == 0
