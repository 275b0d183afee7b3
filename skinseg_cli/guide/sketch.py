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
_SHIFTS = np.ix_(range(-5, 6), range(-7, 8))  # in cells: about a fifth of the picture each way


class Sketch:
    def __init__(self, picture: Picture) -> None:
        self.cells = np.empty((3, _ROWS, _COLUMNS), np.float32)  # R, G and B
        self.coarse = np.zeros((3, _ROWS * _COLUMNS // 4))  # with the exposure and the cast taken out
        self.centre = np.empty(3 * (_ROWS - 2 * _BAR_ROWS) * (_COLUMNS - 2 * _BAR_COLUMNS), np.float32)
        size = picture.width, picture.height
        _probe(*picture.planes, picture.chroma_shift, *size, picture.encoding.to_rgb, self.cells)
        _coarsen(self.cells, self.coarse)
        self.is_blank = _centre(self.cells, self.centre) < _BLANK

    @cached_property
    def spectrum(self) -> np.ndarray:
        """Of the detail, brought to an even contrast so that a lamp or a fire counts for no more than its area."""
        brightness = self.cells.mean(axis=0)
        detail = brightness - cv2.GaussianBlur(brightness, (9, 9), 1.6)
        detail -= detail.mean(axis=0)  # without each column's and row's mean, black bars leave no edges
        detail -= detail.mean(axis=1, keepdims=True)
        energy = cv2.GaussianBlur(detail**2, (11, 11), 2)
        detail /= np.sqrt(energy + 0.03 * energy.mean() + 0.1)
        return cv2.dft(cv2.normalize(detail, detail))


def distance(one: Sketch, other: Sketch) -> float:
    """How far the coarse cells differ: zero for the same picture, and over one for most unrelated ones."""
    return cv2.norm(one.coarse, other.coarse, cv2.NORM_L1) / one.coarse.shape[1]


def correlation(one: Sketch, other: Sketch) -> float:
    """Of the centres' colours, as they lie. It costs little, but motion soon lowers it."""
    return float(one.centre @ other.centre)


def likeness(one: Sketch, other: Sketch) -> float:
    """The correlation of the detail at its best shift: 1 for the same picture, and about 0.15 for unrelated ones."""
    product = cv2.mulSpectrums(one.spectrum, other.spectrum, 0, conjB=True)
    return float(cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[_SHIFTS].max())


@kernel
def _probe(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    width: int,
    height: int,
    matrix: np.ndarray,
    cells: np.ndarray,
) -> None:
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
def _centre(cells: np.ndarray, centre: np.ndarray) -> float:
    """Fill `centre` with the middle of the picture, less its mean colour, as a unit vector. Returns its contrast."""
    count, squares = 0, 0.0
    for channel in range(3):
        inside = cells[channel, _BAR_ROWS:-_BAR_ROWS, _BAR_COLUMNS:-_BAR_COLUMNS]
        mean = inside.mean()
        for value in inside.flat:
            centre[count] = value - mean
            squares += centre[count] ** 2
            count += 1
    scale = 1 / np.sqrt(squares + 1e-6)
    for cell in range(count):
        centre[cell] *= scale
    return np.sqrt(squares / count)
