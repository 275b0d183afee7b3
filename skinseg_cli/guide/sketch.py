"""A picture in a few hundred cells, and the ways in which two such sketches are compared."""

from functools import cached_property

import cv2
import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.records import Picture

_ROWS, _COLUMNS, _PROBES = 24, 32, 2
_BAR_ROWS, _BAR_COLUMNS = 6, 5  # the cells at each edge that black bars or a logo may take up
_BLANK = 2.5  # levels of contrast
_FLAT = 6.0  # contrast below this many levels is noise, and is not stretched
_CHROMA_UNIT = 24.0
_RANGE = 3.0  # times the centre's contrast: beyond it, a logo would outweigh a dim picture
_SHIFTS = np.zeros((_ROWS, _COLUMNS), np.uint8)
_SHIFTS[np.ix_(range(-5, 6), range(-7, 8))] = 1  # in cells: about a fifth of the picture each way


def _gaussian(cells: int, sigma: float) -> np.ndarray:
    """The matrix that blurs a column. On so few cells, a product is several times as fast as a filter."""
    weights = np.exp(-(np.subtract.outer(range(cells), range(cells)) ** 2) / (2 * sigma**2))
    weights[weights < 1e-4] = 0  # subnormal numbers are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_BLUR_DOWN, _BLUR_ACROSS = _gaussian(_ROWS, 2.2), _gaussian(_COLUMNS, 2.2).T
_LESS_COLUMN_MEANS, _LESS_ROW_MEANS = (np.eye(cells, dtype=np.float32) - 1 / cells for cells in (_ROWS, _COLUMNS))


class Sketch:
    def __init__(self, picture: Picture) -> None:
        self.brightness = np.empty((_ROWS, _COLUMNS), np.float32)  # from the centre's mean
        self.coarse = np.zeros((3, _ROWS * _COLUMNS // 4), np.float32)  # with the exposure and the cast taken out
        self.centre = np.empty(3 * (_ROWS - 2 * _BAR_ROWS) * (_COLUMNS - 2 * _BAR_COLUMNS), np.float32)
        self.totals = np.zeros(4)  # what motion hardly changes: the mean R, G and B, and the mean squared gradient
        cells = _probe(*picture.planes, picture.chroma_shift, picture.width, picture.height, picture.encoding.to_rgb)
        _coarsen(cells, self.coarse)
        self.is_blank = _describe(cells, self.centre, self.brightness, self.totals) < _BLANK

    @cached_property
    def spectrum(self) -> np.ndarray:
        """Of the detail, brought to an even contrast so that a lamp or a fire counts for no more than its area."""
        detail = self.brightness - _BLUR_DOWN @ self.brightness @ _BLUR_ACROSS
        detail = _LESS_COLUMN_MEANS @ detail @ _LESS_ROW_MEANS  # so that black bars leave no edges
        energy = _BLUR_DOWN @ (detail * detail) @ _BLUR_ACROSS
        detail /= np.sqrt(energy + (0.03 * cv2.mean(energy)[0] + 0.1))
        return cv2.dft(detail / (cv2.norm(detail) or 1))


def distance(one: Sketch, other: Sketch) -> float:
    """How far the coarse cells differ: zero for the same picture, and over one for most unrelated ones."""
    return cv2.norm(one.coarse, other.coarse, cv2.NORM_L1) / one.coarse.shape[1]


def correlation(one: Sketch, other: Sketch) -> float:
    """Of the centres' colours, as they lie. It costs little, but motion soon lowers it."""
    return float(one.centre @ other.centre)


def likeness(one: Sketch, other: Sketch) -> float:
    """The correlation of the detail at its best shift: 1 for the same picture, and about 0.2 for unrelated ones."""
    product = cv2.mulSpectrums(one.spectrum, other.spectrum, 0, conjB=True)
    return cv2.minMaxLoc(cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT), _SHIFTS)[1]


@kernel
def _probe(
    first: np.ndarray, second: np.ndarray, third: np.ndarray, shift: int, width: int, height: int, matrix: np.ndarray
) -> np.ndarray:
    """Each cell's R, G and B."""
    cells = np.empty((3, _ROWS, _COLUMNS), np.float32)
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            a = b = c = 0
            for down in range(row * _PROBES, (row + 1) * _PROBES):
                y = (2 * down + 1) * height // (2 * _ROWS * _PROBES)
                for across in range(column * _PROBES, (column + 1) * _PROBES):
                    x = (2 * across + 1) * width // (2 * _COLUMNS * _PROBES)
                    a, b, c = a + first[y, x], b + second[y >> shift, x >> shift], c + third[y >> shift, x >> shift]
            for channel in range(3):  # without the matrix's offset, as only differences matter
                total = matrix[channel, 0] * a + matrix[channel, 1] * b + matrix[channel, 2] * c
                cells[channel, row, column] = total / _PROBES**2
    return cells


@kernel
def _coarsen(cells: np.ndarray, coarse: np.ndarray) -> None:
    for row in range(_ROWS):
        for column in range(_COLUMNS):
            cell, green = row // 2 * (_COLUMNS // 2) + column // 2, cells[1, row, column]
            coarse[0, cell] += green / 4
            coarse[1, cell] += (cells[0, row, column] - green) / 8
            coarse[2, cell] += (cells[2, row, column] - green) / 8
    for channel in range(3):
        values = coarse[channel]
        mean, unit = values.mean(), _CHROMA_UNIT if channel else max(values.std(), _FLAT)
        for cell in range(len(values)):
            values[cell] = (values[cell] - mean) / unit


@kernel
def _describe(cells: np.ndarray, centre: np.ndarray, brightness: np.ndarray, totals: np.ndarray) -> float:
    """Fill the last three. `centre` is the middle, less its mean colour, as a unit vector. Returns its contrast."""
    count, squares, level = 0, 0.0, 0.0
    for channel in range(3):
        totals[channel] = cells[channel].mean()
        inside = cells[channel, _BAR_ROWS:-_BAR_ROWS, _BAR_COLUMNS:-_BAR_COLUMNS]
        mean = inside.mean()
        level += mean / 3
        for value in inside.flat:
            centre[count] = value - mean
            squares += centre[count] ** 2
            count += 1
    scale, contrast = 1 / np.sqrt(squares + 1e-6), np.sqrt(squares / count)
    for cell in range(count):
        centre[cell] *= scale

    for row in range(_ROWS):
        for column in range(_COLUMNS):
            grey = (cells[0, row, column] + cells[1, row, column] + cells[2, row, column]) / 3
            brightness[row, column] = min(max(grey - level, -_RANGE * contrast), _RANGE * contrast)
    totals[3] = _gradient_energy(cells[1, _BAR_ROWS - 1 : 2 - _BAR_ROWS, 2:-1])
    return contrast


@kernel
def _gradient_energy(plane: np.ndarray) -> float:
    rows, columns, total = plane.shape[0] - 1, plane.shape[1] - 1, 0.0
    for row in range(rows):
        for column in range(columns):
            here = plane[row, column]
            total += (plane[row + 1, column] - here) ** 2 + (plane[row, column + 1] - here) ** 2
    return total / (rows * columns) + 1
