"""The bundled networks: a picture in, a coarse map of the log odds of skin out."""

import math
from functools import cache

import cv2
import numpy as np
import onnxruntime

from skinseg_cli.guide.weights import bundled_files
from skinseg_cli.pixels import halved, to_rgbx
from skinseg_cli.records import Picture

STRIDE = 4  # input pixels to a logit, each way
SURE = 6.0  # logits are clipped here
_SURE_SOMEWHERE, _SHORTFALL_WEIGHT = 4.5, 1.5
_SIDE_UNIT = 32
_MAX_ENLARGEMENT = 2.0
_MAX_THREADS = 4  # more do not help so small a network
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


def input_size(picture: Picture, guide_size: float) -> tuple[int, int]:
    """A width and height that show the picture undistorted, in about as many pixels as a square of `guide_size`."""
    side = min(guide_size, _MAX_ENLARGEMENT * math.sqrt(picture.width * picture.height))
    stretch = min(max(math.sqrt(picture.width * picture.pixel_aspect / picture.height), 1 / 4), 4)
    width, height = (_SIDE_UNIT * max(round(length / _SIDE_UNIT), 2) for length in (side * stretch, side / stretch))
    return width, height


def resized_plane(picture: Picture, index: int, size: tuple[int, int]) -> np.ndarray:
    """Halve, then interpolate: nearly as smooth as averaging by area, and several times as fast."""
    shift = picture.chroma_shift if index else 0
    plane, width = picture.planes[index][: -(-picture.height >> shift)], -(-picture.width >> shift)
    if not index and size[1] < len(plane) < 2 * size[1]:  # interpolation alone turns interlacing into stripes
        return cv2.resize(cv2.GaussianBlur(plane[:, :width], (1, 3), 0), size)
    while width >= 2 * size[0] and len(plane) >= 2 * size[1]:
        plane, width = halved(plane, width), width // 2
    return cv2.resize(plane[:, :width], size)


def find_skin(picture: Picture, network: str, size: tuple[int, int], threads: int) -> np.ndarray:
    """Logits from -SURE to SURE, float32, on a grid a quarter of `size` that covers the picture."""
    shift = picture.chroma_shift
    second, third = (resized_plane(picture, index, (size[0] >> shift, size[1] >> shift)) for index in (1, 2))
    rgbx = to_rgbx(Picture((resized_plane(picture, 0, size), second, third), *size, picture.encoding, shift))
    if network == "both":  # they make different mistakes
        return (_ask("small", rgbx, threads) + _ask("large", rgbx, threads)) / 2
    return _ask(network, rgbx, threads)


def _ask(network: str, rgbx: np.ndarray, threads: int) -> np.ndarray:
    logits = _session(network, threads).run(None, {"rgbx": rgbx[None]})[0][0, 0].clip(-SURE, SURE)
    # Real skin is sure somewhere. Fur, bricks and wood get lukewarm answers, which count for less when alone.
    shortfall = max(_SURE_SOMEWHERE - float(cv2.blur(logits, (3, 3)).max()), 0)
    return np.maximum(logits - _SHORTFALL_WEIGHT * shortfall, -SURE)


def providers() -> list[str]:
    """Any GPU provider that the user has installed, then the CPU."""
    installed = onnxruntime.get_available_providers()
    return [*(provider for provider in _GPU_PROVIDERS if provider in installed), "CPUExecutionProvider"]


@cache
def _session(network: str, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(threads, _MAX_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(bundled_files(network)[0], options, providers())
