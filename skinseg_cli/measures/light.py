"""The light's colour temperature and the mask's confidence, frame by frame."""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.measures.confidence import Cues, bundled_models
from skinseg_cli.physics.body_reflections import body_reflections
from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.expected_covariance import CalibratedCovariance, ShotCovariance, match
from skinseg_cli.physics.locus import TOLERANCE, average_locus, kelvin_at
from skinseg_cli.pixels import SkinSummary, sample_rgb
from skinseg_cli.records import Picture, Segmentation

SAMPLES = 300
OUTLINE_ROWS = 24
AREA_MEMORY = 60  # frames


class LightReading(NamedTuple):
    cct_k: float | None
    confidence: float | None


class LightMeter:
    """Reads one video's frames, in order."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        self._locus = calibration.locus() if calibration else average_locus()
        self._levels = linear_levels(calibration.gamma if calibration else None)
        self._calibrated = CalibratedCovariance(calibration) if calibration else None
        self._expected: CalibratedCovariance | ShotCovariance | None = self._calibrated
        self._usual_log_area: float | None = None

    def read(self, picture: Picture, segmentation: Segmentation, summary: SkinSummary | None) -> LightReading:
        """`summary` is `summarise`'s, of this mask."""
        cct, cues = self.inspect(picture, segmentation, summary)
        return LightReading(cct, bundled_models()(cues) if cues else None)

    def inspect(
        self, picture: Picture, segmentation: Segmentation, summary: SkinSummary | None
    ) -> tuple[float | None, Cues | None]:
        """As `read`, with the cues in place of the confidence that they give."""
        if segmentation.cut:
            self._expected, self._usual_log_area = self._calibrated, None
        if summary is None:
            return None, None

        cct = similarity = nearness = None
        skin = body_reflections(sample_rgb(picture, segmentation.mask, SAMPLES), self._levels)
        if skin.measurable:
            position, distance = map(float, self._locus.locate(skin.colour))
            self._expected = self._expected or ShotCovariance(skin.covariance, round(position))
            similarity = match(skin.covariance, self._expected.at(round(position)))
            nearness = -min(distance, 2 * TOLERANCE)
            cct = kelvin_at(position) if distance < TOLERANCE else None
        return cct, Cues(
            similarity,
            nearness,
            _smoothness(segmentation.mask, summary),
            self._steadiness(summary),
            segmentation.certainty,
        )

    def _steadiness(self, summary: SkinSummary) -> float:
        log_area = math.log(summary.pixels)
        usual = log_area if self._usual_log_area is None else self._usual_log_area
        self._usual_log_area = usual + (log_area - usual) / AREA_MEMORY
        return -abs(log_area - usual)


def _smoothness(mask: np.ndarray, summary: SkinSummary) -> float:
    """From how often a few rows cross the outline. A square scores about -0.7, and scattered specks -4."""
    left, top, width, height = summary.box
    step = max(height // OUTLINE_ROWS, 1)
    rows = mask[top + step // 2 : top + height : step, left : left + width]
    crossings = 2 * len(rows) + np.count_nonzero(rows[:, 1:] != rows[:, :-1])
    return -math.log(crossings * step / math.sqrt(summary.pixels))
