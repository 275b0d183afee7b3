"""A mask as runs of pixels along its rows, which makes all later work as small as the skin.

Runs are (count, 4) int32: the row, the first column, the column after the last, and a label.
"""

import math
from collections.abc import Callable

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.records import SKIN

Shape = tuple[int, ...]  # height and width


def mask_runs(mask: np.ndarray) -> np.ndarray:
    """The runs of a mask of 0 and 255, all with the label 1."""
    pixels = mask.ravel()
    words = pixels[: pixels.size // 8 * 8].view(np.uint64)
    return _collected(_find, 8 * len(mask), pixels, words, *mask.shape)


def coverage(runs: np.ndarray, shape: Shape, grid: Shape) -> np.ndarray:
    """How much of each cell the runs fill, from 0 to about 1, for a grid that covers a picture of that shape."""
    cover = np.zeros(grid, np.float32)
    _cover(runs, shape[0], shape[1], cover)
    return cover


def split_runs(runs: np.ndarray, shape: Shape, cells: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Give each pixel the strongest label of the four cells around it, or 0 if none has any.

    Strengths are interpolated, so that a border between labels moves by fractions of a cell.
    """
    return _collected(_split, 2 * len(runs), runs, *shape, cells, strength)


def painted(runs: np.ndarray, shape: Shape, top: int = 0, left: int = 0) -> np.ndarray:
    """The mask of the runs, in a rectangle that holds them all."""
    mask = np.zeros(shape, np.uint8)
    _paint(runs, top, left, mask)
    return mask


def outlines(runs: np.ndarray, labels: int) -> np.ndarray:
    """For each label from 0: its area, its sums of x and of y, and its left, top, right and bottom."""
    found = np.zeros((labels, 7), np.int64)
    _outline(runs, found)
    return found


def _collected(fill: Callable[..., int], guess: int, *arguments: object) -> np.ndarray:
    """`fill` counts on past the end of its array, so a second try always fits."""
    while (count := fill(*arguments, runs := np.empty((guess, 4), np.int32))) > guess:
        guess = count
    return runs[:count]


@kernel
def _put(runs: np.ndarray, index: int, y: int, start: int, stop: int, label: int) -> int:
    if index < len(runs):
        runs[index, 0], runs[index, 1], runs[index, 2], runs[index, 3] = y, start, stop, label
    return index + 1


@kernel
def _find(pixels: np.ndarray, words: np.ndarray, height: int, width: int, runs: np.ndarray) -> int:
    count = 0
    for y in range(height):
        at, end = y * width, (y + 1) * width
        while at < end:
            start, value = at, pixels[at]
            eight_alike = np.uint64(value) * np.uint64(0x0101010101010101)
            while at < end and pixels[np.uint64(at)] == value:
                at += 1
                while not at & 7 and at + 8 <= end and words[np.uint64(at >> 3)] == eight_alike:
                    at += 8
            if value:
                count = _put(runs, count, y, start - y * width, at - y * width, 1)
    return count


@kernel
def _cover(runs: np.ndarray, height: int, width: int, cover: np.ndarray) -> None:
    rows, columns = cover.shape
    across, down = columns / width, rows / height
    for index in range(len(runs)):
        row = cover[int((runs[index, 0] + 0.5) * down)]
        start, stop = runs[index, 1] * across, runs[index, 2] * across
        for column in range(int(start), min(math.ceil(stop - 1e-6), columns)):
            row[column] += (min(stop, column + 1) - max(start, column)) * down


@kernel
def _strongest(labels: tuple[int, int, int, int], weights: tuple[float, float, float, float]) -> int:
    best, most = labels[0], -1.0
    for label in labels:
        total = 0.0
        for corner in range(4):
            total += weights[corner] * (labels[corner] == label)
        if label and total > most:
            best, most = label, total
    return best


@kernel
def _split(
    runs: np.ndarray, height: int, width: int, cells: np.ndarray, strength: np.ndarray, split: np.ndarray
) -> int:
    rows, columns = cells.shape
    count, across, cell_width = 0, columns / width, width / columns
    for index in range(len(runs)):
        y, x, stop = int(runs[index, 0]), int(runs[index, 1]), int(runs[index, 2])
        v = max((y + 0.5) * rows / height - 0.5, 0.0)
        up, down, below = np.uint32(v), np.uint32(min(v + 1, rows - 1)), v % 1
        start, last = x, 0
        while x < stop:
            u = max((x + 0.5) * across - 0.5, 0.0)
            west, east = np.uint32(u), np.uint32(min(u + 1, columns - 1))
            a, b, c, d = cells[up, west], cells[up, east], cells[down, west], cells[down, east]
            label, after = max(a, b, c, d), x + 1
            if (a and a != label) or (b and b != label) or (c and c != label) or (d and d != label):
                right = u - west
                weights = (
                    strength[up, west] * (1 - below) * (1 - right),
                    strength[up, east] * (1 - below) * right,
                    strength[down, west] * below * (1 - right),
                    strength[down, east] * below * right,
                )
                label = _strongest((a, b, c, d), weights)
            else:  # the same holds as far as the cells agree
                while east + 1 < min(columns, stop * across + 1):
                    a, c = cells[up, east + 1], cells[down, east + 1]
                    if a != label or c != label:
                        break
                    east = np.uint32(east + 1)
                after = max(after, math.ceil((max(east, west + 1) + 0.5) * cell_width - 0.5))
            if label != last and x > start:
                count, start = _put(split, count, y, start, x, last), x
            x, last = after, label
        count = _put(split, count, y, start, stop, last)
    return count


@kernel
def _paint(runs: np.ndarray, top: int, left: int, mask: np.ndarray) -> None:
    for index in range(len(runs)):
        mask[runs[index, 0] - top, runs[index, 1] - left : runs[index, 2] - left] = SKIN


@kernel
def _outline(runs: np.ndarray, found: np.ndarray) -> None:
    for index in range(len(runs)):
        y, start, stop, of = runs[index, 0], runs[index, 1], runs[index, 2], found[runs[index, 3]]
        if not of[0]:
            of[3], of[4] = start, y
        of[0] += stop - start
        of[1] += (stop - start) * (start + stop - 1) // 2
        of[2] += (stop - start) * y
        of[3], of[5], of[6] = min(of[3], start), max(of[5], stop), y + 1
