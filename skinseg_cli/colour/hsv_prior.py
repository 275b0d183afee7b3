"""The RGB prior, and the skin locus, seen from the tracker's HSV bins."""

from functools import cache

import numpy as np

from skinseg_cli.colour.lookup import HSV_BINS
from skinseg_cli.colour.prior import Prior
from skinseg_cli.physics.locus import near_locus

_CENTRES = ((np.arange(HSV_BINS) + 0.5) / HSV_BINS).astype(np.float32)


@cache
def bin_colours() -> np.ndarray:
    """The RGB at the centre of each bin, (3, bins) uint8. Red lies at hue 0.5."""
    sixths = (np.array([[5], [3], [1]], np.float32) + 6 * _CENTRES + 3) % 6
    missing = np.minimum(sixths, 4 - sixths).clip(0, 1)
    return ((1 - missing[..., None] * _CENTRES)[..., None] * (256 * _CENTRES)).astype(np.uint8).reshape(3, -1)


def hsv_densities(prior: Prior) -> np.ndarray:
    """The prior's chance of each bin, (bins, 2): for skin, and for background."""
    red, green, blue = (bin_colours() >> 3).astype(np.uint16)
    both = np.column_stack([prior.skin.ravel(), prior.background.ravel()])
    # A bin at saturation s and value v holds 6 s v² of the RGB cube's volume, over the number of bins.
    volume = 6 * _CENTRES[:, None] * _CENTRES**2 * (prior.skin.size / HSV_BINS**3)
    densities = both.take(red << 10 | green << 5 | blue, axis=0).reshape(HSV_BINS, -1) * volume.repeat(2)
    return densities.reshape(-1, 2)


@cache
def bins_near_locus() -> np.ndarray:
    """Whether each bin could be skin under some lamp."""
    return near_locus(bin_colours().T)
