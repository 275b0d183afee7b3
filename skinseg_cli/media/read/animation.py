"""An image file that holds many frames: an animated PNG, WebP or AVIF, or a TIFF of several pages."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import DEFAULT_RATE, Video, VideoInfo, check_size
from skinseg_cli.media.read.image_tags import image_colours
from skinseg_cli.media.read.images import BROKEN_IMAGE, fit_to, identify_image, image_to_rgb
from skinseg_cli.media.read.span import Span
from skinseg_cli.media.read.truncation import TruncationCheck
from skinseg_cli.media.source import Source, is_scan
from skinseg_cli.records import Frame, Picture

_Shown = tuple[np.ndarray, Fraction]  # a frame's pixels, and its duration in seconds
_NO_DELAY = Fraction(1, 10)  # seconds for which browsers show a frame that states none
_THUMBNAIL_OR_MASK = 0b101  # of a TIFF page's NewSubfileType


def is_animation(path: Path) -> bool:
    """False too for a file that cannot be opened: reading it says why."""
    if not is_scan(path):
        with suppress(SkinsegError), identify_image(path) as image:
            return has_many_frames(image)
    return False


def has_many_frames(image: Image.Image) -> bool:
    """The further pictures in a phone's JPEG are previews and gain maps."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    try:
        many = len(list(islice(_frames(image), 2))) > 1
    except BROKEN_IMAGE:
        return True
    image.seek(0)
    return many


@contextmanager
def open_animation(source: Source) -> Iterator[Video]:
    """Frames keep their own durations. A TIFF states none, so its pages come at `--fps`."""
    check = TruncationCheck(source, [])
    with identify_image(source.path) as image:
        timed = image.format != "TIFF"
        count = getattr(image, "n_frames", None) if timed else None
    if timed and source.rate:
        check.notes.append(f"{source.name}: has timestamps of its own, so --fps was not used")
    with closing(_shown(source, check)) as shown:
        yield _as_video(source, shown, timed, count, check.notes)


def _as_video(source: Source, shown: Iterator[_Shown], timed: bool, count: int | None, notes: list[str]) -> Video:
    if (first := next(shown, None)) is None:
        raise SkinsegError(f"{source.name}: none of its frames can be decoded")
    (height, width, _), period = first[0].shape, first[1]
    tick = Fraction(1, math.lcm(1000, period.denominator)) if timed else period
    info = VideoInfo(width, height, rate=1 / period, time_base=tick, expected_frames=count)
    span = Span(source, info)

    def frames() -> Iterator[Frame]:
        pts, number, empty = 0, 0, True
        for number, (rgb, seconds) in enumerate(chain([first], shown)):
            duration = max(round(seconds / tick), 1)
            if span.has_ended(number, pts):
                break
            if span.has_begun(number, pts):
                empty = False
                yield Frame(Picture.from_rgb(fit_to(rgb, width, height)), number, pts, duration, tick)
            pts += duration
        if empty:
            raise span.empty(0, number)

    return Video(replace(info, expected_frames=span.expected_frames()), frames(), notes)


def _frames(image: Image.Image) -> Iterator[Image.Image]:
    """The image itself, moved to each of its frames in turn."""
    if image.format == "TIFF":
        for page in ImageSequence.Iterator(image):
            if not page.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
                yield page
        return
    # An APNG may begin with a still for programs that cannot play it.
    for index in range(bool(image.info.get("default_image")), getattr(image, "n_frames", 1)):
        image.seek(index)
        yield image


def _shown(source: Source, check: TruncationCheck) -> Generator[_Shown, None, None]:
    with identify_image(source.path) as image:
        colours, count = image_colours(image, source.path, source.transfer), 0
        try:
            for frame in _frames(image):
                check_size(source.name, *frame.size)
                yield image_to_rgb(frame, source.path, colours), _duration(frame, source)
                count += 1
        except BROKEN_IMAGE:
            check.report(f"its frame {count} cannot be decoded")


def _duration(frame: Image.Image, source: Source) -> Fraction:
    """An APNG states a ratio of 16-bit numbers, which Pillow turns into milliseconds."""
    if frame.format == "TIFF":
        return 1 / (source.rate or DEFAULT_RATE)
    return Fraction(frame.info.get("duration", 0) / 1000).limit_denominator(0xFFFF) or _NO_DELAY
