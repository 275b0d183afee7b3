"""DPX and OpenEXR pictures, as film scanners and compositors write them."""

import re
import struct
from pathlib import Path

import numpy as np
from av.video.reformatter import ColorRange

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.tags import BT709, Colours, Primaries
from skinseg_cli.media.read.deep_images import decode_image, frame_to_rgb
from skinseg_cli.media.read.geometry import Orientation
from skinseg_cli.media.read.headers import exr
from skinseg_cli.media.source import TRANSFER_HINT

_DPX_CREATOR, _DPX_ORIENTATION, _DPX_TRANSFER = 160, 768, 801  # offsets in the header: SMPTE ST 268
_DPX_PRINTING_DENSITY, _DPX_LINEAR, _DPX_LOGARITHMIC, _DPX_VIDEO = 1, 2, 3, range(4, 11)
_FFMPEG_STATES_TRANSFER = (62, 28)  # libavcodec's version; earlier ones call every DPX linear


def read_scan(path: Path, transfer: str | None) -> np.ndarray:
    """(height, width, 3) uint8 in the standard range, upright."""
    with naming_errors(path):
        data = path.read_bytes()
    if data.startswith(exr.SIGNATURE):  # linear light, by its definition
        colours = Colours(codes.TRANSFERS[transfer or "linear"], _exr_primaries(data, path))
        return frame_to_rgb(decode_image(data, "exr", path), str(path), colours)
    if not data.startswith((b"SDPX", b"XPDS")):
        raise SkinsegError(f"{path}: {'not a DPX or EXR picture' if data else 'the file is empty'}")
    frame = decode_image(data, "dpx", path)
    stated = codes.TRANSFERS[transfer] if transfer else _dpx_transfer(data, path)
    limited = frame.format.is_rgb and frame.color_range == ColorRange.MPEG
    rgb = frame_to_rgb(frame, str(path), Colours.tagged(stated, frame.color_primaries, limited))
    return _dpx_orientation(data).apply(rgb)


def _exr_primaries(data: bytes, path: Path) -> Primaries:
    if (attributes := exr.read_attributes(data)) is None:
        raise SkinsegError(f"{path}: truncated, or never finished")
    if len(stated := attributes.get(b"chromaticities", b"")) != 32:
        return BT709
    points = np.frombuffer(stated, "<f4").astype(float).round(4).reshape(4, 2)
    if not (np.isfinite(points).all() and points[3].min() > 0 and abs(np.linalg.det(points[1:3] - points[0])) > 0.001):
        raise SkinsegError(f"{path}: its chromaticities are not those of three primaries and a white")
    return tuple(map(tuple, points.tolist()))


def _dpx_transfer(data: bytes, path: Path) -> int:
    field = data[_DPX_TRANSFER]
    if field == _DPX_PRINTING_DENSITY:
        return codes.CINEON
    if field in _DPX_VIDEO:
        return codes.BT709
    if field == _DPX_LINEAR and (version := re.match(rb"Lavc(\d+)\.(\d+)", data[_DPX_CREATOR : _DPX_CREATOR + 20])):
        return codes.LINEAR if tuple(map(int, version.groups())) >= _FFMPEG_STATES_TRANSFER else codes.UNSPECIFIED
    doubt = {
        _DPX_LINEAR: "says linear, which programs write for video levels and for linear light alike",
        _DPX_LOGARITHMIC: "says logarithmic, but not which curve",
    }.get(field, "does not say how its values stand for light")
    raise SkinsegError(f"{path}: its header {doubt}; {TRANSFER_HINT}")


def _dpx_orientation(data: bytes) -> Orientation:
    """Many scanners store the bottom row first."""
    (code,) = struct.unpack_from(">H" if data.startswith(b"SDPX") else "<H", data, _DPX_ORIENTATION)
    return Orientation(bool(code & 4), bool(code & 1), bool(code & 2)) if code < 8 else Orientation()
