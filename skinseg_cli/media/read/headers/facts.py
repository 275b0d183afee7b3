"""What is read from a container's headers."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import BinaryIO, NamedTuple

DOLBY_VISION_BOXES = (b"dvcC", b"dvvC", b"dvwC")


class Crop(NamedTuple):
    """Margins of the stored picture that a player does not show, in pixels."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


class Track(NamedTuple):
    crop: Crop = Crop()
    dolby_vision: bytes = b""  # its configuration record
    display_aspect: Fraction | None = None  # of a DVD


@dataclass(frozen=True, slots=True)
class Header:
    """Sizes are in bytes, and 0 where the file does not say."""

    size: int = 0  # of the whole file
    frames_end: int = 0  # where its frames end; an index may follow
    seconds: float = 0  # of a fragmented MP4
    tracks: list[Track] = field(default_factory=list)  # the video tracks, in order
    whole_index: bool = False  # of an AVI: it was finished, and none of it is missing


def read_at(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)
