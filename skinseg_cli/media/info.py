"""What is known of a video before its frames are read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from skinseg_cli.errors import SkinsegError
from skinseg_cli.records import Frame

MAX_SIDE = 8192
DEFAULT_RATE = Fraction(25)  # FFmpeg's, where nothing states one


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """The size and pixel aspect are those of the upright picture."""

    width: int
    height: int
    pixel_aspect: Fraction = Fraction(1)
    rate: Fraction = DEFAULT_RATE  # nominal: the frames' own timestamps decide
    time_base: Fraction = 1 / DEFAULT_RATE
    expected_frames: int | None = None  # an estimate, for progress bars
    timecode: str | None = None  # of the source's first frame
    origin: Fraction = Fraction(0)  # the timestamp, in seconds, at which a player's clock shows zero


@dataclass(frozen=True, slots=True)
class Video:
    """An open video, to be iterated once."""

    info: VideoInfo
    frames: Iterator[Frame]
    notes: list[str] = field(default_factory=list)  # lines for the user; complete once the last frame is read

    def __iter__(self) -> Iterator[Frame]:
        return self.frames


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise SkinsegError(f"{name}: {width}x{height} is larger than the limit of {MAX_SIDE} pixels a side")
