"""A still, an image sequence or an animation, read as a video."""

import statistics
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.media.read.animation import has_many_frames, is_animation, open_animation
from skinseg_cli.media.read.image_tags import image_colours
from skinseg_cli.media.read.images import fit_to, identify_image, image_to_rgb
from skinseg_cli.media.read.scans import read_scan
from skinseg_cli.media.read.span import Span
from skinseg_cli.media.sequence import input_files, is_sequence
from skinseg_cli.media.source import Source, is_scan
from skinseg_cli.records import Frame, Picture

_BEYOND_COUNTING = 10**8  # no film has so many frames
_LONG_STEP = 1000


def open_images(source: Source) -> AbstractContextManager[Video]:
    if is_sequence(source.path):
        return nullcontext(_read_sequence(source, input_files(source.path)))
    if is_animation(source.path):
        return open_animation(source)
    return nullcontext(_read_sequence(source, [(0, source.path)]))


def _read_sequence(source: Source, files: list[tuple[int, Path]]) -> Video:
    """Frames keep their files' numbers, and their times follow those numbers, so a gap holds the frame before it."""
    if not files:
        raise SkinsegError(f"{source.path}: no numbered picture has such a name")
    numbers, rate = [number for number, _ in files], source.rate or DEFAULT_RATE
    by_clock = _are_clock_readings(numbers, source.rate)
    notes = [f"{source.name}: its numbers look like times, so frames are spaced evenly, {float(rate):g} a second"]
    first = _read_still(files[0][1], source.transfer)
    height, width = first.shape[:2]
    info = VideoInfo(width, height, rate=rate, time_base=1 / rate)
    span = Span(source, info)
    timed = [(number, index if by_clock else number - numbers[0], path) for index, (number, path) in enumerate(files)]
    wanted = [(number, pts, path) for number, pts, path in timed if span.holds(number, pts)]
    if not wanted:
        raise span.empty(numbers[0], numbers[-1])

    def frames() -> Iterator[Frame]:
        for number, pts, path in wanted:
            rgb = fit_to(_read_still(path, source.transfer), width, height) if pts else first
            yield Frame(Picture.from_rgb(rgb), number, pts, 1, info.time_base)

    return Video(replace(info, expected_frames=len(wanted)), frames(), notes if by_clock else [])


def _read_still(path: Path, transfer: str | None) -> np.ndarray:
    if is_scan(path):
        return read_scan(path, transfer)
    with identify_image(path) as image:
        if has_many_frames(image):
            raise SkinsegError(f"{path}: holds several frames, so it cannot be one of a sequence; pass it by itself")
        return image_to_rgb(image, path, image_colours(image, path, transfer))


def _are_clock_readings(numbers: list[int], rate: Fraction | None) -> bool:
    """Whether numbers are times, and not a count of frames: a date, microseconds, or milliseconds at the given rate."""
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps or (step := statistics.median_low(steps)) == 1:
        return False
    return numbers[0] >= _BEYOND_COUNTING or min(steps) >= _LONG_STEP or bool(rate and abs(step - 1000 / rate) <= 1)
