"""The light's colour temperature and the mask's confidence, frame by frame."""

from typing import NamedTuple

from skinseg_cli.measures.confidence import Cues, EmptyCues, confidence
from skinseg_cli.measures.cues import CueReader
from skinseg_cli.physics.body_reflections import body_reflections
from skinseg_cli.physics.calibration import Calibration
from skinseg_cli.physics.camera import linear_levels
from skinseg_cli.physics.expected_covariance import CalibratedCovariance, ShotCovariance, match
from skinseg_cli.physics.locus import TOLERANCE, average_locus, kelvin_at
from skinseg_cli.pixels import SkinSummary, sample_rgb
from skinseg_cli.records import Picture, Roi, Segmentation

SAMPLES = 300


class LightReading(NamedTuple):
    cct_k: float | None
    confidence: float


class LightMeter:
    """Reads one video's frames, in order."""

    def __init__(self, calibration: Calibration | None = None, roi: Roi | None = None) -> None:
        self._locus = calibration.locus() if calibration else average_locus()
        self._levels = linear_levels(calibration.gamma if calibration else None)
        self._calibrated = CalibratedCovariance(calibration) if calibration else None
        self._expected: CalibratedCovariance | ShotCovariance | None = self._calibrated
        self._cues = CueReader(roi)

    def read(self, picture: Picture, segmentation: Segmentation, summary: SkinSummary | None) -> LightReading:
        """`summary` is `summarise`'s, of this mask."""
        cct, cues = self.inspect(picture, segmentation, summary)
        return LightReading(cct, confidence(cues))

    def inspect(
        self, picture: Picture, segmentation: Segmentation, summary: SkinSummary | None
    ) -> tuple[float | None, Cues]:
        """As `read`, with the cues in place of the confidence that they give."""
        if segmentation.cut:
            self._expected = self._calibrated
        cues = self._cues.read(picture, segmentation, summary)
        if summary is None or isinstance(cues, EmptyCues):
            return None, cues
        skin = body_reflections(sample_rgb(picture, segmentation.mask, SAMPLES), self._levels)
        if not skin.measurable:
            return None, cues

        position, distance = map(float, self._locus.locate(skin.colour))
        self._expected = self._expected or ShotCovariance(skin.covariance, round(position))
        similarity = match(skin.covariance, self._expected.at(round(position)))
        cct = kelvin_at(position) if distance < TOLERANCE else None
        return cct, cues._replace(match=similarity)
