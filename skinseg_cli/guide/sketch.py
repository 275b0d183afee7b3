"""A picture in a few hundred numbers, and how far two such sketches differ."""

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.records import Picture

_ROWS, _COLUMNS, _PROBES = 12, 16, 4
_FLAT = 6.0  # contrast below this many levels is noise, and is not stretched
_CHROMA_UNIT = 24.0


def sketch(picture: Picture) -> np.ndarray:
    """Local brightness and colour, with the exposure and the cast taken out so that a change of light is no cut."""
    cells = np.zeros((3, _ROWS * _COLUMNS))
    _sketch(*picture.planes, picture.chroma_shift, picture.width, picture.height, picture.encoding.to_rgb, cells)
    return cells


def distance(one: np.ndarray, other: np.ndarray) -> float:
    """Zero for the same picture, and over one for most unrelated ones."""
    return float(np.abs(one - other).sum()) / (_ROWS * _COLUMNS)


@kernel
def _sketch(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    width: int,
    height: int,
    matrix: np.ndarray,
    cells: np.ndarray,
) -> None:
    for row in range(_ROWS * _PROBES):
        y = (2 * row + 1) * height // (2 * _ROWS * _PROBES)
        for column in range(_COLUMNS):
            a = b = c = 0
            for probe in range(column * _PROBES, (column + 1) * _PROBES):
                x = (2 * probe + 1) * width // (2 * _COLUMNS * _PROBES)
                a, b, c = a + first[y, x], b + second[y >> shift, x >> shift], c + third[y >> shift, x >> shift]
            cell = row // _PROBES * _COLUMNS + column
            cells[0, cell] += a
            cells[1, cell] += b
            cells[2, cell] += c
    count = _ROWS * _COLUMNS
    for cell in range(count):
        u, v, w = cells[0, cell] / _PROBES**2, cells[1, cell] / _PROBES**2, cells[2, cell] / _PROBES**2
        red = matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2] * w
        green = matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2] * w
        blue = matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2] * w
        cells[0, cell], cells[1, cell], cells[2, cell] = green, (red - green) / 2, (blue - green) / 2
    for channel in range(3):
        total = squares = 0.0
        for cell in range(count):
            total += cells[channel, cell]
            squares += cells[channel, cell] ** 2
        mean = total / count
        unit = _CHROMA_UNIT if channel else np.sqrt(max(squares / count - mean**2, _FLAT**2))
        for cell in range(count):
            cells[channel, cell] = (cells[channel, cell] - mean) / unit
