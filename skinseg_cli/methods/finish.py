"""From each pixel's evidence to the mask and the matte."""

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, LOG_ODDS
from skinseg_cli.config import Config
from skinseg_cli.methods.filters import RegionFilter, agree_with

SOLID_AT = 2.0  # log odds beyond which the matte is black or white
LINEAR_TO = 3.0  # the same for evidence that is linear in how much of a pixel is skin
_FEATHER = 1 / 500  # of the picture's mean side


def _matte_levels() -> np.ndarray:
    """The probability for each byte of evidence, stretched to be solid where it is sure."""
    return (127.5 + 127.5 * np.tanh(LOG_ODDS / 2) / np.tanh(SOLID_AT / 2)).clip(0, 255).round().astype(np.uint8)


_LINEAR_LEVELS = (127.5 + 127.5 * LOG_ODDS / LINEAR_TO).clip(0, 255).round().astype(np.uint8)


class Finisher:
    def __init__(self, config: Config, *, soft: bool) -> None:
        self._filter = RegionFilter(config.min_region, config.max_hole)
        self.soft, self._levels = soft, _matte_levels()
        self._darkest = int(np.count_nonzero(self._levels == 0)) - 1  # the most evidence that is still black

    def mask(self, evidence: np.ndarray) -> np.ndarray:
        return self._filter(evidence)

    def linear_matte(self, mask: np.ndarray, evidence: np.ndarray) -> np.ndarray | None:
        """For evidence whose edge is already the picture's own. The mask is exactly its threshold.

        What the filters overruled is only taken across that threshold. Made solid, it would stand in a grey ring, and
        blink as its size passes theirs.
        """
        if not self.soft:
            return None
        least, most = mask & EVIDENCE_ZERO, mask | (EVIDENCE_ZERO - 1)
        return cv2.LUT(cv2.min(cv2.max(evidence, least), most), _LINEAR_LEVELS)

    def matte(self, mask: np.ndarray, evidence: np.ndarray) -> np.ndarray | None:
        """None unless a soft matte was asked for. A slight feather hides the steps of subsampled colour."""
        if not self.soft:
            return None
        sigma = max(_FEATHER * mask.size**0.5, 1.0)
        reach, matte = round(2 * sigma), agree_with(mask, evidence)
        x, y, width, height = cv2.boundingRect(cv2.threshold(matte, self._darkest, 0, cv2.THRESH_TOZERO, matte)[1])
        lit = matte[max(y - 2 * reach, 0) : y + height + 2 * reach, max(x - 2 * reach, 0) : x + width + 2 * reach]
        lit[:] = cv2.GaussianBlur(cv2.LUT(lit, self._levels), (2 * reach + 1,) * 2, sigma)
        return matte
