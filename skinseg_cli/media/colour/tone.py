"""HDR, linear, log and wide-gamut colour, brought to the standard range and primaries in which skin is modelled."""

from functools import cache

import numpy as np

from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.tags import BT709, D65, Colours, Primaries
from skinseg_cli.media.colour.transfers import HLG_SYSTEM_GAMMA, display_gamma, to_light

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_KNEE = 0.8  # of white: HDR light below this is left as it is
_LEVELS = 1 << 16
_STRIP_PIXELS = 1 << 15  # so many at a time stay in the cache
_BRIGHTEST = 65504  # of a half float


def tone_map(light: np.ndarray, colours: Colours) -> np.ndarray:
    """From (3, n) light as `to_light` gives it to a BT.709 display's, from 0 to 1.

    All three channels of a highlight scale alike, so that lit skin keeps its hue.
    """
    if colours.transfer == codes.HLG:  # BT.2100 applies the system gamma to luminance
        light = light * product(_to_xyz(colours.primaries)[1:2], light) ** (HLG_SYSTEM_GAMMA - 1)
    if colours.primaries != BT709:
        light = product(_to_bt709(colours.primaries), light)
    light = light.clip(0)
    if colours.transfer in codes.HDR_TRANSFERS:
        peak = light.max(axis=0).clip(_KNEE)
        excess = (peak - _KNEE) / (1 - _KNEE)
        light *= (_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak
    elif colours.transfer in {codes.LINEAR, codes.CINEON}:
        light /= light.max(axis=0).clip(1)
    return light.clip(0, 1)


def rgb_to_standard(planes: list[np.ndarray], colours: Colours) -> np.ndarray:
    """From red, green and blue planes of uint8, uint16 or floats to (3, height, width) uint8."""
    height, width = planes[0].shape
    result, rows = np.empty((3, height, width), np.uint8), max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, rows):
        signal = np.stack([plane[top : top + rows] for plane in planes]).reshape(3, -1)
        if signal.dtype.kind == "f":
            light = to_light(np.nan_to_num(signal.astype(np.float32)).clip(-_BRIGHTEST, _BRIGHTEST), colours.transfer)
        else:
            light = _light_table(colours, 8 * signal.itemsize).take(signal)
        steps = (tone_map(light, colours) * (_LEVELS - 1) + 0.5).astype(np.uint16)
        result[:, top : top + rows] = _level_table(colours.transfer).take(steps).reshape(3, -1, width)
    return result


def product(matrix: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return np.einsum("ij,jn->in", matrix.astype(np.float32), colours)  # `@` would wake BLAS's threads


@cache
def _light_table(colours: Colours, bits: int) -> np.ndarray:
    code = np.arange(1 << bits, dtype=np.float32)
    signal = (code / (1 << bits - 8) - 16) / 219 if colours.limited_rgb else code / code[-1]
    return to_light(signal, colours.transfer)


@cache
def _level_table(transfer: int) -> np.ndarray:
    return np.rint(255 * np.linspace(0, 1, _LEVELS) ** (1 / display_gamma(transfer))).astype(np.uint8)


@cache
def _to_bt709(primaries: Primaries) -> np.ndarray:
    return np.linalg.inv(_to_xyz(BT709)) @ _to_xyz(primaries)


@cache
def _to_xyz(primaries: Primaries) -> np.ndarray:
    """With the primaries' white adapted to D65, by Bradford's transform."""
    points = np.array([(x, y, 1 - x - y) for x, y in (*primaries, D65)]).T
    columns, (white, d65) = points[:, :3], (points[:, 3:] / points[1, 3:]).T
    gains = (_BRADFORD @ d65) / (_BRADFORD @ white)
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD) @ (columns * np.linalg.solve(columns, white))
