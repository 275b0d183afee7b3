"""What is measured on each shot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Annotated

from skinseg_cli.measures.columns import Column
from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.measures.region_rows import RegionRow
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.write.clock import timecode_at
from skinseg_cli.records import Frame, Kind


class Shot:
    """Running totals over the frames of a shot, in memory that does not grow with its length."""

    def __init__(self, number: int, info: VideoInfo, first: Frame) -> None:
        self.number, self.info, self.first, self.last = number, info, first, first
        self.frames = 0
        self.total_skin = self.peak_skin = self.total_confidence = 0.0
        self.lowest_confidence = 1.0
        # How many frames had each value.
        self.faces, self.hands, self.face_heights, self.kelvins = (Counter[int]() for _ in range(4))

    def add(self, measured: MeasuredFrame) -> None:
        metrics = measured.metrics
        assert metrics.confidence is not None
        self.last = measured.frame
        self.frames += 1
        self.total_skin += metrics.skin_fraction
        self.peak_skin = max(self.peak_skin, metrics.skin_fraction)
        self.total_confidence += metrics.confidence
        self.lowest_confidence = min(self.lowest_confidence, metrics.confidence)
        if metrics.cct_k is not None:
            self.kelvins[round(metrics.cct_k)] += 1
        if measured.regions is not None:
            self._count(measured.regions)

    def _count(self, regions: Sequence[RegionRow]) -> None:
        heights = [region.bbox[3] for region in regions if region.kind is Kind.FACE]
        self.faces[len(heights)] += 1
        self.hands[sum(region.kind is Kind.HAND for region in regions)] += 1
        self.face_heights[max(heights, default=0)] += 1


def _median(counts: Counter[int]) -> int | None:
    """The upper of the middle two, so that a face which is there for half the shot counts."""
    values, half = sorted(counts), counts.total() / 2
    running = accumulate(counts[value] for value in values)
    return next((value for value, count in zip(values, running, strict=True) if count > half), None)


def _face_height(shot: Shot) -> float | None:
    height = _median(shot.face_heights)
    return None if height is None else height / shot.info.height


def _timecode(info: VideoInfo, frame: Frame) -> str | None:
    """The source's own or, without one, the time on a player's clock in frames of the nominal rate."""
    by_clock = replace(frame, number=max(round((frame.seconds - info.origin) * info.rate), 0))
    return timecode_at(info, frame) or timecode_at(replace(info, timecode="00:00:00:00"), by_clock)


@dataclass(frozen=True, slots=True)
class ShotRow:
    """One row of the shots file. The faces and hands are None where the method has no kinds."""

    shot: Annotated[int, Column("d", lambda shot: shot.number)]
    first_frame: Annotated[int, Column("d", lambda shot: shot.first.number)]
    last_frame: Annotated[int, Column("d", lambda shot: shot.last.number)]
    frames: Annotated[int, Column("d", lambda shot: shot.frames)]
    first_time_s: Annotated[float, Column("z.6f", lambda shot: shot.first.seconds)]
    last_time_s: Annotated[float, Column("z.6f", lambda shot: shot.last.seconds)]
    first_timecode: Annotated[str | None, Column("s", lambda shot: _timecode(shot.info, shot.first))]
    last_timecode: Annotated[str | None, Column("s", lambda shot: _timecode(shot.info, shot.last))]
    mean_skin_fraction: Annotated[float, Column("z.8f", lambda shot: shot.total_skin / shot.frames)]
    peak_skin_fraction: Annotated[float, Column("z.8f", lambda shot: shot.peak_skin)]
    faces: Annotated[int | None, Column("d", lambda shot: _median(shot.faces))]
    hands: Annotated[int | None, Column("d", lambda shot: _median(shot.hands))]
    face_height: Annotated[float | None, Column("z.4f", _face_height)]
    cct_k: Annotated[int | None, Column("d", lambda shot: _median(shot.kelvins))]
    mean_confidence: Annotated[float, Column("z.4f", lambda shot: shot.total_confidence / shot.frames)]
    lowest_confidence: Annotated[float, Column("z.4f", lambda shot: shot.lowest_confidence)]
