"""The skin locus, the colours that skin takes under blackbody lamps: Störring and Granum, Fig. 2."""

from functools import cache
from typing import Any

import numpy as np

from skinseg_cli.physics.camera import XYZ_TO_SRGB, Camera, linear_levels
from skinseg_cli.physics.spectra import DAYLIGHT_KELVIN, MAX_KELVIN, MIN_KELVIN, blackbody, curves

MIREDS = np.linspace(1e6 / MAX_KELVIN, 1e6 / MIN_KELVIN, 64)
MIRED_STEP = float(MIREDS[1] - MIREDS[0])
TOLERANCE = 0.025  # in uv: measured skin lies within this under fluorescent lamps and LEDs too
_CODE_NOISE = 0.25  # a dark pixel's uv is uncertain by about this over its brightest code


class Locus:
    """One skin's linear RGB, (len(MIREDS), 3), under each lamp.

    Colours are compared as lamps are, in CIE 1960 uv, once skin's own colour has been divided out. Nearness in rg
    would take the green or pink tint of a fluorescent lamp or an LED for a change of temperature.
    """

    def __init__(self, colours: np.ndarray) -> None:
        self.colours = np.maximum(colours, 0)  # as a picture records those outside its gamut
        points = _lamp_uv(self.colours)
        self._starts, self._steps = points[:-1], np.diff(points)
        self._chord = points[-1] - points[0]
        self._along_chord = (points[1:-1] / self._chord).real
        self._joints = np.arange(1.0, len(points) - 1)

    def locate(self, rgb: np.ndarray) -> tuple[Any, Any]:
        """The nearest point to linear (..., 3): its fractional index into MIREDS, and how far off it is in uv.

        Past the warm end the distance is to the locus's continuation, which soon meets the gamut's red corner.
        """
        uv = _lamp_uv(rgb)
        segment = self._along_chord.searchsorted((uv / self._chord).real)
        segment = self._joints.searchsorted(segment + ((uv - self._starts[segment]) / self._steps[segment]).real)
        offset, step = uv - self._starts[segment], self._steps[segment]
        position = np.maximum(segment + (offset / step).real, 0.0)
        return np.minimum(position, len(MIREDS) - 1.0), abs(offset - (position - segment) * step)


def lit_skin(kelvin: Any) -> np.ndarray:
    """The spectrum that average skin reflects under a blackbody lamp."""
    return curves().average_skin * blackbody(kelvin)


def kelvin_at(position: float) -> float:
    """The temperature at a fractional index into MIREDS."""
    return min(max(1e6 / (1e6 / MAX_KELVIN + position * MIRED_STEP), MIN_KELVIN), MAX_KELVIN)


@cache
def average_locus() -> Locus:
    """Average skin in sRGB, with the white balance left at D65."""
    return Locus(Camera.srgb().sees(lit_skin(1e6 / MIREDS)))


def near_locus(rgb: np.ndarray) -> np.ndarray:
    """Whether each sRGB colour of (..., 3) uint8 could be skin under some blackbody lamp."""
    _, distance = average_locus().locate(np.maximum(linear_levels(), 1e-9)[rgb])
    brightest = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), np.maximum(rgb[..., 2], 1))
    return distance < TOLERANCE + _CODE_NOISE / brightest


def _lamp_uv(rgb: np.ndarray) -> Any:
    """u + iv of the light that would give average skin this colour."""
    numerator, denominator = _to_uv()
    return rgb.dot(numerator) / rgb.dot(denominator)


@cache
def _to_uv() -> tuple[np.ndarray, np.ndarray]:
    daylight = blackbody(DAYLIGHT_KELVIN)
    skin = Camera.srgb().balanced(daylight).sees(curves().average_skin * daylight)
    to_xyz = np.linalg.inv(XYZ_TO_SRGB) / skin
    return np.array([4, 6j, 0]) @ to_xyz, np.array([1, 15, 3]) @ to_xyz
