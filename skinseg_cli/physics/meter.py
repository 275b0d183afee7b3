"""The light's colour temperature and the mask's confidence, frame by frame."""

from typing import NamedTuple

from skinseg_cli.kernels.chromaticity import body_reflections
from skinseg_cli.kernels.pixels import SkinSummary, sample_rgb
from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.locus import TOLERANCE, average_locus, kelvin_at
from skinseg_cli.physics.shape import PersonShape, ShotShape, match
from skinseg_cli.records import Picture, Segmentation

SAMPLES = 300
MIN_SAMPLES = 12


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

    def read(self, picture: Picture, segmentation: Segmentation, summary: SkinSummary | None) -> LightReading:
        if segmentation.cut:
            self._shape = self._person
        if summary is None:
            return LightReading(None, None)
        sample = body_reflections(sample_rgb(picture, segmentation.mask, SAMPLES), self._levels)
        if len(sample.points) < MIN_SAMPLES or sample.grey:
            return LightReading(None, None)
        place, distance = map(float, self._locus.locate(sample.colour))
        self._shape = self._shape or ShotShape(sample.covariance, round(place))
        cct = kelvin_at(place) if distance < TOLERANCE else None
        return LightReading(cct, match(sample.covariance, self._shape.at(round(place))))
