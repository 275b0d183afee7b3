"""The guide's answer, averaged over the last few frames along the picture's motion, so that the edge does not quiver.

This comes before the guided filter, which then puts the edge back on the present picture's: no ghost of an earlier
frame is left where the motion was wrong.
"""

import cv2
import numpy as np

from skinseg_cli.guide.resize import resized_plane
from skinseg_cli.records import Picture

MIN_FLOW_SIDE = 48  # cells: DIS flow needs room for its patches
_KEPT = 0.9  # of the last answer, where the two pictures match
_MISMATCH = 30.0  # levels, by which that share falls to 1/e
_MAX_PULL = 3.0  # log odds, so that a sure new answer prevails at once


class Steadier:
    """Takes the pictures of one shot, in order, each with float32 log odds on the guide's grid."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(1)
        self._flow.setGradientDescentIterations(8)
        self._flow.setVariationalRefinementIterations(2)
        self._last: tuple[np.ndarray, np.ndarray] | None = None

    def forget(self) -> None:
        self._last = None

    def steadied(self, picture: Picture, logits: np.ndarray) -> np.ndarray:
        rows, columns = logits.shape
        grey = resized_plane(picture, 0, (columns, rows))
        if self._last and min(rows, columns) >= MIN_FLOW_SIDE:
            flow = self._flow.calc(grey, self._last[0], None)  # type: ignore[call-overload]
            last_grey, last_logits = (_moved(cells, flow) for cells in self._last)
            mismatch = cv2.boxFilter(cv2.absdiff(grey, last_grey), cv2.CV_32F, (5, 5))
            logits = logits + _KEPT * np.exp(-mismatch / _MISMATCH) * (last_logits - logits).clip(-_MAX_PULL, _MAX_PULL)
        self._last = grey, logits
        return logits


def _moved(cells: np.ndarray, flow: np.ndarray) -> np.ndarray:
    return cv2.remap(cells, flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)
