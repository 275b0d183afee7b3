"""What the plots show of a clip, gathered as it streams past, in memory that does not grow with its length."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from skinseg_cli.pixels import sample_rgb, to_rgb
from skinseg_cli.records import BACKGROUND, SKIN, Frame, Picture, TrackerStage
from skinseg_cli.scoring.counts import Counts

Item = TypeVar("Item")

WORST_FRAMES = 4
THUMBNAIL_SIDE = 640
ERROR_COLOURS = {"false skin": (255, 60, 0), "missed skin": (0, 140, 255), "found skin": (255, 255, 255)}


class EvenSample(Generic[Item]):
    """Items from evenly spaced frames of a clip of unknown length: at most `limit`, and at least half as many."""

    def __init__(self, limit: int) -> None:
        self.items: dict[int, Item] = {}
        self._limit, self._stride, self._offered = limit, 1, 0

    def offer(self, number: int, make: Callable[[], Item]) -> None:
        if self._offered % self._stride == 0:
            self.items[number] = make()
        if len(self.items) > self._limit:
            self.items, self._stride = dict(list(self.items.items())[::2]), 2 * self._stride
        self._offered += 1


class ColourSample(NamedTuple):
    jpeg: bytes
    skin: np.ndarray  # (N, 3) RGB, from under the mask


class ErrorMap(NamedTuple):
    rank: tuple[float, int]  # lowest is worst
    number: int
    counts: Counts
    jpeg: bytes


class PlotData:
    def __init__(self) -> None:
        self.colours: EvenSample[ColourSample] = EvenSample(8)
        self.parameters: EvenSample[np.ndarray | None] = EvenSample(2000)
        self.restarts: EvenSample[None] = EvenSample(100)
        self.worst: list[ErrorMap] = []

    def add(self, frame: Frame, mask: np.ndarray, stage: TrackerStage | None, parameters: np.ndarray | None) -> None:
        picture = frame.picture
        if stage is TrackerStage.RESTART:
            self.restarts.offer(frame.number, lambda: None)
        self.parameters.offer(frame.number, lambda: None if parameters is None else parameters.copy())
        self.colours.offer(
            frame.number, lambda: ColourSample(_thumbnail(to_rgb(picture), picture), sample_rgb(picture, mask, 1500))
        )

    def add_labelled(self, frame: Frame, mask: np.ndarray, label: np.ndarray, counts: Counts) -> None:
        # Without skin there is no F1: such a frame is as bad as can be if anything is marked, and otherwise faultless.
        f1 = counts.f1 if counts.f1 is not None else 0 if counts.false_skin else math.inf
        rank = (f1, -counts.false_skin - counts.missed_skin)
        if len(self.worst) < WORST_FRAMES or rank < self.worst[-1].rank:
            jpeg = _thumbnail(colour_errors(to_rgb(frame.picture), mask, label), frame.picture)
            self.worst = sorted([*self.worst, ErrorMap(rank, frame.number, counts, jpeg)])[:WORST_FRAMES]


def colour_errors(rgb: np.ndarray, mask: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The picture in dim grey, so that nothing in it can pass for the colours of ERROR_COLOURS laid over it."""
    shown = np.repeat(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None] * 0.55, 3, axis=2)
    marked = mask != 0
    regions = (marked & (label == BACKGROUND), ~marked & (label == SKIN), marked & (label == SKIN))
    for region, colour in zip(regions, ERROR_COLOURS.values(), strict=True):
        shown[region] = 0.55 * shown[region] + 0.69 * np.array(colour)
    return shown.astype(np.uint8)


def _thumbnail(rgb: np.ndarray, picture: Picture) -> bytes:
    """Small, with square pixels, and compressed, since a folder of stills leaves one for each."""
    width, height = picture.width * picture.pixel_aspect, picture.height
    scale = min(1, THUMBNAIL_SIDE / max(width, height))
    small = cv2.resize(rgb, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR))[1].tobytes()
