"""Small copies of a picture, made in its own planes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.pixels import halved, to_rgbx
from skinseg_cli.records import Picture

_MAX_ASPECT = 16


class Size(NamedTuple):
    width: int
    height: int


def fitted_size(picture: Picture, side: float, unit: int) -> Size:
    """Multiples of `unit` that show the picture undistorted, in about as many pixels as a square of `side`."""
    aspect = min(max(picture.width * picture.pixel_aspect / picture.height, 1 / _MAX_ASPECT), _MAX_ASPECT)
    return Size(*(unit * max(round(side * aspect**power / unit), 2) for power in (0.5, -0.5)))


def mean_side(picture: Picture) -> float:
    return math.sqrt(picture.width * picture.height)


def resized_plane(picture: Picture, index: int, size: tuple[int, int]) -> np.ndarray:
    """Halve, then interpolate: nearly as smooth as averaging by area, and several times as fast."""
    shift = picture.chroma_shift if index else 0
    plane, width = picture.planes[index][: -(-picture.height >> shift)], -(-picture.width >> shift)
    if not index and size[1] < len(plane) < 2 * size[1]:  # interpolation alone turns interlacing into stripes
        return cv2.resize(cv2.GaussianBlur(plane[:, :width], (1, 3), 0), size)
    while width >= 2 * size[0] and len(plane) >= 2 * size[1]:
        plane, width = halved(plane, width), width // 2
    return cv2.resize(plane[:, :width], size)


def resized_rgb(picture: Picture, size: Size) -> np.ndarray:
    first, second, third = (resized_plane(picture, index, size) for index in range(3))
    return cv2.cvtColor(to_rgbx(Picture((first, second, third), *size, picture.encoding, 0)), cv2.COLOR_RGBA2RGB)


def cropped(picture: Picture, left: int, top: int, right: int, bottom: int) -> Picture:
    """`left` and `top` are even."""
    first, second, third = (
        plane[top >> shift : -(-bottom >> shift), left >> shift : -(-right >> shift)].copy()
        for plane, shift in zip(picture.planes, (0, picture.chroma_shift, picture.chroma_shift), strict=True)
    )
    size = right - left, bottom - top
    return Picture((first, second, third), *size, picture.encoding, picture.chroma_shift, picture.pixel_aspect)
