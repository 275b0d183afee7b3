"""Masks and pictures as PNG files, numbered as their frames."""

import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from skinseg_cli.errors import UsageError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.read.maker_tag import PNG_TAG_KEY
from skinseg_cli.media.sequence import is_pattern, numbered
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Frame, Picture


class PngWriter:
    """To a pattern such as `matte.%04d.png`, or one frame to a plain name."""

    def __init__(self, path: Path, info: VideoInfo, tag: str | None) -> None:
        self._path, self._count = path, 0
        self._chunks = PngImagePlugin.PngInfo()
        if tag is not None:
            self._chunks.add_itxt(PNG_TAG_KEY, tag)
        if info.pixel_aspect != 1:  # pixels to a unit of length, across and down
            self._chunks.add(b"pHYs", struct.pack(">IIB", *info.pixel_aspect.as_integer_ratio()[::-1], 0))

    def write(self, frame: Frame, content: np.ndarray | Picture) -> None:
        if self._count and not is_pattern(self._path):
            raise UsageError(f"{self._path}: a PNG holds one frame; a video needs a name such as matte.%04d.png")
        self._count += 1
        path = numbered(self._path, frame.number) if is_pattern(self._path) else self._path
        image = Image.fromarray(to_rgb(content) if isinstance(content, Picture) else content)
        with path.open("wb") as file:  # a mask is all runs, so zlib need seek nothing else
            image.save(file, "PNG", pnginfo=self._chunks, compress_level=1, compress_type=zlib.Z_RLE)

    def close(self, *, complete: bool) -> None:
        """Each file is whole once written."""
