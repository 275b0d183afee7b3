"""A film whose shots are known."""

import cv2
import numpy as np
from conftest import SKIN


def three_shots():
    """Twelve frames each of three blue scenes: with a growing patch of skin, with none, and with a large one."""
    rng = np.random.default_rng(0)
    scenes = [cv2.resize(rng.uniform((0, 20, 120), (40, 130, 255), (18, 24, 3)), (128, 96)) for _ in range(3)]
    film = np.repeat(scenes, 12, axis=0)
    for number in range(12):
        film[number, 10:30, 10 : 30 + 2 * number] = SKIN
    film[24:, 24:88, 64:112] = SKIN
    return (film + rng.integers(0, 4, film.shape)).clip(0, 255).astype(np.uint8)
