"""Masks and pictures as PNG files, numbered as their frames."""

import struct
import zlib
from pathlib import Path

import numpy as np

from skinseg_cli.errors import UsageError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.read.maker_tag import PNG_SIGNATURE, PNG_TAG_KEY
from skinseg_cli.media.sequence import is_pattern, numbered
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Frame, Picture


class PngWriter:
    """To a pattern such as `matte.%04d.png`, or one frame to a plain name.

    Writing the chunks here spares the choice of a filter for each row, which is most of a library's time on a mask.
    """

    def __init__(self, path: Path, info: VideoInfo, tag: str | None) -> None:
        self._path, self._info, self._count = path, info, 0
        self._notes = _chunk(b"iTXt", PNG_TAG_KEY + tag.encode()) if tag is not None else b""
        if info.pixel_aspect != 1:
            self._notes += _chunk(b"pHYs", struct.pack(">IIB", *info.pixel_aspect.as_integer_ratio()[::-1], 0))

    def write(self, frame: Frame, content: np.ndarray | Picture) -> None:
        if self._count and not is_pattern(self._path):
            raise UsageError(f"{self._path}: a PNG holds one frame; a video needs a name such as matte.%04d.png")
        self._count += 1
        colour_type = 2 if isinstance(content, Picture) else 0  # RGB or grey
        pixels = (to_rgb(content) if isinstance(content, Picture) else content).reshape(self._info.height, -1)
        rows = np.empty((len(pixels), 1 + pixels.shape[1]), np.uint8)
        rows[:, 0], rows[0, 1:] = 2, pixels[0]  # filter 2: each row as its difference from the row above
        np.subtract(pixels[1:], pixels[:-1], out=rows[1:, 1:])
        header = struct.pack(">IIBBBBB", self._info.width, self._info.height, 8, colour_type, 0, 0, 0)
        packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
        data = packer.compress(rows.data) + packer.flush()
        path = numbered(self._path, frame.number) if is_pattern(self._path) else self._path
        path.write_bytes(
            PNG_SIGNATURE + _chunk(b"IHDR", header) + self._notes + _chunk(b"IDAT", data) + _chunk(b"IEND", b"")
        )

    def close(self, *, complete: bool) -> None:
        """Each file is whole once written."""


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(kind)))
