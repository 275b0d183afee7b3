"""The Python interface: a video's frames, or your own, through the engine that the command uses."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from skinseg_cli import cores
from skinseg_cli.config import Config
from skinseg_cli.engine.configured_method import ConfiguredMethod
from skinseg_cli.engine.pipeline import Segmented, segment_frames
from skinseg_cli.engine.settings import check_kinds, checked_config
from skinseg_cli.errors import UsageError
from skinseg_cli.measures.frame_metrics import Measurer, Metrics
from skinseg_cli.measures.region_rows import Region, measure_regions
from skinseg_cli.media.info import check_size
from skinseg_cli.media.labels import find_corrections
from skinseg_cli.media.source import Source, parse_position, parse_rate
from skinseg_cli.methods.observer import Observer
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Frame, MaskOptions, Only, Partition, Picture, Roi, Segmentation

FileName = str | os.PathLike[str]
Choice = str | int | Iterable[str | int]  # of regions, by kind or number


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """One frame's answer. Its arrays are the caller's to keep or to change."""

    frame: int
    time_s: float
    mask: np.ndarray  # (height, width) uint8: 255 skin, 0 not
    matte: np.ndarray | None  # like the mask, 0 to 255, with `soft=True`
    metrics: Metrics
    _picture: Picture
    _partition: Partition | None

    @property
    def regions(self) -> list[Region]:
        """The faces, hands and bodies, in the order of their numbers. They are measured only when asked for."""
        if self._partition is None:
            raise UsageError("regions need the guided method, a network that has parts, and regions=True")
        return measure_regions(self._picture, self._partition)

    def rgb(self) -> np.ndarray:
        """The frame itself, (height, width, 3) uint8, converted only when asked for."""
        return to_rgb(self._picture)


def segment(
    path: FileName,
    config: Config | FileName | None = None,
    *,
    start: int | float | str | None = None,
    end: int | float | str | None = None,
    fps: float | Fraction | str | None = None,
    title: int | None = None,
    partial: bool = False,
    transfer: str | None = None,
    roi: tuple[int, int, int, int] | None = None,
    soft: bool = False,
    grow: int = 0,
    feather: int = 0,
    corrections: FileName | None = None,
    only: Choice | None = None,
    regions: bool = True,
    light: bool = True,
    **settings: Any,
) -> Generator[Result, None, None]:
    """Yield a result for each frame of anything that `skinseg segment` reads. Stopping early ends the threads.

    `config` is a `Config` or a YAML file, and `settings` are its keys, which beat it: `method="paper", a_fg=0.5`.
    `start` and `end` are frame numbers (int), seconds (float) or text such as "1:30"; `end` itself is left out.
    `light=False` saves the cost of `cct_k` and `confidence`, and `regions=False` that of following the regions.
    """
    chosen = _config(config, settings)
    rate = None if fps is None else _rate(fps)
    source = Source(Path(path), title, rate, _position(start), _position(end), partial, transfer)
    options = _options(soft, roi, grow, feather, corrections, _only(only, chosen))
    measurer = Measurer(chosen, options.roi, light=light)
    return _results(segment_frames(source, [chosen], options=options), measurer, regions)


class Segmenter:
    """Segments the frames of one camera or video, handed over one at a time. It has nothing to close.

    The arguments are those of `segment`. `bgr=True` takes frames in OpenCV's order; `fps` only sets `time_s`.
    """

    def __init__(
        self,
        config: Config | FileName | None = None,
        *,
        fps: float | Fraction | str = 30,
        bgr: bool = False,
        roi: tuple[int, int, int, int] | None = None,
        soft: bool = False,
        grow: int = 0,
        feather: int = 0,
        corrections: FileName | None = None,
        only: Choice | None = None,
        regions: bool = True,
        light: bool = True,
        **settings: Any,
    ) -> None:
        if not (rate := _rate(fps)) > 0:
            raise UsageError(f"fps is {fps}; expected a rate above 0")
        self._config = replace(_config(config, settings), lookahead=0)
        self._time_base = 1 / Fraction(rate)
        self._bgr, self._regions = bgr, regions
        self._options = _options(soft, roi, grow, feather, corrections, _only(only, self._config))
        self._observer = Observer(self._config, threads=cores.share())
        self._measurer = Measurer(self._config, self._options.roi, light=light)
        self._method: ConfiguredMethod | None = None
        self._shape: tuple[int, ...] = ()
        self._count = 0

    def segment(self, image: np.ndarray) -> Result:
        """`image` is (height, width, 3) uint8. It is copied, so a camera may use its buffer again."""
        self._check(image)
        picture = Picture.from_rgb(image, bgr=self._bgr)
        if self._method is None:
            self._method = ConfiguredMethod(self._config, picture.width, picture.height, self._options)
            self._shape = image.shape
        frame = Frame(picture, self._count, self._count, 1, self._time_base)
        self._count += 1
        (observation,) = self._observer.push(picture)
        return _result(frame, self._method.segment(observation, frame), self._measurer, self._regions)

    def _check(self, image: object) -> None:
        name = f"frame {self._count}"
        if not isinstance(image, np.ndarray):
            raise UsageError(f"{name}: expected a NumPy array, not {type(image).__name__}")
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise UsageError(f"{name}: expected (height, width, 3) uint8, not {image.shape} {image.dtype}")
        if self._shape and image.shape != self._shape:
            raise UsageError(f"{name}: its shape is {image.shape}, not {self._shape}; a new size needs a new Segmenter")
        check_size(name, image.shape[1], image.shape[0])


def _results(
    frames: Generator[Segmented, None, None], measurer: Measurer, regions: bool
) -> Generator[Result, None, None]:
    with closing(frames):
        for frame, (found,) in frames:
            yield _result(frame, found, measurer, regions)


def _result(frame: Frame, found: Segmentation, measurer: Measurer, regions: bool) -> Result:
    """Regions are followed now, since a number depends on all the frames before, which are not kept."""
    metrics, partition = measurer.measure(frame, found), found.partition() if regions else None
    return Result(frame.number, frame.seconds, found.mask, found.matte, metrics, frame.picture, partition)


def _config(config: Config | FileName | None, settings: dict[str, Any]) -> Config:
    if isinstance(config, Config):
        return checked_config(None, **asdict(config) | settings)
    return checked_config(None if config is None else Path(config), **settings)


def _options(
    soft: bool,
    roi: tuple[int, int, int, int] | None,
    grow: int,
    feather: int,
    corrections: FileName | None,
    only: Only | None,
) -> MaskOptions:
    painted = () if corrections is None else find_corrections(Path(corrections))
    return MaskOptions(soft or bool(feather), _roi(roi), grow, feather, painted, only)


def _only(choice: Choice | None, config: Config) -> Only | None:
    if choice is None:
        return None
    check_kinds(config, "only")
    many = isinstance(choice, Iterable) and not isinstance(choice, str)
    return Only.parse(",".join(map(str, choice)) if many else str(choice))  # type: ignore[arg-type]


def _roi(roi: tuple[int, int, int, int] | None) -> Roi | None:
    """A face detector's box is often an array."""
    return None if roi is None else Roi.parse(",".join(map(str, roi)))


def _rate(fps: float | Fraction | str) -> float | Fraction:
    return parse_rate(fps) if isinstance(fps, str) else fps if isinstance(fps, Fraction) else float(fps)


def _position(value: int | float | Fraction | str | None) -> int | Fraction | None:
    if value is None or isinstance(value, Fraction):
        return value
    return parse_position(f"{value:.9f}" if isinstance(value, float) else str(value))
