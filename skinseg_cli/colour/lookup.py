"""From a pixel's plane values to its histogram bin, and on to its evidence, by table.

Converting each pixel to HSV would cost more than all the rest. So the planes' values are cut into cells,
4 levels deep in the first plane and 2 in the others, and a table gives each cell's bin. The kernels that
read such a table are all here, because Numba's cache does not notice changes across files.
"""

from functools import cache

import numpy as np

from skinseg_cli.colour.prior import BINS
from skinseg_cli.jit import kernel
from skinseg_cli.pixels import sample
from skinseg_cli.records import Encoding, Picture

HSV_BINS = 64
CELLS = 1 << 20


@cache
def bin_table(encoding: Encoding, *, hsv: bool) -> np.ndarray:
    """Each cell's flat index into a 64³ HSV histogram (Sigal 2004, section 5.1), or into a 32³ RGB one.

    Hue is turned by half a circle, so that skin's reds and oranges do not straddle the axis's ends.
    """
    table = np.empty(CELLS, np.uint32)
    _fill_table(encoding.to_rgb, hsv, table)
    return table


def hsv_bins(samples: np.ndarray, encoding: Encoding) -> np.ndarray:
    """The HSV bins of (count, 3) plane values."""
    bins = np.empty(len(samples), np.uint32)
    _look_up(samples, bin_table(encoding, hsv=True), bins)
    return bins


def sample_bins(picture: Picture, labels: np.ndarray, wanted: int, limit: int) -> np.ndarray:
    """The HSV bins of about `limit` pixels, evenly spread where `labels` is `wanted`."""
    return hsv_bins(sample(picture, labels, wanted, limit), picture.encoding)


def classify(picture: Picture, evidence: np.ndarray, *, hsv: bool) -> np.ndarray:
    """Give every pixel its bin's byte of `evidence`."""
    if evidence.size != (HSV_BINS if hsv else BINS) ** 3:
        raise ValueError(f"evidence for {evidence.size} bins")
    image, cells = np.empty((picture.height, picture.width), np.uint8), np.empty(picture.width + 1, np.uint32)
    _classify(*picture.planes, picture.chroma_shift, bin_table(picture.encoding, hsv=hsv), evidence, cells, image)
    return image


def sharpen(
    picture: Picture,
    coarse: np.ndarray,
    stale: np.ndarray,
    colour: np.ndarray,
    doubt: tuple[int, int],
    evidence: np.ndarray,
) -> None:
    """Redraw `evidence` around the `stale` points of a coarse float32 grid, as that grid plus each pixel's colour.

    `colour` is an int8 for each HSV bin. Where the grid is outside the range `doubt`, which
    spans the threshold at 128, colour is not looked up and the evidence is certain.
    """
    if evidence.shape != (picture.height, picture.width) or stale.shape != coarse.shape:
        raise ValueError("the evidence must match the picture, and the stale points the grid")
    table = bin_table(picture.encoding, hsv=True)
    _sharpen(*picture.planes, picture.chroma_shift, table, coarse, stale, colour, doubt, evidence)


@kernel
def _cell(first: int, second: int, third: int) -> np.uint64:
    # The first plane varies fastest, as it does between neighbouring pixels, which then share cache lines.
    return np.uint64((second >> 1) << 13 | (third >> 1) << 6 | first >> 2)


