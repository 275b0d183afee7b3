"""Timestamps that always rise: the source's own wherever they are present and in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from skinseg_cli.media.read.decoding import Decoded

_REORDER_DEPTH = 6  # how many frames ahead a misplaced timestamp is sought


class Placed(NamedTuple):
    """A decoded frame at its final time."""

    decoded: Decoded
    pts: int
    duration: int
    repaired: bool


class Timeline:
    """Reads ahead only where a timestamp is not the expected one, so an undamaged live stream is never held back."""

    def __init__(self, decoded: Iterable[Decoded], step: int, zero: int = 0) -> None:
        """`step` is the usual duration of a frame, and `zero` the source's timestamp that is to become 0."""
        self._decoded, self._step, self._zero = iter(decoded), step, zero
        self.offset = -zero  # added to the source's timestamps; it grows where their clock starts again
        self.ahead: deque[Decoded] = deque()  # frames read, and not yet placed
        self._stamps: deque[int | None] = deque()  # theirs, which may change places
        self._last = -1  # a container would cut off frames before zero
        self._due = 0

    def __iter__(self) -> Iterator[Placed]:
        while item := self.ahead.popleft() if self.ahead else next(self._decoded, None):
            stamp = self._stamps.popleft() if self._stamps else item.stamp
            duration = item.duration if item.duration > 0 else self._step
            if stamp is not None and self._last < stamp + self.offset <= self._due + duration // 2:
                pts = stamp + self.offset
            else:
                pts = self._place_unexpected(stamp, duration, item.suspect)
            self._last, self._due = pts, pts + duration
            yield Placed(item, pts, duration, pts + self._zero != item.stamp)

    def _place_unexpected(self, stamp: int | None, duration: int, suspect: bool) -> int:
        last, due = self._last, self._due
        own = None if stamp is None else stamp + self.offset
        late = own is not None and own > last
        for item in islice(self._decoded, max((_REORDER_DEPTH if late else 1) - len(self.ahead), 0)):
            self.ahead.append(item)
            self._stamps.append(item.stamp)
        coming = [None if other is None else other + self.offset for other in self._stamps]
        after = coming[0] if coming else None
        if own is not None and late:
            # B-frames may be stamped in the order of decoding, or be delivered out of order after damage.
            earliest = min((other for other in coming if other is not None and other > last), default=own)
            fits = suspect or earliest <= due + duration // 2 or any(item.suspect for item in self.ahead)
            if last >= 0 and fits and 0 < own - earliest <= 16 * duration:
                self._stamps[coming.index(earliest)] = stamp
                return earliest
            if after is None or not last + 1 < after < own:
                return own
        if after is not None and after > last + 1:  # only this frame is wrong, and it goes between its neighbours
            if last < 0:
                return max(after - duration, 0)
            return due if due < after else (last + after + 1) // 2
        if own is not None and (after is None or after > own):  # the clock started again, as in joined files
            self.offset += due - own
        return due
