"""The chromaticities of the body reflections under a mask, and their moments."""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.kernels.jit import kernel
from skinseg_cli.records import Picture

DARKEST = 16  # below this in every channel, a pixel's colour is mostly noise
CLIPPED = 250  # compression smears a clipped 255 over the codes below it
HIGHLIGHT_DEVIATIONS = 2.0


class SkinSample(NamedTuple):
    """The usable pixels among those visited. With fewer than two, the moments are zero."""

    visited: int
    points: np.ndarray  # (usable, 2): linear r and g
    colour: np.ndarray  # (3,): the mean of linear R, G and B
    covariance: tuple[float, float, float]  # of the points: rr, rg and gg


def sample_skin(
    picture: Picture, mask: np.ndarray, box: tuple[int, int, int, int], step: int, levels: np.ndarray, limit: int
) -> SkinSample:
    """Visit the masked pixels on a grid over the box (x, y, width, height), and keep `limit` of them at most.

    Dark pixels, clipped pixels and highlights are left out. `levels` is the linear value of each of 256 codes.
    """
    left, top, width, height = box
    if mask.shape != (picture.height, picture.width) or left + width > picture.width or top + height > picture.height:
        raise ValueError("the mask must be the picture's size, and hold the box")
    rows, sums = np.empty((limit, 3)), np.zeros(6)
    first, second, third = picture.planes
    matrix, shift = picture.encoding.to_rgb, picture.chroma_shift
    visited, kept = _sample(
        first, second, third, shift, matrix, mask, left, top, width, height, step, levels, rows, sums
    )
    rr, rg, gg = sums[3:].tolist()
    return SkinSample(visited, rows[:kept, :2], sums[:3], (rr, rg, gg))


@kernel
def _sample(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    matrix: np.ndarray,
    mask: np.ndarray,
    left: int,
    top: int,
    width: int,
    height: int,
    step: int,
    levels: np.ndarray,
    rows: np.ndarray,
    moments: np.ndarray,
) -> tuple[int, int]:
    visited = count = 0
    total = squares = 0.0
    for y in range(top + min(step, height) // 2, top + height, step):
        for x in range(left + min(step, width) // 2, left + width, step):
            if mask[y, x] != 255 or count == len(rows):
                continue
            visited += 1
            a, b, c = first[y, x], second[y >> shift, x >> shift], third[y >> shift, x >> shift]
            brightest, intensity = 0, 0.0
            for channel in range(3):
                value = matrix[channel, 0] * a + matrix[channel, 1] * b + matrix[channel, 2] * c + matrix[channel, 3]
                code = min(max(int(value + 0.5), 0), 255)
                brightest = max(brightest, code)
                rows[count, channel] = levels[code]
                intensity += levels[code]
            if DARKEST <= brightest < CLIPPED:
                count += 1
                total += intensity
                squares += intensity * intensity

    # A highlight adds the lamp's own colour to the body reflection, and stands out by its intensity.
    mean = total / count
    ceiling = mean * 1.1 + HIGHLIGHT_DEVIATIONS * math.sqrt(abs(squares / count - mean * mean))
    kept = 0
    sum_r = sum_g = 0.0
    for row in range(count):
        intensity = rows[row, 0] + rows[row, 1] + rows[row, 2]
        if intensity <= ceiling:
            for channel in range(3):
                moments[channel] += rows[row, channel]
            rows[kept, 0], rows[kept, 1] = rows[row, 0] / intensity, rows[row, 1] / intensity  # eq. 1
            sum_r += rows[kept, 0]
            sum_g += rows[kept, 1]
            kept += 1
    for row in range(kept):
        r, g = rows[row, 0] - sum_r / kept, rows[row, 1] - sum_g / kept
        moments[3] += r * r
        moments[4] += r * g
        moments[5] += g * g
    for index in range(6):
        moments[index] = moments[index] / (kept if index < 3 else kept - 1) if kept > 1 else 0.0
    return visited, kept