@kernel
def _fill_table(matrix: np.ndarray, hsv: bool, table: np.ndarray) -> None:
    zero, top, last = np.float32(0), np.float32(255), np.int32(HSV_BINS - 1)
    for chroma in range(CELLS >> 6):
        second, third = 2 * (chroma >> 7) + 0.5, 2 * (chroma & 127) + 0.5
        red_base = np.float32(matrix[0, 1] * second + matrix[0, 2] * third + matrix[0, 3])
        green_base = np.float32(matrix[1, 1] * second + matrix[1, 2] * third + matrix[1, 3])
        blue_base = np.float32(matrix[2, 1] * second + matrix[2, 2] * third + matrix[2, 3])
        to_red, to_green, to_blue = matrix[0, 0], matrix[1, 0], matrix[2, 0]
        cells = table[chroma << 6 : (chroma + 1) << 6]
        for level in range(len(cells)):
            first = np.float32(4 * level + 1.5)
            red = min(max(to_red * first + red_base, zero), top)
            green = min(max(to_green * first + green_base, zero), top)
            blue = min(max(to_blue * first + blue_base, zero), top)
            if hsv:
                value = max(red, green, blue)
                spread = max(value - min(red, green, blue), np.float32(1e-3))
                if value == red:
                    sixths = np.float32(3) + (green - blue) / spread
                elif value == green:
                    sixths = np.float32(5) + (blue - red) / spread
                else:
                    sixths = np.float32(1) + (red - green) / spread
                hue = np.int32(sixths * np.float32(HSV_BINS / 6)) & last
                saturation = min(np.int32(np.float32(HSV_BINS) * spread / max(value, np.float32(1))), last)
                cells[level] = hue << 12 | saturation << 6 | np.int32(value + np.float32(0.5)) >> 2
            else:
                cells[level] = int(red + 0.5) >> 3 << 10 | int(green + 0.5) >> 3 << 5 | int(blue + 0.5) >> 3


@kernel
def _look_up(samples: np.ndarray, table: np.ndarray, bins: np.ndarray) -> None:
    for index in range(len(samples)):
        bins[index] = table[_cell(samples[index, 0], samples[index, 1], samples[index, 2])]


@kernel
def _classify(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    table: np.ndarray,
    evidence: np.ndarray,
    cells: np.ndarray,
    image: np.ndarray,
) -> None:
    height, width = image.shape
    for y in range(height):
        a, b, c, row = first[y], second[y >> shift], third[y >> shift], image[y]
        if not shift:
            for x in range(width):
                cells[x] = _cell(0, b[x], c[x])
        elif y % 2 == 0:
            for x in range((width + 1) >> 1):
                cells[2 * x] = cells[2 * x + 1] = _cell(0, b[x], c[x])
        for x in range(width):
            row[x] = evidence[table[cells[x] + _cell(a[x], 0, 0)]]


@kernel
def _sharpen(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    table: np.ndarray,
    coarse: np.ndarray,
    stale: np.ndarray,
    colour: np.ndarray,
    doubt: tuple[int, int],
    evidence: np.ndarray,
) -> None:
    (rows, columns), (height, width) = coarse.shape, evidence.shape
    tall, wide, per_line, per_pixel = height / rows, width / columns, rows / height, columns / width
    # A tile lies between four points of the grid; those at the border have two, or one.
    for row in range(-1, rows):
        up, down = max(row, 0), min(row + 1, rows - 1)
        top, bottom = max(int((row + 0.5) * tall + 0.5), 0), min(int((row + 1.5) * tall + 0.5), height)
        upper, lower, stale_upper, stale_lower = coarse[up], coarse[down], stale[up], stale[down]
        for column in range(-1, columns):
            west, east = np.uint64(max(column, 0)), np.uint64(min(column + 1, columns - 1))
            if not (stale_upper[west] | stale_upper[east] | stale_lower[west] | stale_lower[east]):
                continue
            left, right = max(int((column + 0.5) * wide + 0.5), 0), min(int((column + 1.5) * wide + 0.5), width)
            a, b, c, d = upper[west], upper[east], lower[west], lower[east]
            certain = max(a, b, c, d) < doubt[0] or min(a, b, c, d) >= doubt[1]
            for y in range(np.uint64(top), np.uint64(bottom)):
                if certain:
                    for x in range(np.uint64(left), np.uint64(right)):
                        evidence[y, x] = 255 if a >= 128 else 0
                    continue
                below = (y + 0.5) * per_line - row - 0.5
                start = a + below * (c - a)
                slope = (b + below * (d - b) - start) * per_pixel
                level, step = int(4096 * (start + slope * (left + 0.5 - (column + 0.5) * wide))), int(4096 * slope)
                v = y >> np.uint64(shift)
                for x in range(np.uint64(left), np.uint64(right)):
                    u = x >> np.uint64(shift)
                    weighed = (level >> 12) + colour[table[_cell(first[y, x], second[v, u], third[v, u])]]
                    evidence[y, x] = min(max(weighed, 0), 255)
                    level += step
