"""What the safeguarded tracker is taught from its own masks.

Skin is learnt only inside a learning area, and whatever is marked outside it is learnt as background: a colour that
is commoner out there drops out of the mask.
"""

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, STEPS_PER_DOUBLING
from skinseg_cli.records import DONT_CARE, SKIN

GRID_POINTS = 12_000
BORDER = 0.1  # of each side
MARGIN = 0.08  # of the picture's mean side
SURE_EVIDENCE = EVIDENCE_ZERO + 2 * STEPS_PER_DOUBLING  # four times the threshold


def coarse(image: np.ndarray) -> np.ndarray:
    """The pixels on a grid of about `GRID_POINTS`, which is all that the histograms' samples need."""
    step = max(round((image.size / GRID_POINTS) ** 0.5), 1)
    top, left = (min(step, side) // 2 for side in image.shape)
    return np.ascontiguousarray(image[top::step, left::step])


def central_area(shape: tuple[int, ...]) -> np.ndarray:
    """The learning area when only colour is known. Walls and furniture reach the top and sides; people, the bottom."""
    top, side = (round(BORDER * length) for length in shape)
    area = np.zeros(shape, bool)
    area[top:, side : shape[1] - side] = True
    return area


def area_around(skin: np.ndarray) -> np.ndarray:
    """The learning area about skin that was found by more than its colour."""
    return grown(skin, round(MARGIN * skin.size**0.5))


def labels(skin: np.ndarray, doubtful: np.ndarray | None = None) -> np.ndarray:
    """Skin, and background beyond its rim. Skin just missed would otherwise be learnt as background, for good."""
    left_out = grown(skin, 1) if doubtful is None else grown(skin, 1) | doubtful
    return left_out.view(np.uint8) * DONT_CARE | skin.view(np.uint8) * SKIN


def grown(region: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(region.view(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)).view(bool)
