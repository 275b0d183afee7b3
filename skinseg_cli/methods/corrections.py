"""A method's answers, overruled by painted frames: exactly on each, and from then to the end of its shot."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from skinseg_cli.guide.resize import Size, fitted_size, mean_side, resized_rgb
from skinseg_cli.methods.paint_tracker import BLACK, COVER, UNPAINTED, WHITE, PaintTracker
from skinseg_cli.methods.steady import MIN_FLOW_SIDE
from skinseg_cli.records import BACKGROUND, DONT_CARE, SKIN, Picture, Segmentation

_GRID_SIDE = 288  # cells in the picture's mean side
_GRID_UNIT = 8
_WHOLE = 0.75  # a correction that paints more of the frame than this is a whole mask, and not strokes
_NEAR = 8  # cells from an edit, within which the rest of a whole mask lasts too
_STROKE_BLUR, _BLACK_BLUR = 0.8, 1.5  # cells
_EDGE_GAIN = 4


class Corrector:
    """Corrects the segmentations of one video, in order."""

    def __init__(self) -> None:
        self._tracker: PaintTracker | None = None

    def correct(self, picture: Picture, found: Segmentation, labels: Sequence[np.ndarray]) -> Segmentation:
        """`labels` are this frame's corrections, of which each overrides those before it."""
        if found.cut:
            self._tracker = None
        if not self._tracker and not labels:
            return found
        grid = fitted_size(picture, min(max(mean_side(picture), MIN_FLOW_SIDE), _GRID_SIDE), _GRID_UNIT)
        rgb, marked = resized_rgb(picture, grid), _shares(found.mask, grid)
        skin, corrected = marked > 0.5, found
        if self._tracker:
            self._tracker.follow(rgb, skin)
            corrected = _under_paint(found, self._tracker.paint, marked)
        self._tracker = self._tracker or PaintTracker(rgb, skin)
        for label in labels:
            painted, paint = _lasting_paint(label, found.mask, skin, grid)
            self._tracker.put(rgb, skin, painted, paint)
            corrected = _under_label(corrected, label, paint != UNPAINTED)
        if self._tracker.is_spent:
            self._tracker = None
        return corrected


def _lasting_paint(label: np.ndarray, mask: np.ndarray, skin: np.ndarray, grid: Size) -> tuple[np.ndarray, np.ndarray]:
    """The cells that a label paints, and the paint that is to last on each. `skin` is the mask on the grid.

    Every stroke was meant. But most of a whole mask only repeats what the method said, and lasts only near an edit.
    """
    white, black = (_shares(label == value, grid) for value in (SKIN, BACKGROUND))
    painted = white + black > 0.5
    if painted.mean() <= _WHOLE:
        return painted, np.where(white > black, WHITE, COVER) * painted
    added = _shares((label == SKIN) & (mask == BACKGROUND), grid) > 0.5
    removed = _shares((label == BACKGROUND) & (mask == SKIN), grid) > 0.5
    # Two runs of one method differ by slivers along the outline, which are nobody's edit.
    changed = (added | removed).view(np.uint8)
    outline = cv2.morphologyEx(skin.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    edits = cv2.max(
        cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)), cv2.subtract(changed, outline)
    )
    near = cv2.distanceTransform(1 - edits, cv2.DIST_L2, 3) <= _NEAR
    return painted, np.where(white > black, WHITE, np.where(removed, COVER, BLACK)) * (painted & near)


def _under_label(found: Segmentation, label: np.ndarray, lasting: np.ndarray) -> Segmentation:
    """Where a whole mask only repeats the method, the matte keeps its soft edge."""
    painted = label != DONT_CARE
    mask, matte = np.where(painted, label, found.mask), found.matte
    if matte is not None:
        solid = cv2.resize(lasting.view(np.uint8) * 255, label.shape[::-1]) > 0
        matte = np.where(painted & (solid | (mask != found.mask)), label, matte)
    return replace(found, mask=mask, matte=matte)


def _under_paint(found: Segmentation, paint: np.ndarray, marked: np.ndarray) -> Segmentation:
    # Black goes by the vote of the marked cells nearby, so that it takes their outline with it and leaves no rim.
    votes = marked + np.float32(1e-3)
    allowed = _blurred(votes * (paint < BLACK), _BLACK_BLUR) / _blurred(votes, _BLACK_BLUR)
    uncovered = _blurred((paint != COVER).astype(np.float32), _STROKE_BLUR)  # or a thin stroke would be outvoted
    ceiling = _enlarged(np.minimum(allowed, uncovered), found.mask.shape)
    floor = _enlarged(_blurred((paint == WHITE).astype(np.float32), _STROKE_BLUR), found.mask.shape)
    mask = cv2.threshold(np.maximum(np.minimum(found.mask, ceiling), floor), 127, 255, cv2.THRESH_BINARY)[1]
    matte = None if found.matte is None else np.maximum(np.minimum(found.matte, ceiling), floor)
    return replace(found, mask=mask, matte=matte)


def _shares(pixels: np.ndarray, grid: Size) -> np.ndarray:
    """How much of each cell is not zero."""
    levels = cv2.threshold(pixels.view(np.uint8), 0, 255, cv2.THRESH_BINARY)[1]
    return cv2.resize(levels, grid, interpolation=cv2.INTER_AREA) / np.float32(255)


def _blurred(cells: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(cells, (0, 0), sigma)


def _enlarged(shares: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    levels = cv2.resize(cv2.convertScaleAbs(shares, alpha=255), shape[::-1])
    return cv2.addWeighted(levels, _EDGE_GAIN, levels, 0, 127.5 * (1 - _EDGE_GAIN))
