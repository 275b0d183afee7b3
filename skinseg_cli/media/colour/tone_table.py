"""Tone mapping for YUV video: the formulas fill a table once, and each frame is interpolated in it."""

from functools import cache

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.colour.tone import product, tone_map
from skinseg_cli.media.colour.transfers import display_gamma, to_light
from skinseg_cli.records import Encoding

_BT2020_LUMA = np.array([0.2627, 0.678, 0.0593], np.float32)
_SIDE = 65  # of the table, whose entries lie 16 ten-bit codes apart
_LUMA_BIAS = 256  # keeps a difference of lumas positive


def yuv_to_standard(planes: tuple[np.ndarray, ...], colours: Colours) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From limited-range 10-bit 4:2:0 with BT.2020's matrix to limited-range 8-bit BT.709.

    A pixel's luma follows the curve for greys. What its colour adds to that is found once for each 2x2 block.
    """
    luma, blue, red = planes
    rows, columns = len(blue), min(blue.shape[1], (luma.shape[1] + 1) // 2)
    if luma.shape[1] % 2:
        luma = np.pad(luma, ((0, 0), (0, 1)), "edge")
    new_luma = np.empty((2 * rows, 2 * columns), np.uint8)
    new_blue, new_red = np.empty((2, rows, columns), np.uint8)
    grey, table = _tables(colours)
    _map_blocks(grey, table, luma, blue, red, new_luma, new_blue, new_red, np.empty((7, 2 * columns), np.uint32))
    return new_luma[: len(luma)], new_blue, new_red


@cache
def _tables(colours: Colours) -> tuple[np.ndarray, np.ndarray]:
    """The new luma of each grey code, in 256ths; and the colour table, flat, indexed by the old Cb, Cr and Y.

    An entry packs three numbers in 16ths, so that one product weighs them all: from the low end, in steps of
    16 bits, the new Cb, the new Cr, and the new Y less the grey's.
    """
    every = np.arange(1025, dtype=np.float32)
    neutral = np.full_like(every, 512)
    grey = _convert(every, neutral, neutral, colours)[0]
    cb, cr, y = 16 * np.indices((_SIDE,) * 3, np.uint16).reshape(3, -1)
    new = _convert(every[y], every[cb], every[cr], colours)
    new[0] += _LUMA_BIAS - grey[y]
    excess, blue, red = np.rint(16 * (new + 0.5)).astype(np.int64)  # the half makes the kernel's shifts round
    return np.rint(256 * grey).astype(np.uint32), blue | red << 16 | excess << 32


def _convert(y: np.ndarray, cb: np.ndarray, cr: np.ndarray, colours: Colours) -> np.ndarray:
    """From n 10-bit codes of each kind to (3, n) 8-bit levels, unrounded."""
    y, cb, cr = (y - 64) / 876, (cb - 512) / 896, (cr - 512) / 896
    red, blue = y + 2 * (1 - _BT2020_LUMA[0]) * cr, y + 2 * (1 - _BT2020_LUMA[2]) * cb
    green = (y - _BT2020_LUMA[0] * red - _BT2020_LUMA[2] * blue) / _BT2020_LUMA[1]
    light = tone_map(to_light(np.stack([red, green, blue]), colours.transfer), colours)
    rgb = 255 * light ** (1 / display_gamma(colours.transfer))
    to_rgb = Encoding.BT709.to_rgb
    return product(np.linalg.inv(to_rgb[:, :3]), rgb - to_rgb[:, 3:])


@kernel
def _map_blocks(
    grey: np.ndarray,
    table: np.ndarray,
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    new_luma: np.ndarray,
    new_blue: np.ndarray,
    new_red: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Tetrahedral interpolation: from a cell's first corner to its last, along the axis of largest remainder first.

    Look-ups have loops of their own, so that the arithmetic vectorises.
    """
    firsts, mosts, middles, leasts = scratch[0], scratch[1], scratch[2], scratch[3]
    chromas, excesses, greys, count = scratch[4], scratch[5], scratch[6], new_blue.shape[1]
    for row in range(len(new_blue)):
        upper, lower, blues, reds = luma[2 * row], luma[min(2 * row + 1, len(luma) - 1)], blue[row], red[row]
        for x in range(count):
            y = np.uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2 & 1023
            cb, cr = blues[x] & 1023, reds[x] & 1023
            firsts[x] = ((cb >> 4) * _SIDE + (cr >> 4)) * _SIDE + (y >> 4)
            # Each axis is its remainder above its stride, so that sorting carries the stride along.
            a, b = np.uint32((cb & 15) << 16 | _SIDE * _SIDE), np.uint32((cr & 15) << 16 | _SIDE)
            c = np.uint32((y & 15) << 16 | 1)
            mosts[x], middles[x], leasts[x] = max(a, b, c), max(min(a, b), min(max(a, b), c)), min(a, b, c)
        for x in range(count):
            first = firsts[x]
            second = first + np.uint16(mosts[x])
            third = second + np.uint16(middles[x])
            high, middle, low = mosts[x] >> 16, middles[x] >> 16, leasts[x] >> 16
            mixed = (
                table[first] * (16 - high)
                + table[second] * (high - middle)
                + table[third] * (middle - low)
                + table[first + np.uint32(_SIDE * _SIDE + _SIDE + 1)] * low
            )
            chromas[x], excesses[x] = mixed, mixed >> 32
        new_blues, new_reds = new_blue[row], new_red[row]
        for x in range(count):
            new_blues[x], new_reds[x] = chromas[x] >> 8, chromas[x] >> 24
        for old, new in ((upper, new_luma[2 * row]), (lower, new_luma[2 * row + 1])):
            for x in range(2 * count):
                greys[x] = grey[np.uint16(old[x] & 1023)]
            for x in range(count):
                # Signed, because some Numbas take the larger of an unsigned and a signed integer in floating point.
                left, right = np.int32(greys[2 * x] + excesses[x]), np.int32(greys[2 * x + 1] + excesses[x])
                new[2 * x] = min(max((left >> 8) - _LUMA_BIAS, 0), 255)
                new[2 * x + 1] = min(max((right >> 8) - _LUMA_BIAS, 0), 255)
