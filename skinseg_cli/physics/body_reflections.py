"""The chromaticities of skin's body reflections, and their moments."""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.jit import kernel

DARKEST = 16  # below this in every channel, a pixel's colour is mostly noise
CLIPPED = 250  # compression smears a clipped 255 over the codes below it
MIN_POINTS = 12
HIGHLIGHT_DEVIATIONS = 2.0
HIGHLIGHT_RATIO = 1.1  # evenly lit skin has no highlights, however small its deviation


class BodyReflections(NamedTuple):
    """With fewer than two, the moments mean nothing."""

    points: np.ndarray  # (count, 2): linear r and g
    colour: np.ndarray  # (3,): the mean of linear R, G and B
    covariance: tuple[float, float, float]  # of the points: rr, rg and gg

    @property
    def grey(self) -> bool:
        """Whether they have no colour at all, as in black-and-white film."""
        red, green, blue = self.colour.tolist()
        return abs(red - green) + abs(blue - green) <= 0.06 * green and self.covariance[0] < 0.01**2

    @property
    def measurable(self) -> bool:
        """Whether they can say anything of the light."""
        return len(self.points) >= MIN_POINTS and not self.grey


def body_reflections(rgb: np.ndarray, levels: np.ndarray) -> BodyReflections:
    """Of (count, 3) uint8, without dark pixels, clipped pixels and highlights. `levels` linearises the 256 codes."""
    if rgb.dtype != np.uint8 or rgb.shape[1:] != (3,) or levels.shape != (256,):
        raise ValueError("expected (count, 3) uint8 and 256 levels")
    points, colour = np.empty((len(rgb), 2)), np.zeros(3)
    count, covariance = _body_reflections(np.ascontiguousarray(rgb), levels, points, colour)
    return BodyReflections(points[:count], colour, covariance)


@kernel
def _body_reflections(
    rgb: np.ndarray, levels: np.ndarray, points: np.ndarray, colour: np.ndarray
) -> tuple[int, tuple[float, float, float]]:
    # A highlight adds the lamp's own colour to the body reflection, and stands out by its intensity.
    # The first pass finds how bright that is, and the second leaves it out.
    ceiling = math.inf
    for _ in range(2):
        count = 0
        red = green = blue = squares = sum_r = sum_g = 0.0
        for row in range(len(rgb)):
            first, second, third = levels[rgb[row, 0]], levels[rgb[row, 1]], levels[rgb[row, 2]]
            intensity = first + second + third
            if DARKEST <= max(rgb[row, 0], rgb[row, 1], rgb[row, 2]) < CLIPPED and intensity <= ceiling:
                r, g = first / intensity, second / intensity  # eq. 1
                points[count, 0], points[count, 1] = r, g
                red, green, blue, squares = red + first, green + second, blue + third, squares + intensity * intensity
                count, sum_r, sum_g = count + 1, sum_r + r, sum_g + g
        mean = (red + green + blue) / count
        ceiling = HIGHLIGHT_RATIO * mean + HIGHLIGHT_DEVIATIONS * math.sqrt(abs(squares / count - mean * mean))

    colour[0], colour[1], colour[2] = red / count, green / count, blue / count
    rr = rg = gg = 0.0
    for row in range(count):
        r, g = points[row, 0] - sum_r / count, points[row, 1] - sum_g / count
        rr, rg, gg = rr + r * r, rg + r * g, gg + g * g
    return count, (rr / (count - 1), rg / (count - 1), gg / (count - 1))
