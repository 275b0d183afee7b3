"""A still, or an image sequence, read as a video."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.media.read.images import read_image
from skinseg_cli.media.read.span import Span
from skinseg_cli.media.sequence import is_sequence, sequence_files
from skinseg_cli.media.source import Source
from skinseg_cli.records import Frame, Picture


def open_stills(source: Source) -> Video:
    """Frames keep their files' numbers, and their times follow those numbers, so a gap holds the frame before it."""
    files = sequence_files(source.path) if is_sequence(source.path) else [(0, source.path)]
    if not files:
        raise SkinsegError(f"{source.path}: no numbered picture has such a name")
    first_number, first = files[0][0], read_image(files[0][1])
    height, width = first.shape[:2]
    rate = source.rate or DEFAULT_RATE
    info = VideoInfo(width, height, rate=rate, time_base=1 / rate)
    span = Span(source, info)
    wanted = [(number, path) for number, path in files if span.holds(number, number - first_number)]
    if not wanted:
        raise span.empty(first_number, files[-1][0])

    def read(path: Path) -> np.ndarray:
        rgb = first if path == files[0][1] else read_image(path)
        return rgb if rgb.shape == first.shape else np.asarray(Image.fromarray(rgb).resize((width, height)))

    def frames() -> Iterator[Frame]:
        for number, path in wanted:
            yield Frame(Picture.from_rgb(read(path)), number, number - first_number, 1, info.time_base)

    return Video(replace(info, expected_frames=len(wanted)), frames())
