"""A video's painted frames: checked before any work, handed out as their frames pass, and none lost in silence."""

import math
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import check_shape, read_correction
from skinseg_cli.media.source import Source
from skinseg_cli.records import Corrections


class CorrectionFiles:
    """`first` corrects the first frame read, whatever its number."""

    def __init__(self, numbered: Corrections, first: Path | None, width: int, height: int) -> None:
        self._waiting, self._first, self._shape = dict(numbered), first, (height, width)
        self._read_frames: list[int] = []  # the first and the last
        for path in self._waiting.values():
            self._read(path)
        if first:
            self._read(first)

    def take(self, number: int) -> list[np.ndarray]:
        """The labels that correct the next frame."""
        paths = None if self._read_frames else self._first, self._waiting.pop(number, None)
        self._read_frames = [*(self._read_frames[:1] or [number]), number]
        return [self._read(path) for path in paths if path]

    def check_all_taken(self, source: Source) -> list[str]:
        """Call this after the last frame. Gives a note of those that were left out with their frames."""
        if not self._waiting or not self._read_frames:
            return []
        first, last = self._read_frames
        cut_short = source.partial or (source.end is not None and not isinstance(source.end, int))
        end = last + 1 if cut_short else source.end or math.inf  # the first frame that was not asked for
        for number, path in self._waiting.items():
            if not ((number < first and source.start) or number >= end):
                raise SkinsegError(f"{path}: {source.name} has no frame {number}; those read are {first} to {last}")
        count, example = len(self._waiting), self._waiting[min(self._waiting)]
        return [f"passed over {count} correction(s) outside frames {first} to {last}, such as {example}"]

    def _read(self, path: Path) -> np.ndarray:
        label = read_correction(path)
        check_shape(f"{path}: the correction", label.shape, "the video", self._shape)
        return label
