"""What counts of pixels hardly see: how well a mask follows its label's outline, and whether it fills the holes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.records import BACKGROUND, DONT_CARE, SKIN

OUTLINE_TOLERANCE = 0.004  # of the picture's mean side, the square root of its area; rounded up to whole pixels

_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class ShapeCounts(NamedTuple):
    """Pixels of each outline, and those of them that lie near the other; pixels in holes, and those marked."""

    label_outline: int = 0
    label_outline_matched: int = 0
    mask_outline: int = 0
    mask_outline_matched: int = 0
    holes: int = 0
    marked_holes: int = 0

    @classmethod
    def of(cls, mask: np.ndarray, label: np.ndarray) -> "ShapeCounts":
        """Both are (height, width) uint8. The mask is skin where it is not zero."""
        tolerance = math.ceil(OUTLINE_TOLERANCE * label.size**0.5)
        left, top, width, height = cv2.boundingRect(mask | label)
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        marked, label = mask[box] != 0, label[box]
        holes = find_holes(label)
        return cls(*_match_outlines(marked, label, tolerance), _count(holes), _count(holes & marked))

    @classmethod
    def pooled(cls, parts: Iterable["ShapeCounts"]) -> "ShapeCounts":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def outline_f1(self) -> float | None:
        """None where the label has no outline."""
        if not self.label_outline:
            return None
        recall = self.label_outline_matched / self.label_outline
        precision = self.mask_outline_matched / max(self.mask_outline, 1)
        return 2 * precision * recall / (precision + recall) if precision else 0.0

    @property
    def holes_marked(self) -> float | None:
        return self.marked_holes / self.holes if self.holes else None


def find_holes(label: np.ndarray) -> np.ndarray:
    """The background that is enclosed by more skin than its own area. Don't care, such as a rim, encloses too."""
    background = label == BACKGROUND
    outside = np.pad(background, 1, constant_values=True).view(np.uint8)
    cv2.floodFill(outside, None, (0, 0), (2,))
    count, regions = cv2.connectedComponents((outside[1:-1, 1:-1] != 2).view(np.uint8))
    holes = background & (regions != 0)
    hole_areas, skin_areas = (np.bincount(regions[part], minlength=count) for part in (holes, label == SKIN))
    holes[holes] = (hole_areas < skin_areas)[regions[holes]]
    return holes


def _match_outlines(marked: np.ndarray, label: np.ndarray, tolerance: int) -> tuple[int, int, int, int]:
    """In both, a don't-care pixel copies the nearest labelled one, so what the mask holds there changes nothing.

    That puts the outline down the middle of a thin rim. Deeper than the tolerance into don't care, none is counted.
    """
    skin, unknown, counted = label == SKIN, label == DONT_CARE, np.ones(label.shape, bool)
    if unknown.all():
        return 0, 0, 0, 0
    if unknown.any():
        depth, nearest = cv2.distanceTransformWithLabels(
            unknown.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        sources = np.flatnonzero(~unknown)[nearest[unknown] - 1]  # OpenCV numbers them from 1, row by row
        marked, counted = marked.copy(), depth <= tolerance
        skin[unknown], marked[unknown] = skin.flat[sources], marked.flat[sources]
    offsets = np.arange(-tolerance, tolerance + 1)
    disc = (np.hypot(offsets, offsets[:, None]) <= tolerance).view(np.uint8)
    outlines = [region & ~cv2.erode(region.view(np.uint8), _NEIGHBOURS).view(bool) for region in (skin, marked)]
    near_label, near_mask = (cv2.dilate(outline.view(np.uint8), disc).view(bool) for outline in outlines)
    of_label, of_mask = (outline & counted for outline in outlines)
    return _count(of_label), _count(of_label & near_mask), _count(of_mask), _count(of_mask & near_label)


def _count(pixels: np.ndarray) -> int:
    return int(np.count_nonzero(pixels))
