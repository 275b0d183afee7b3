"""What is measured on each frame."""

from dataclasses import dataclass
from pathlib import Path

from skinseg_cli.config import Config
from skinseg_cli.pixels import summarise
from skinseg_cli.records import Frame, Segmentation, Stage


@dataclass(frozen=True, slots=True)
class Metrics:
    """One row of the metrics file, after the frame's number and time. What needs skin is None without it."""

    skin_fraction: float  # of the whole frame
    mean_rgb: tuple[float, ...] | None  # 0 to 255, over every masked pixel
    bbox: tuple[int, ...] | None  # x, y, width, height
    stage: Stage
    cut: bool
    key_age: int | None
    parameters: tuple[float, ...] | None  # as records.PARAMETER_NAMES
    cct_k: float | None
    confidence: float | None
    damaged: bool
    time_repaired: bool


class Measurer:
    """Measures the frames of one video, in order. Without `light`, the physics is not even imported."""

    def __init__(self, config: Config, *, light: bool = True) -> None:
        self._meter = None
        if light:
            from skinseg_cli.measures.light import LightMeter
            from skinseg_cli.physics.calibration import load_calibration

            self._meter = LightMeter(load_calibration(Path(config.calibration)) if config.calibration else None)

    def measure(self, frame: Frame, found: Segmentation) -> Metrics:
        skin = summarise(frame.picture, found.mask)
        light = self._meter.read(frame.picture, found, skin) if self._meter else None
        return Metrics(
            skin_fraction=skin.pixels / found.mask.size if skin else 0.0,
            mean_rgb=tuple(map(float, skin.mean_rgb)) if skin else None,
            bbox=tuple(map(int, skin.box)) if skin else None,
            stage=found.stage,
            cut=found.cut,
            key_age=found.key_age,
            parameters=tuple(found.parameters.tolist()) if skin and found.parameters is not None else None,
            cct_k=light.cct_k if light else None,
            confidence=light.confidence if light else None,
            damaged=frame.damaged,
            time_repaired=frame.time_repaired,
        )
