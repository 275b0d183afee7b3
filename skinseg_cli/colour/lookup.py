"""From a pixel's plane values to its histogram bin, and on to its evidence, by table.

Converting each pixel to HSV would cost more than all the rest. So the planes' values are cut into cells,
4 levels deep in the first plane and 2 in the others, and a table gives each cell's bin. The kernels that
read such a table are all here, because Numba's cache does not notice changes across files.
"""

from functools import cache, lru_cache

import cv2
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


def sharpen(picture: Picture, coarse: np.ndarray, colour: np.ndarray, doubt: tuple[int, int]) -> np.ndarray:
    """Each pixel's evidence: a coarse float32 grid of it, enlarged, plus the int8 that `colour` has for its HSV bin.

    Where the grid is outside the range `doubt`, which spans the threshold at 128, colour is not looked up and the
    evidence is certain.
    """
    evidence, table = np.zeros((picture.height, picture.width), np.uint8), bin_table(picture.encoding, hsv=True)
    rows, columns = coarse.shape
    across, down, line = _points(picture.width, columns), _points(picture.height, rows), np.empty(columns + 2, np.int32)
    padded = cv2.copyMakeBorder(coarse, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    _sharpen(*picture.planes, picture.chroma_shift, table, padded, across, down, colour, doubt, line, evidence)
    return evidence


@lru_cache(maxsize=8)
def _points(pixels: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place, in 256ths, on a grid with a border of one; and the first pixel after each of its points."""
    places = np.rint(256 * ((np.arange(pixels) + 0.5) * cells / pixels + 0.5)).astype(np.uint32)
    return places, np.searchsorted(places, 256 * np.arange(cells + 2)).astype(np.uint32)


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
def _verdict(upper: np.ndarray, lower: np.ndarray, column: int, doubt: tuple[int, int]) -> int:
    """Of the tile between four points of the grid: 0 for background, 1 for doubt and 2 for skin."""
    west, east = np.uint64(column), np.uint64(column + 1)
    a, b, c, d = upper[west], upper[east], lower[west], lower[east]
    return (max(a, b, c, d) >= doubt[0]) + (min(a, b, c, d) >= doubt[1])


@kernel
def _sharpen(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    table: np.ndarray,
    grid: np.ndarray,
    across: tuple[np.ndarray, np.ndarray],
    down: tuple[np.ndarray, np.ndarray],
    colour: np.ndarray,
    doubt: tuple[int, int],
    line: np.ndarray,
    evidence: np.ndarray,
) -> None:
    (x_places, x_starts), (y_places, y_starts), tiles = across, down, grid.shape[1] - 1
    for row in range(len(grid) - 1):
        upper, lower, end = grid[row], grid[row + 1], 0
        while end < tiles:  # over runs of tiles with one verdict
            start, verdict = end, _verdict(upper, lower, end, doubt)
            end += 1
            while end < tiles and _verdict(upper, lower, end, doubt) == verdict:
                end += 1
            if not verdict:
                continue
            left, right = np.uint64(x_starts[start]), np.uint64(x_starts[end])
            for y in range(np.uint64(y_starts[row]), np.uint64(y_starts[row + 1])):
                if verdict == 2:
                    for x in range(left, right):
                        evidence[y, x] = 255
                    continue
                below, v = np.float32(y_places[y] & 255), y >> np.uint64(shift)
                for point in range(np.uint64(start), np.uint64(end + 1)):
                    line[point] = np.float32(256) * upper[point] + below * (lower[point] - upper[point])
                for x in range(left, right):
                    west, u = np.uint64(x_places[x] >> 8), x >> np.uint64(shift)
                    level = (line[west] << 8) + np.int32(x_places[x] & 255) * (line[west + np.uint64(1)] - line[west])
                    weighed = (level >> 16) + colour[table[_cell(first[y, x], second[v, u], third[v, u])]]
                    evidence[y, x] = min(max(weighed, 0), 255)
