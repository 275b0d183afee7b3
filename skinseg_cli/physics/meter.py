"""The light's colour temperature and the mask's confidence, frame by frame."""

import math
from typing import TYPE_CHECKING, NamedTuple

from skinseg_cli.kernels.chromaticity import sample_skin
from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.locus import average_locus, kelvin_at
from skinseg_cli.physics.shape import PersonShape, ShotShape, match
from skinseg_cli.records import Picture, Segmentation

if TYPE_CHECKING:
    from skinseg_cli.kernels.pixels import SkinSummary

SAMPLES = 300
MIN_SAMPLES = 12
LAMP_TOLERANCE = 0.025


class LightReading(NamedTuple):
    cct_k: float | None
    confidence: float | None


class LightMeter:
    """Reads one video's frames, in order."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        self._locus = calibration.locus() if calibration else average_locus()
        self._levels = linear_levels(calibration.gamma if calibration else None)
        self._person = PersonShape(calibration) if calibration else None
        self._shape: PersonShape | ShotShape | None = self._person

    def read(self, picture: Picture, segmentation: Segmentation, summary: "SkinSummary | None") -> LightReading:
        if segmentation.cut:
            self._shape = self._person
        if summary is None:
            return LightReading(None, None)
        step = max(round(math.sqrt(summary.pixels / SAMPLES)), 1)
        sample = sample_skin(picture, segmentation.mask, summary.box, step, self._levels, 4 * SAMPLES)
        if len(sample.points) < MIN_SAMPLES:
            return LightReading(None, None)
        place, distance = map(float, self._locus.locate(sample.colour))
        self._shape = self._shape or ShotShape(sample.covariance, round(place))
        cct = kelvin_at(place) if distance < LAMP_TOLERANCE else None
        return LightReading(cct, match(sample.covariance, self._shape.at(round(place))))
