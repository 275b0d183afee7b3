"""Reading a picture's pixels: as RGB, halved, as a sample, and summed under a mask."""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.records import SKIN, Picture

MAX_PROBES = 60_000  # a sample looks at no more pixels than this, however scarce the ones it wants
_SUM_SCALE = 1024  # colours are summed as integers, which is exact and lets the loop vectorise


class SkinSummary(NamedTuple):
    pixels: int
    mean_rgb: tuple[float, float, float]
    box: tuple[int, int, int, int]  # x, y, width, height


def to_rgbx(picture: Picture) -> np.ndarray:
    """The picture as (height, width, 4) uint8: R, G, B and a zero, which makes each pixel one word."""
    words = np.empty((picture.height, picture.width), np.uint32)
    _to_words(*picture.planes, picture.chroma_shift, picture.encoding.to_rgb, _spare_rows(picture), words)
    return words[..., None].view(np.uint8)


def to_rgb(picture: Picture) -> np.ndarray:
    """The picture as (height, width, 3) uint8."""
    return np.ascontiguousarray(to_rgbx(picture)[..., :3])


def halved(plane: np.ndarray, width: int) -> np.ndarray:
    """The mean of each 2×2 pixels, in the first `width` columns of a C-contiguous plane."""
    half = np.empty((len(plane) // 2, width // 2), np.uint8)
    _halve(plane, half)
    return half


def summarise(picture: Picture, mask: np.ndarray) -> SkinSummary | None:
    """The count, mean colour and bounding box of every masked pixel, or None if there is none."""
    if mask.shape != (picture.height, picture.width):
        raise ValueError(f"a mask of {mask.shape} for a picture of {(picture.height, picture.width)}")
    sums = np.zeros(4, np.int64)
    box = _sum_under(*picture.planes, picture.chroma_shift, picture.encoding.to_rgb, mask, _spare_rows(picture), sums)
    red, green, blue, pixels = sums.tolist()
    if not pixels:
        return None
    scale = pixels * _SUM_SCALE
    return SkinSummary(pixels, (red / scale, green / scale, blue / scale), box)


def sum_runs(picture: Picture, runs: np.ndarray, labels: int) -> np.ndarray:
    """The sums of R, G and B for each label from 0. A run is its row, its first column, its end, and its label."""
    sums = np.zeros((labels, 4), np.int64)
    _sum_runs(*picture.planes, picture.chroma_shift, picture.encoding.to_rgb, runs, _spare_rows(picture), sums)
    return sums[:, :3] / _SUM_SCALE


def sample(picture: Picture, labels: np.ndarray, wanted: int, limit: int) -> np.ndarray:
    """The plane values, (count, 3) uint8, of about `limit` pixels, evenly spread where `labels` is `wanted`.

    The uint8 labels cover the picture, at any resolution.
    """
    area = picture.width * picture.height
    stretch = area / labels.size
    step = math.sqrt(max(stretch * _count(labels, wanted) / limit, area / MAX_PROBES, 1))
    found = np.empty((math.ceil(picture.width / step + 1) * math.ceil(picture.height / step + 1), 3), np.uint8)
    count = _sample(*picture.planes, picture.chroma_shift, picture.width, picture.height, labels, wanted, step, found)
    return found[:count]


def sample_rgb(picture: Picture, mask: np.ndarray, limit: int) -> np.ndarray:
    """About `limit` masked pixels, as (count, 3) uint8 RGB."""
    matrix = picture.encoding.to_rgb
    rgb = sample(picture, mask, SKIN, limit) @ matrix[:, :3].T + (matrix[:, 3] + 0.5)
    return rgb.clip(0, 255).astype(np.uint8)


def _spare_rows(picture: Picture) -> np.ndarray:
    return np.zeros((3, picture.width + 1), np.uint8)


@kernel
def _halve(plane: np.ndarray, half: np.ndarray) -> None:
    for y in range(len(half)):
        upper, lower, row = plane[2 * y], plane[2 * y + 1], half[y]
        for x in range(len(row)):
            row[x] = np.uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2


@kernel
def _count(labels: np.ndarray, wanted: int) -> int:
    """An estimate, from at most some 64 rows."""
    skip, count = 1 + labels.shape[0] // 64, 0
    for y in range(skip // 2, labels.shape[0], skip):
        row = labels[y]
        for x in range(len(row)):
            count += row[x] == np.uint8(wanted)
    return count * skip


@kernel
def _sample(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    width: int,
    height: int,
    labels: np.ndarray,
    wanted: int,
    step: float,
    found: np.ndarray,
) -> int:
    count, stride, label_scale = 0, int(step * 65536), (labels.shape[1] << 24) // width
    for row in range(int(height / step + 0.5)):
        y = min(int((row + 0.5) * step), height - 1)
        marks = labels[y * labels.shape[0] // height]
        # Rows start out of step with each other, or a striped picture would be sampled on one stripe.
        for position in range(row * 40503 % 65536 * stride >> 16, width << 16, stride):
            x = position >> 16
            if marks[np.uint64(x * label_scale >> 24)] == wanted:
                found[count, 0] = first[y, x]
                found[count, 1] = second[y >> shift, x >> shift]
                found[count, 2] = third[y >> shift, x >> shift]
                count += 1
    return count


@kernel
def _widen(chroma: np.ndarray, shift: int, width: int, wide: np.ndarray) -> None:
    """Give each of `width` pixels its value from a row of chroma."""
    if shift:
        for x in range((width + 1) >> 1):
            wide[2 * x] = wide[2 * x + 1] = chroma[x]
    else:
        for x in range(width):
            wide[x] = chroma[x]


@kernel
def _weights(row: np.ndarray) -> tuple[float, float, float, float]:
    """As a tuple, which stays in registers."""
    return row[0], row[1], row[2], row[3]


@kernel
def _channel(weights: tuple[float, float, float, float], first: int, second: int, third: int) -> np.float32:
    value = weights[0] * np.float32(first) + weights[1] * np.float32(second) + weights[2] * np.float32(third)
    return min(max(np.float32(value + weights[3]), np.float32(0)), np.float32(255))


@kernel
def _to_words(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    matrix: np.ndarray,
    spare: np.ndarray,
    words: np.ndarray,
) -> None:
    height, width = words.shape
    half = np.float32(0.5)
    to_red, to_green, to_blue = _weights(matrix[0]), _weights(matrix[1]), _weights(matrix[2])
    for y in range(height):
        a, b, c, row = first[y], spare[0], spare[1], words[y]
        _widen(second[y >> shift], shift, width, b)
        _widen(third[y >> shift], shift, width, c)
        for x in range(width):
            red = np.int32(_channel(to_red, a[x], b[x], c[x]) + half)
            green = np.int32(_channel(to_green, a[x], b[x], c[x]) + half)
            row[x] = red | green << 8 | np.int32(_channel(to_blue, a[x], b[x], c[x]) + half) << 16


@kernel
def _sum_under(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    matrix: np.ndarray,
    mask: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int, int, int]:
    height, width = mask.shape
    columns = spare[2]
    top, bottom, left, right = height, 0, 0, width
    for y in range(height):
        marks, seen = mask[y], np.uint8(0)
        for x in range(width):
            columns[x] |= marks[x]
            seen = np.uint8(seen | marks[x])
        if seen:
            top, bottom = min(top, y), y + 1
    while left < right and not columns[left]:
        left += 1
    while left < right and not columns[right - 1]:
        right -= 1

    start = left & ~1
    for y in range(top, bottom):
        _sum_row(
            first[y], second[y >> shift], third[y >> shift], shift, matrix, start, mask[y, start:right], spare, sums
        )
    return left, top, right - left, bottom - top


@kernel
def _sum_runs(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    matrix: np.ndarray,
    runs: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> None:
    marks = spare[2]
    marks[:] = 1
    for index in range(len(runs)):
        y, start, total = runs[index, 0], runs[index, 1] & ~1, sums[runs[index, 3]]
        marks[0] = start == runs[index, 1]
        own = marks[: runs[index, 2] - start]
        _sum_row(first[y], second[y >> shift], third[y >> shift], shift, matrix, start, own, spare, total)


@kernel
def _sum_row(
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    shift: int,
    matrix: np.ndarray,
    start: int,
    marks: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the R, G, B and count of the marked pixels in one row of each plane. The marks `start` at an even column."""
    to_red, to_green, to_blue = _weights(matrix[0]), _weights(matrix[1]), _weights(matrix[2])
    half, a, b, c = np.float32(0.5), first[start:], spare[0], spare[1]
    _widen(second[start >> shift :], shift, len(marks), b)
    _widen(third[start >> shift :], shift, len(marks), c)
    red = green = blue = pixels = np.uint32(0)  # a row of 16384 white pixels just fits
    for x in range(len(marks)):
        scale = np.float32(_SUM_SCALE) if marks[x] else np.float32(0)
        red = np.uint32(red + np.uint32(np.int32(_channel(to_red, a[x], b[x], c[x]) * scale + half)))
        green = np.uint32(green + np.uint32(np.int32(_channel(to_green, a[x], b[x], c[x]) * scale + half)))
        blue = np.uint32(blue + np.uint32(np.int32(_channel(to_blue, a[x], b[x], c[x]) * scale + half)))
        pixels = np.uint32(pixels + np.uint32(marks[x] != 0))
    sums[0] += red
    sums[1] += green
    sums[2] += blue
    sums[3] += pixels
