"""Pictures of modelled skin under blackbody lamps, rendered without the package's camera."""

import numpy as np

from skinseg_cli.physics.spectra import blackbody, curves, reflectance

XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
SIDE = 48


def encode(linear):
    linear = np.clip(linear, 0, 1)
    return np.round(255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)).astype(
        "u1"
    )


def face_spectra(melanin=None, seed=0):
    """(SIDE, SIDE, wavelengths): average skin, or one person's, with blood and melanin varying over the face."""
    rng = np.random.default_rng(seed)
    middle = melanin or 0.2
    spectra = reflectance(middle * rng.uniform(0.8, 1.2, (SIDE, SIDE)), rng.uniform(0.008, 0.03, (SIDE, SIDE)))
    return spectra if melanin else spectra / spectra.mean(axis=(0, 1)) * curves().average_skin


def face(kelvin, melanin=None, tint=(1, 1, 1), seed=0):
    """(SIDE, SIDE, 3) sRGB, white at D65."""
    return photographed(face_spectra(melanin, seed), kelvin, tint)


def photographed(spectra, kelvin, tint=(1, 1, 1)):
    linear = spectra * blackbody(kelvin) @ curves().observer @ XYZ_TO_SRGB.T * tint
    return encode(0.7 * linear / linear.max())


def mired_error(kelvin, truth):
    return abs(1e6 / kelvin - 1e6 / truth)
