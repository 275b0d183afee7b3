"""A repeated picture for each frame that damage took away, so that the frames after it keep their numbers."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from skinseg_cli.media.read.decoding import Decoder
from skinseg_cli.media.read.timeline import Placed, Timeline

_SUSPECT_FRAMES = 32  # for how many frames a sign of damage explains a gap, which is otherwise a variable rate
_LONGEST_GAP = 300  # frames; a longer gap without packets is a break in the recording


class Concealer:
    """Repeats the picture before a gap, flagged as damaged."""

    def __init__(self, timeline: Timeline, decoder: Decoder, step: int) -> None:
        self._timeline, self._decoder, self._step = timeline, decoder, step
        self._times: deque[int] = deque(maxlen=13)
        self._previous: Placed | None = None

    def __iter__(self) -> Iterator[Placed]:
        since_damage, shift = _SUSPECT_FRAMES, 0
        for placed in self._timeline:
            decoded, previous = placed.decoded, self._previous
            since_damage = 0 if decoded.suspect else since_damage + 1
            if shift:
                placed = placed._replace(pts=placed.pts + shift)
            if previous is None or placed.pts - previous.pts > previous.duration * 3 // 2:
                suspect = since_damage < _SUSPECT_FRAMES or any(coming.suspect for coming in self._timeline.ahead)
                yield from self._repeats(previous or placed, self._missing_before(placed.pts, suspect))
            elif decoded.rejected and not self._decoder.stamps:  # a raw stream has no timestamps to show the gap
                lost = decoded.rejected * previous.duration
                yield from self._repeats(previous, list(range(placed.pts, placed.pts + lost, previous.duration)))
                placed, shift = placed._replace(pts=placed.pts + lost), shift + lost
            self._times.append(placed.pts)
            self._previous = placed
            yield placed

    def lost_at_end(self) -> list[Placed]:
        """Repeats for the packets after the last frame that could be decoded."""
        if self._previous is None or self._decoder.pending <= 0:
            return []
        return list(self._repeats(self._previous, self._packet_times(self._previous.pts, None)))

    def _missing_before(self, pts: int, suspect: bool) -> list[int]:
        if not self._times:
            first = self._decoder.first_stamp
            if first is None or not 0 <= (first := first + self._timeline.offset) < pts:
                return []
            return [first, *self._packet_times(first, pts)] if suspect or self._decoder.resumed else []
        last, intervals = self._times[-1], self._intervals()
        count = round((pts - last) * len(intervals) / sum(intervals))
        steady = max(intervals) <= 1.55 * min(intervals)  # telecine alternates two fields with three
        if not suspect:
            if not (steady and count > 1 and len(intervals) > 1):
                return []
            if not self._decoder.skipped_data():  # a decoder, too, may drop a packet without a word
                return self._packet_times(last, pts) if self._decoder.frame_per_packet else []
        if steady and count <= _LONGEST_GAP and len(self._timeline.ahead) > 2:  # any cut file ends with a gap
            return [last + (pts - last) * index // count for index in range(1, count)]
        return self._packet_times(last, pts)

    def _intervals(self) -> list[int]:
        return [later - earlier for earlier, later in pairwise(self._times)] or [self._step]

    def _packet_times(self, after: int, before: int | None) -> list[int]:
        """The times of packets between two frames, but not those of second fields."""
        times, apart = [after], 0.6 * max(self._step, min(self._intervals()))
        for time in sorted(stamp + self._timeline.offset for stamp in self._decoder.stamps):
            if time - times[-1] > apart and (before is None or before - time > apart):
                times.append(time)
        return times[1:]

    def _repeats(self, shown: Placed, times: list[int]) -> Iterator[Placed]:
        decoded = replace(shown.decoded, damaged=True)
        for pts in times:
            self._times.append(pts)
            yield Placed(decoded, pts, self._step, shown.repaired)
