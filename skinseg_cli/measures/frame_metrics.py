"""What is measured on each frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

from skinseg_cli.config import Config
from skinseg_cli.measures.columns import Column, measure
from skinseg_cli.measures.light import LightMeter, LightReading
from skinseg_cli.measures.region_rows import Region, measure_regions
from skinseg_cli.physics.calibration import load_calibration
from skinseg_cli.pixels import SkinSummary, summarise
from skinseg_cli.records import PARAMETER_NAMES, Frame, Roi, Segmentation, TrackerStage


class _Readings(NamedTuple):
    """What the metrics are taken from."""

    frame: Frame
    found: Segmentation
    skin: SkinSummary | None
    light: LightReading | None


@dataclass(frozen=True, slots=True)
class FrameTime:
    """The columns with which a frame's row begins."""

    frame: Annotated[int, Column("d", lambda frame: frame.number)]
    time_s: Annotated[float, Column("z.6f", lambda frame: frame.seconds)]


def _parameters(of: _Readings) -> tuple[float, ...] | None:
    return tuple(of.found.parameters.tolist()) if of.skin and of.found.parameters is not None else None


@dataclass(frozen=True, slots=True)
class Metrics:
    """One row of the metrics file, after the frame's number and time. What needs skin is None without it."""

    skin_fraction: Annotated[float, Column("z.8f", lambda of: of.skin.pixels / of.found.mask.size if of.skin else 0.0)]
    mean_rgb: Annotated[
        tuple[float, ...] | None,  # 0 to 255, over every masked pixel
        Column("z.5f", lambda of: of.skin and tuple(map(float, of.skin.mean_rgb)), ("mean_r", "mean_g", "mean_b")),
    ]
    bbox: Annotated[
        tuple[int, ...] | None,
        Column("d", lambda of: of.skin and tuple(map(int, of.skin.box)), ("bbox_x", "bbox_y", "bbox_w", "bbox_h")),
    ]
    stage: Annotated[TrackerStage, Column("s", lambda of: of.found.stage)]
    cut: Annotated[bool, Column("d", lambda of: of.found.cut)]
    key_age: Annotated[int | None, Column("d", lambda of: of.found.key_age)]
    parameters: Annotated[tuple[float, ...] | None, Column("z.5f", _parameters, PARAMETER_NAMES)]
    cct_k: Annotated[float | None, Column("z.0f", lambda of: of.light and of.light.cct_k)]
    confidence: Annotated[float | None, Column("z.4f", lambda of: of.light and of.light.confidence)]
    damaged: Annotated[bool, Column("d", lambda of: of.frame.damaged)]
    time_repaired: Annotated[bool, Column("d", lambda of: of.frame.time_repaired)]


class Measurer:
    """Measures every frame of one video, in order. Without `light`, `cct_k` and `confidence` are None."""

    def __init__(self, config: Config, roi: Roi | None = None, *, light: bool = True) -> None:
        self._config, self._roi, self._light = config, roi, light

    @cached_property
    def _meter(self) -> LightMeter:
        """Made on the first reading, which a run that only writes masks never takes."""
        return LightMeter(load_calibration(self._config.calibration) if self._config.calibration else None, self._roi)

    def measure(self, frame: Frame, found: Segmentation) -> Metrics:
        skin = summarise(frame.picture, found.mask)
        light = self._meter.read(frame.picture, found, skin) if self._light else None
        return measure(Metrics, _Readings(frame, found, skin, light))


class MeasuredFrame:
    """A frame as the sinks share it: each measure is taken when the first of them reads it, and not otherwise.

    Measures remember the frames before, so a sink that reads one reads it on every frame.
    """

    __slots__ = ("_measurer", "_metrics", "_regions", "found", "frame")

    def __init__(self, frame: Frame, found: Segmentation, measurer: Measurer) -> None:
        self.frame, self.found, self._measurer = frame, found, measurer
        self._metrics: Metrics | None = None
        self._regions: list[Region] | None = None

    @property
    def metrics(self) -> Metrics:
        if self._metrics is None:
            self._metrics = self._measurer.measure(self.frame, self.found)
        return self._metrics

    @property
    def regions(self) -> list[Region] | None:
        """In order of their numbers. None where the method or its network has no kinds."""
        if self._regions is None and (partition := self.found.partition()):
            self._regions = measure_regions(self.frame.picture, partition)
        return self._regions
