"""Growing, shrinking and feathering a finished mask or matte. The picture's border is no edge, and moves nothing."""

import math
from dataclasses import replace

import cv2
import numpy as np

from skinseg_cli.records import MaskOptions, Segmentation


def grown_and_feathered(found: Segmentation, options: MaskOptions) -> Segmentation:
    """Only the matte is feathered. A region of interest is treated as the whole picture."""
    if not options.grow and not options.feather:
        return found
    inside = options.roi.pixels if options.roi else np.s_[:, :]
    mask, matte = found.mask.copy(), None if found.matte is None else found.matte.copy()
    mask[inside] = grow(mask[inside], options.grow)
    if matte is not None:
        matte[inside] = feather(grow(matte[inside], options.grow), options.feather)
    return replace(found, mask=mask, matte=matte)


def grow(matte: np.ndarray, pixels: int) -> np.ndarray:
    """Each pixel takes the brightest within `pixels` of it or, where that is negative, the darkest."""
    if pixels < 0:
        return ~grow(~matte, -pixels)
    # A disc, taken a row at a time from its tip, costs time by its radius; OpenCV's costs time by its area.
    grown, widened, reached = matte.copy(), matte, 0
    for rows in range(min(pixels, len(matte) - 1), -1, -1):
        reach = math.isqrt(pixels**2 - rows**2)
        if reach > reached:
            widened, reached = cv2.dilate(widened, np.ones((1, 2 * (reach - reached) + 1), np.uint8)), reach
        kept = len(matte) - rows
        np.maximum(grown[rows:], widened[:kept], out=grown[rows:])
        np.maximum(grown[:kept], widened[rows:], out=grown[:kept])
    return grown


def feather(matte: np.ndarray, pixels: int) -> np.ndarray:
    """Fade each edge over `pixels` to either side, by two box blurs, whose time does not depend on their size."""
    for anchor in (pixels // 2, pixels - pixels // 2):  # an even box is off centre, first one way and then the other
        matte = cv2.blur(matte, (pixels + 1, pixels + 1), anchor=(anchor, anchor), borderType=cv2.BORDER_REFLECT)
    return matte
