"""HDR and wide-gamut video, brought to the standard range and the BT.709 primaries in which skin is modelled.

The formulas of ITU-R BT.2100 fill a table once, and each frame is interpolated in it.
"""

from functools import cache

import numpy as np

from skinseg_cli.kernels.jit import kernel
from skinseg_cli.records import Encoding
from skinseg_cli.video import codes

_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))  # a cinema's greener white is seen as white, so it needs no entry
_PRIMARIES = {
    codes.PRIMARIES_709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    codes.PRIMARIES_2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    codes.DCI_P3: _P3,
    codes.DISPLAY_P3: _P3,
}
_D65 = np.array([0.3127, 0.329, 0.3583]) / 0.329
_BT2020_LUMA = np.array([0.2627, 0.678, 0.0593], np.float32)

_WHITE_NITS = 150  # files put white anywhere from a standard display's 100 to the 203 of ITU-R BT.2408
_KNEE = 0.8  # of white: light below this is left as it is
_STEP = 16  # 10-bit codes between the table's entries


def to_standard(
    planes: tuple[np.ndarray, ...], transfer: int, primaries: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From limited-range 10-bit 4:2:0 with BT.2020's matrix to limited-range 8-bit BT.709."""
    luma, blue, red = planes
    rows, columns = len(blue), min(blue.shape[1], (luma.shape[1] + 1) // 2)
    standard = np.empty((2 * rows, 2 * columns), np.uint8), *np.empty((2, rows, columns), np.uint8)
    _interpolate(_table(transfer, primaries), luma, blue, red, *standard)
    return standard[0][: len(luma)], standard[1], standard[2]


@cache
def _table(transfer: int, primaries: int) -> np.ndarray:
    """(3, 65, 65, 65) float32: the new Y, Cb and Cr, indexed by the old Cb, Cr and Y."""
    values = np.arange(0, 1024 + _STEP, _STEP, dtype=np.float32)
    cb, cr, y = np.meshgrid((values - 512) / 896, (values - 512) / 896, (values - 64) / 876, indexing="ij")
    red, blue = y + 2 * (1 - _BT2020_LUMA[0]) * cr, y + 2 * (1 - _BT2020_LUMA[2]) * cb
    green = (y - _BT2020_LUMA[0] * red - _BT2020_LUMA[2] * blue) / _BT2020_LUMA[1]
    signal = np.stack([red, green, blue]).reshape(3, -1).clip(0, 1)

    gamma = 2.2 if transfer == codes.SRGB else 2.4
    light = (
        _pq_light(signal) if transfer == codes.PQ else _hlg_light(signal) if transfer == codes.HLG else signal**gamma
    )
    gamut = np.linalg.inv(_to_xyz(codes.PRIMARIES_709)) @ _to_xyz(
        primaries if primaries in _PRIMARIES else codes.PRIMARIES_2020
    )
    light = _product(gamut, light).clip(0)
    if transfer in codes.HDR_TRANSFERS:
        light = _roll_off(light)
    rgb = 255 * light.clip(0, 1) ** (1 / gamma)
    to_rgb = Encoding.BT709.to_rgb
    return _product(np.linalg.inv(to_rgb[:, :3]), rgb - to_rgb[:, 3:]).reshape(3, *y.shape)


def _product(matrix: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return np.einsum("ij,jn->in", matrix.astype(np.float32), colours)  # `@` would wake BLAS's threads


def _to_xyz(primaries: int) -> np.ndarray:
    columns = np.array([(x, y, 1 - x - y) for x, y in _PRIMARIES[primaries]]).T
    return columns * np.linalg.solve(columns, _D65)


def _pq_light(signal: np.ndarray) -> np.ndarray:
    """BT.2100, table 4, as a share of white."""
    root = signal ** (1 / 78.84375)
    return 10000 / _WHITE_NITS * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    """BT.2100, table 5, on its reference display of 1000 nits, as a share of white.

    The system gamma acts on each channel, as in standard video and FFmpeg's zscale, and not on luminance alone,
    which would leave skin paler than a standard camera shows it.
    """
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 / _WHITE_NITS * scene**1.2


def _roll_off(light: np.ndarray) -> np.ndarray:
    """Squeeze highlights below white. All three channels scale alike, so that lit skin keeps its hue."""
    peak = light.max(axis=0).clip(_KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    return light * (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak


@kernel
def _interpolate(
    table: np.ndarray,
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    new_luma: np.ndarray,
    new_blue: np.ndarray,
    new_red: np.ndarray,
) -> None:
    step, one = np.uint32(_STEP), np.float32(1)
    for row in range(new_blue.shape[0]):
        for column in range(new_blue.shape[1]):
            cb, cr = np.uint32(min(blue[row, column], 1023)), np.uint32(min(red[row, column], 1023))
            i, j = cb // step, cr // step
            along_i, along_j = np.float32(cb % step) / np.float32(_STEP), np.float32(cr % step) / np.float32(_STEP)
            total = 0
            for sample in range(6):  # the block's four luma samples, then its two chroma samples at their mean
                y, x = 2 * row + (sample >> 1 & 1), 2 * column + (sample & 1)
                code = (
                    min(luma[min(y, luma.shape[0] - 1), min(x, luma.shape[1] - 1)], 1023) if sample < 4 else total >> 2
                )
                total += code if sample < 4 else 0
                plane, k = max(sample - 3, 0), np.uint32(code) // step
                along_k = np.float32(np.uint32(code) % step) / np.float32(_STEP)
                value = np.float32(0.5)
                for di in range(2):
                    for dj in range(2):
                        low, high = table[plane, i + di, j + dj, k], table[plane, i + di, j + dj, k + 1]
                        weight = (along_i if di else one - along_i) * (along_j if dj else one - along_j)
                        value += weight * (low + along_k * (high - low))
                if sample < 4:
                    new_luma[y, x] = value
                else:
                    (new_blue if sample == 4 else new_red)[row, column] = value
