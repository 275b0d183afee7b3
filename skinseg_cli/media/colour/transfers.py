"""From a stored signal to light, as a share of diffuse white."""

import numpy as np

from skinseg_cli.media.colour import codes

_WHITE_NITS = 203  # ITU-R BT.2408's reference white
_HLG_PEAK_NITS, HLG_SYSTEM_GAMMA = 1000, 1.2  # of BT.2100's reference display


def display_gamma(transfer: int) -> float:
    """That of a computer's display for sRGB, and otherwise of BT.1886's."""
    return 2.2 if transfer == codes.SRGB else 2.4


def to_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Each channel by itself, from a signal of 0 to 1. Only linear light may exceed that."""
    if transfer == codes.LINEAR:
        return signal
    signal = signal.clip(0, 1)
    match transfer:
        case codes.PQ:
            return _pq_light(signal)
        case codes.HLG:
            return _hlg_light(signal)
        case codes.CINEON:
            return _cineon_light(signal)
        case codes.LOG_100 | codes.LOG_316:  # H.273, table 3
            return (signal > 0) * 10 ** ((signal - 1) * (2 if transfer == codes.LOG_100 else 2.5))
    return signal ** display_gamma(transfer)


def _pq_light(signal: np.ndarray) -> np.ndarray:
    """BT.2100, table 4."""
    root = signal ** (1 / 78.84375)
    return 10000 / _WHITE_NITS * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    """BT.2100, table 5: the scene's light, scaled so that the system gamma leaves white at 1."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return (_HLG_PEAK_NITS / _WHITE_NITS) ** (1 / HLG_SYSTEM_GAMMA) * scene


def _cineon_light(signal: np.ndarray) -> np.ndarray:
    """Kodak's conversion: of 1023 codes, black is 95 and white 685, each a density of 0.002 on film of gamma 0.6."""
    black = 10 ** ((95 - 685) * 0.002 / 0.6)
    return (10 ** ((1023 * signal - 685) * 0.002 / 0.6) - black) / (1 - black)
