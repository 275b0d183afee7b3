"""Spectra of skin and of light: Störring and Granum, section 2.3. Each has a value at each of WAVELENGTHS."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

WAVELENGTHS = np.arange(400.0, 701.0, 5.0)  # nm
CURVES_FILE = Path(__file__).parent.parent / "data" / "curves.csv"
MIN_KELVIN, MAX_KELVIN = 1500, 25000
DAYLIGHT_KELVIN = 6504  # D65, the white of sRGB

_SURFACE_REFLECTANCE = 0.055
_EPIDERMIS_CM = 0.006
_PLANCK_C2 = 1.4388e7  # nm K


class Curves(NamedTuple):
    """The measured curves that the package ships."""

    blood: np.ndarray  # absorption per cm
    average_skin: np.ndarray  # reflectance
    observer: np.ndarray  # (wavelengths, 3): CIE 1931 x, y and z


@cache
def curves() -> Curves:
    with CURVES_FILE.open(encoding="utf-8") as file:
        table = np.loadtxt(file, delimiter=",")
    return Curves(table[:, 1], table[:, 2], table[:, 3:])


def resample(nanometres: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each column of a table, whose rows are at rising `nanometres`, at WAVELENGTHS."""
    return np.column_stack([np.interp(WAVELENGTHS, nanometres, column) for column in columns.T])


def reflectance(melanin: ArrayLike, blood: ArrayLike) -> np.ndarray:
    """Skin's reflectance, (..., wavelengths), from the volume fractions of melanosomes and of blood.

    Light crosses an absorbing epidermis twice, and is scattered back by a Kubelka-Munk dermis.
    Coefficients are per cm; the tissue's is from Jacques, "Skin Optics", 1998.
    """
    melanin, blood = np.asarray(melanin)[..., None], np.asarray(blood)[..., None]
    tissue = 0.244 + 85.3 * np.exp(-(WAVELENGTHS - 154) / 66.2)
    melanosomes = 494.5 * (WAVELENGTHS / 550) ** -2.4
    scattering = 2e5 * WAVELENGTHS**-1.5 + 2e12 * WAVELENGTHS**-4
    loss = 2 * (blood * curves().blood + (1 - blood) * tissue) / (0.75 * scattering)
    dermis = 1 + loss - np.sqrt(loss**2 + 2 * loss)
    epidermis = np.exp(-_EPIDERMIS_CM * (melanin * melanosomes + (1 - melanin) * tissue))
    return _SURFACE_REFLECTANCE + (1 - _SURFACE_REFLECTANCE) * epidermis**2 * dermis


def blackbody(kelvin: ArrayLike) -> np.ndarray:
    """Planck's law, (..., wavelengths), scaled to a peak of one."""
    power = WAVELENGTHS**-5 / np.expm1(_PLANCK_C2 / (WAVELENGTHS * np.asarray(kelvin)[..., None]))
    return power / power.max(axis=-1, keepdims=True)
