"""One clip's masks against its labels: the work that is sent to a worker."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import LabelReader
from skinseg_cli.media.source import Source
from skinseg_cli.records import Frame, TrackerStage
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.counts import Counts
from skinseg_cli.scoring.flicker import FlickerMeter
from skinseg_cli.scoring.mask_files import read_masks
from skinseg_cli.scoring.plot_data import PlotData
from skinseg_cli.scoring.scores import ClipScore, Figures, FrameScore
from skinseg_cli.scoring.shapes import ShapeCounts


@dataclass(frozen=True)
class ClipPass:
    """One reading of a clip, and the configs to run on it. With none, the clip's own file of masks is scored."""

    clip: Clip
    configs: Sequence[Config]
    keep_plot_data: bool = False

    def __str__(self) -> str:
        return str(self.clip.path)


class _MaskedFrame(NamedTuple):
    frame: Frame
    mask: np.ndarray
    stage: TrackerStage | None = None
    key_age: int | None = None
    parameters: np.ndarray | None = None


def score_clip(clip_pass: ClipPass) -> tuple[ClipScore, PlotData | None]:
    """Every figure, from every frame, for one config."""
    clip, labels = clip_pass.clip, _Labels(clip_pass.clip)
    flicker = FlickerMeter() if clip.masks != clip.path else None  # masks alone do not show where the picture moves
    plot_data = PlotData() if clip_pass.keep_plot_data else None
    labelled, marked, pixels, key_frames = [], 0, 0, 0
    with closing(_masked_frames(clip_pass)) as frames:
        for frame, mask, stage, key_age, parameters in frames:
            marked, pixels = marked + int(np.count_nonzero(mask)), pixels + mask.size
            key_frames += key_age == 0
            if flicker:
                flicker.add(frame.picture, mask)
            if plot_data:
                plot_data.add(frame, mask, stage, parameters)
            if (label := labels.take(frame)) is not None:
                counts = Counts.of(mask, label)
                labelled.append(FrameScore(frame.number, counts, stage, key_age, ShapeCounts.of(mask, label)))
                if plot_data:
                    plot_data.add_labelled(frame, mask, label, counts)
    labels.check_all_taken()
    shares = marked / pixels, flicker.flicker if flicker else None, key_frames / labels.frames or None
    return ClipScore(clip.name, labels.frames, labelled, *shares), plot_data


def score_configs(clip_pass: ClipPass) -> list[Figures]:
    """Only the figures of `Counts`, for many configs, from one pass that ends at the last label."""
    labels = _Labels(clip_pass.clip)
    labelled: list[list[FrameScore]] = [[] for _ in clip_pass.configs]
    with closing(segment_frames(Source(clip_pass.clip.path), clip_pass.configs)) as frames:
        for frame, results in frames:
            if (label := labels.take(frame)) is not None:
                for scores, result in zip(labelled, results, strict=True):
                    scores.append(FrameScore(frame.number, Counts.of(result.mask, label)))
            if not labels.waiting:
                break
    labels.check_all_taken()
    return [ClipScore(clip_pass.clip.name, labels.frames, scores).figures for scores in labelled]


def _masked_frames(clip_pass: ClipPass) -> Generator[_MaskedFrame, None, None]:
    if clip_pass.configs:
        with closing(segment_frames(Source(clip_pass.clip.path), clip_pass.configs)) as frames:
            for frame, (result,) in frames:
                yield _MaskedFrame(frame, result.mask, result.stage, result.key_age, result.parameters)
    else:
        assert clip_pass.clip.masks
        with closing(read_masks(clip_pass.clip.path, clip_pass.clip.masks, clip_pass.clip.mask_legend)) as pairs:
            for frame, mask in pairs:
                yield _MaskedFrame(frame, mask)


class _Labels:
    """Hands out a clip's labels as their frames pass, and lets none go unused."""

    def __init__(self, clip: Clip) -> None:
        self.waiting, self._path = dict(clip.labels), clip.path
        self._reader = LabelReader(clip.legend)
        self.frames = self._last = 0

    def take(self, frame: Frame) -> np.ndarray | None:
        self.frames, self._last = self.frames + 1, frame.number
        if (path := self.waiting.pop(frame.number, None)) is None:
            return None
        return self._reader.read(path, (frame.picture.height, frame.picture.width), of=self._path)

    def check_all_taken(self) -> None:
        if self.waiting:
            path = self.waiting[min(self.waiting)]
            raise SkinsegError(f"{path}: {self._path} has no such frame; its last is {self._last}")
