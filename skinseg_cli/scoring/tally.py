"""One clip's masks against its labels: the work that is sent to a worker."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from skinseg_cli.batch.workers import run_jobs
from skinseg_cli.config import Config
from skinseg_cli.cores import default_workers
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import read_mask
from skinseg_cli.media.source import Source
from skinseg_cli.records import Frame, Stage
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.counts import Counts
from skinseg_cli.scoring.evidence import Evidence
from skinseg_cli.scoring.flicker import FlickerMeter
from skinseg_cli.scoring.mask_files import read_masks
from skinseg_cli.scoring.scores import ClipScore, Figures, FrameScore

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    """A clip and the settings to run on it. With no settings, the clip's own file of masks is scored."""

    clip: Clip
    configs: Sequence[Config]
    keep_evidence: bool = False

    def __str__(self) -> str:
        return str(self.clip.path)


@dataclass(frozen=True)
class Workers:
    """Where jobs run, and whom to tell as each clip is done."""

    jobs: int | None = None
    scheduler: str | None = None
    advance: Callable[[int], object] = lambda count: None

    @property
    def local(self) -> int:
        """How many there are on this machine."""
        return 0 if self.scheduler else self.jobs or default_workers()

    def run(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """The results in the jobs' order. No figure is worth having without every clip, so a failure stops all."""
        results, left = {}, Counter(job.clip.name for job in jobs)
        with closing(run_jobs(function, jobs, workers=self.jobs, scheduler=self.scheduler)) as finished:
            for job, result in finished:
                if isinstance(result, SkinsegError):
                    raise result
                results[id(job)] = result
                left[job.clip.name] -= 1
                self.advance(int(left[job.clip.name] == 0))
        return [results[id(job)] for job in jobs]


class _Answer(NamedTuple):
    frame: Frame
    mask: np.ndarray
    stage: Stage | None = None
    key_age: int | None = None
    parameters: np.ndarray | None = None


def score_clip(job: Job) -> tuple[ClipScore, Evidence | None]:
    """Every figure, from every frame, for one setting."""
    clip, labels = job.clip, _Labels(job.clip)
    flicker = FlickerMeter() if clip.masks != clip.path else None  # masks alone do not show where the picture moves
    evidence = Evidence() if job.keep_evidence else None
    labelled, marked, pixels, key_frames = [], 0, 0, 0
    with closing(_answers(job)) as answers:
        for frame, mask, stage, key_age, parameters in answers:
            marked, pixels = marked + int(np.count_nonzero(mask)), pixels + mask.size
            key_frames += key_age == 0
            if flicker:
                flicker.add(frame.picture, mask)
            if evidence:
                evidence.add(frame, mask, stage, parameters)
            if (label := labels.take(frame)) is not None:
                labelled.append(FrameScore(frame.number, Counts.of(mask, label), stage, key_age))
                if evidence:
                    evidence.add_labelled(frame, mask, label, labelled[-1].counts)
    labels.check_all_taken()
    shares = marked / pixels, flicker.flicker if flicker else None, key_frames / labels.frames or None
    return ClipScore(clip.name, labels.frames, labelled, *shares), evidence


def score_settings(job: Job) -> list[Figures]:
    """Only the figures that labels give, for many settings, from one pass that ends at the last label."""
    labels = _Labels(job.clip)
    labelled: list[list[FrameScore]] = [[] for _ in job.configs]
    with closing(segment_frames(Source(job.clip.path), job.configs)) as frames:
        for frame, results in frames:
            if (label := labels.take(frame)) is not None:
                for scores, result in zip(labelled, results, strict=True):
                    scores.append(FrameScore(frame.number, Counts.of(result.mask, label)))
            if not labels.waiting:
                break
    labels.check_all_taken()
    return [ClipScore(job.clip.name, labels.frames, scores).figures for scores in labelled]


def _answers(job: Job) -> Generator[_Answer, None, None]:
    if job.configs:
        with closing(segment_frames(Source(job.clip.path), job.configs)) as frames:
            for frame, (result,) in frames:
                yield _Answer(frame, result.mask, result.stage, result.key_age, result.parameters)
    else:
        assert job.clip.masks
        with closing(read_masks(job.clip.path, job.clip.masks)) as pairs:
            for frame, mask in pairs:
                yield _Answer(frame, mask)


class _Labels:
    """Hands out a clip's labels as their frames pass, and lets none go unused."""

    def __init__(self, clip: Clip) -> None:
        self.waiting, self._path = dict(clip.labels), clip.path
        self.frames = self._last = 0

    def take(self, frame: Frame) -> np.ndarray | None:
        self.frames, self._last = self.frames + 1, frame.number
        if (path := self.waiting.pop(frame.number, None)) is None:
            return None
        label, picture = read_mask(path), frame.picture
        if label.shape != (picture.height, picture.width):
            sizes = f"{label.shape[1]}x{label.shape[0]}, but {self._path} is {picture.width}x{picture.height}"
            raise SkinsegError(f"{path}: the label is {sizes}")
        return label

    def check_all_taken(self) -> None:
        if self.waiting:
            path = self.waiting[min(self.waiting)]
            raise SkinsegError(f"{path}: {self._path} has no such frame; its last is {self._last}")
