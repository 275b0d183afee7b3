"""A source's timestamps and timecode, as an output states them."""

import math
import re
from fractions import Fraction

from skinseg_cli.media.info import VideoInfo
from skinseg_cli.records import Frame

_FINEST = 1_200_000  # ticks a second: MP4 counts a frame's duration in 31 bits
_COARSEST = 1000  # leaves room for a frame that is off the rate
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{1,3})")


class OutputClock:
    """Keeps timestamps exactly, or with `even` moves those that a coarse clock rounded back onto the frame rate.

    Matroska counts milliseconds, so its 23.976 frames a second come 41 and 42 ms apart: a variable rate, to an editor.
    """

    def __init__(self, info: VideoInfo, first_pts: int, *, even: bool, from_zero: bool) -> None:
        period = 1 / (info.rate * info.time_base)  # in the source's ticks
        rounded = period.denominator > 1 and period > 3 and info.time_base >= Fraction(1, 1000)
        snaps = even and (rounded or info.time_base < Fraction(1, 120_000))  # QuickTime counts a film in 31 bits
        scale = info.rate.numerator if snaps else info.time_base.denominator
        scale = min(scale * math.ceil(_COARSEST / scale), _FINEST)
        self.tick = Fraction(1, scale)
        self._ratio = info.time_base * scale
        self._whole_ratio = int(self._ratio) if self._ratio.denominator == 1 and not snaps else 0
        self._period = period if snaps else None
        self._first_pts = first_pts
        self._first_tick = 0 if from_zero else round(first_pts * self._ratio)
        self._last = -1

    def ticks(self, pts: int) -> int:
        self._last = max(self._first_tick + self._length(pts - self._first_pts), self._last + 1)
        return self._last

    def duration(self, duration: int) -> int:
        return max(self._length(duration), 1)

    def _length(self, length: int) -> int:
        if self._whole_ratio:
            return length * self._whole_ratio
        if self._period and abs((on_grid := round(length / self._period) * self._period) - length) <= 1:
            return round(on_grid * self._ratio)
        return round(length * self._ratio)


def timecode_at(info: VideoInfo, frame: Frame) -> str | None:
    """The timecode of a frame, if the source has one that its rate allows: SMPTE ST 12-1."""
    if not (parts := _TIMECODE.fullmatch(info.timecode or "")):
        return None
    hours, minutes, seconds, frames = (int(parts[index]) for index in (1, 2, 3, 5))
    rate = round(info.rate)
    if frames >= rate or (parts[4] != ":" and rate % 30):
        return None
    dropped = 0 if parts[4] == ":" else rate // 15  # labels skipped at each minute but every tenth
    minutes += 60 * hours
    count = (60 * minutes + seconds) * rate + frames - dropped * (minutes - minutes // 10) + frame.number

    tens, rest = divmod(count, 600 * rate - 9 * dropped)
    label = count + dropped * (9 * tens + max(rest - dropped, 0) // (60 * rate - dropped))
    seconds, frames = divmod(label, rate)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{';' if dropped else ':'}{frames:02}"
