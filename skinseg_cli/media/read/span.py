"""Which frames lie between `--start` and `--end`."""

import math
from fractions import Fraction

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.source import Position, Source

_SLACK = Fraction(1, 2000)  # seconds: a time rounded to the millisecond still names its frame


class Span:
    """A source's start and end, as bounds on frame numbers and on timestamps."""

    def __init__(self, source: Source, info: VideoInfo) -> None:
        self._source, self._info = source, info
        self._start = self._bounds(source.start, -math.inf)
        self._end = self._bounds(source.end, math.inf)

    def _bounds(self, position: Position | None, unbounded: float) -> tuple[float, float]:
        if position is None:
            return unbounded, unbounded
        if isinstance(position, int):
            return position, unbounded
        slack = min(_SLACK, 1 / (4 * self._info.rate))
        return unbounded, math.ceil((self._info.origin + position - slack) / self._info.time_base)

    def start_time(self, first_pts: int) -> int | None:
        """About the timestamp at which it begins, in a video whose rate is steady."""
        if isinstance(start := self._source.start, int):
            return first_pts + math.floor(start / (self._info.rate * self._info.time_base))
        return None if start is None else int(self._start[1])

    def has_begun(self, number: int, pts: int) -> bool:
        return number >= self._start[0] and pts >= self._start[1]

    def has_ended(self, number: int, pts: int) -> bool:
        return number >= self._end[0] or pts >= self._end[1]

    def holds(self, number: int, pts: int) -> bool:
        return self.has_begun(number, pts) and not self.has_ended(number, pts)

    def expected_frames(self) -> int | None:
        """About how many of the video's frames it holds."""
        start, end = (
            position if position is None or isinstance(position, int) else round(position * self._info.rate)
            for position in (self._source.start, self._source.end)
        )
        ends = [count for count in (end, self._info.expected_frames) if count is not None]
        return max(min(ends) - (start or 0), 1) if ends else None

    def empty(self, first: int, last: int) -> SkinsegError:
        """The error for a span that holds none of the frames numbered `first` to `last`."""
        return SkinsegError(f"{self._source.name}: --start and --end select none of frames {first} to {last}")
