"""Scores of frames, of clips and of a whole run. docs/evaluation.md defines each figure."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from skinseg_cli.records import TrackerStage
from skinseg_cli.scoring.counts import Counts
from skinseg_cli.scoring.score_names import METRICS, POOLED, RATES, SHAPES
from skinseg_cli.scoring.shapes import ShapeCounts

Figures = dict[str, float | None]

KEY_AGES = ((0, 0), (1, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, None))


@dataclass(frozen=True, slots=True)
class FrameScore:
    """One labelled frame. The stage and the key age are the method's, and so None for another tool's masks."""

    number: int
    counts: Counts
    stage: TrackerStage | None = None
    key_age: int | None = None
    shapes: ShapeCounts = field(default_factory=ShapeCounts)  # a sweep does without

    def as_json(self) -> dict[str, Any]:
        figures = {name: getattr(self.counts, name) for name in METRICS}
        figures |= {name: getattr(self.shapes, name) for name in SHAPES}
        return {"frame": self.number, **figures, **self.counts._asdict(), "stage": self.stage, "key_age": self.key_age}


@dataclass(frozen=True)
class ClipScore:
    """One clip or still. The last three fields are shares, taken over every frame, labelled or not."""

    name: str
    frames: int
    labelled: Sequence[FrameScore]
    marked: float | None = None
    flicker: float | None = None
    key_frames: float | None = None

    @cached_property
    def figures(self) -> Figures:
        figures: Figures = {}
        for name in RATES:
            rates = [getattr(frame.counts, name) for frame in self.labelled if frame.counts.trace is not None]
            figures |= {name: mean(rates), f"{name}_std": statistics.pstdev(rates) if rates else None}
        figures |= pooled_figures(self.labelled)
        return figures | {"marked": self.marked, "flicker": self.flicker, "key_frames": self.key_frames}

    def as_json(self) -> dict[str, Any]:
        labelled = [frame.as_json() for frame in self.labelled]
        return {"name": self.name, "frames": self.frames, **self.figures, "labelled": labelled}


class KeyAge(NamedTuple):
    """The labelled frames that lie `first` to `last` frames after a key frame, and their mean F1."""

    first: int
    last: int | None
    frames: int
    f1: float | None


class Wins(NamedTuple):
    wins: int
    ties: int
    losses: int


@dataclass(frozen=True)
class Scores:
    """One method's scores on a set of clips."""

    method: str
    clips: Sequence[ClipScore]

    @property
    def labelled(self) -> list[FrameScore]:
        return [frame for clip in self.clips for frame in clip.labelled]

    @cached_property
    def mean(self) -> Figures:
        return mean_figures([clip.figures for clip in self.clips])

    @property
    def by_key_age(self) -> list[KeyAge]:
        aged = [(frame.key_age, frame.counts.f1) for frame in self.labelled if frame.counts.skin]
        groups = []
        for first, last in KEY_AGES:
            f1s = [f1 for age, f1 in aged if age is not None and first <= age and (last is None or age <= last)]
            if f1s:
                groups.append(KeyAge(first, last, len(f1s), mean(f1s)))
        return groups

    def gains(self, other: "Scores", metric: str) -> list[float | None]:
        """By how much each clip scores above the same clip in `other`."""
        pairs = zip(self.clips, other.clips, strict=True)
        return [difference(ours.figures[metric], theirs.figures[metric]) for ours, theirs in pairs]

    def wins(self, other: "Scores", metric: str) -> Wins:
        gains = [gain for gain in self.gains(other, metric) if gain is not None]
        return Wins(sum(gain > 0 for gain in gains), gains.count(0), sum(gain < 0 for gain in gains))

    def as_json(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "mean": self.mean,
            "pooled": pooled_figures(self.labelled),
            "by_key_age": [group._asdict() for group in self.by_key_age],
            "clips": [clip.as_json() for clip in self.clips],
        }


def pooled_figures(frames: Sequence[FrameScore]) -> Figures:
    counts = Counts.pooled(frame.counts for frame in frames)
    shapes = ShapeCounts.pooled(frame.shapes for frame in frames)
    return {name: getattr(counts, name) for name in POOLED} | {name: getattr(shapes, name) for name in SHAPES}


def mean_figures(clips: Sequence[Figures]) -> Figures:
    return {name: mean(clip[name] for clip in clips) for name in clips[0]}


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that exist. The sum is exact, so their order does not matter."""
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second
