"""From the skin in a reference picture to a calibration: Störring and Granum, section 3.1."""

from typing import Any

import msgspec
import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.physics.body_reflections import BodyReflections, body_reflections
from skinseg_cli.physics.calibration import Calibration, CalibrationSettings, balanced_camera
from skinseg_cli.physics.camera import Camera, linear_levels
from skinseg_cli.physics.corners import CornerModel
from skinseg_cli.physics.eigenspace import chromaticity, covariance, coverage
from skinseg_cli.physics.locus import MIREDS, TOLERANCE, Locus, lit_skin
from skinseg_cli.physics.normality import lilliefors
from skinseg_cli.physics.spectra import DAYLIGHT_KELVIN

MIN_PIXELS = 500
MAX_SAMPLES = 100_000


def sample_reference(skin: np.ndarray, gamma: float | None) -> BodyReflections:
    """The body reflections among (count, 3) uint8 pixels, if there are enough of them and they have a colour."""
    if len(skin) < MIN_PIXELS:
        raise SkinsegError(f"too little skin: {len(skin)} pixels, of the {MIN_PIXELS} needed")
    sample = body_reflections(skin[:: len(skin) // MAX_SAMPLES + 1], linear_levels(gamma))
    if len(sample.points) < MIN_PIXELS:
        raise SkinsegError(
            f"too little skin: all but {len(sample.points)} of its pixels are too dark, clipped or highlights, "
            f"and {MIN_PIXELS} are needed"
        )
    if sample.grey:
        raise SkinsegError("the skin is grey; calibration needs a colour picture")
    return sample


def fit_calibration(
    sample: BodyReflections, settings: CalibrationSettings, sensitivities: np.ndarray | None = None
) -> Calibration:
    """Fit both models, so that the file can switch between them."""
    camera = balanced_camera(sensitivities, settings.white_balance_k)
    # The white balance is often not known, and a camera left at daylight sees extreme lamps beyond the locus's ends.
    if not (_is_skin(sample, camera) or _is_skin(sample, balanced_camera(sensitivities, DAYLIGHT_KELVIN))):
        raise SkinsegError("the masked pixels' colour is not that of skin under any white lamp")
    mean, spread = sample.points.mean(axis=0), covariance(sample.points)
    corners = CornerModel.fit(spread, camera, settings.cct_k)
    fields = msgspec.structs.asdict(settings) | {
        "colour": chromaticity(sample.colour),
        "mean": mean,
        "covariance": spread,
        "melanin": corners.melanin,
        "k": corners.k,
        "inside_ellipse": coverage(sample.points, mean, spread),
        "lilliefors": [lilliefors(values) for values in sample.points.T],
        "sensitivities": sensitivities,
    }
    rounded = {key: _rounded(value) for key, value in fields.items()}
    return msgspec.convert(rounded | {"pixels": len(sample.points)}, Calibration)


def _is_skin(sample: BodyReflections, camera: Camera) -> bool:
    return Locus(camera.sees(lit_skin(1e6 / MIREDS))).locate(sample.colour)[1] <= TOLERANCE


def _rounded(values: Any) -> Any:
    """Plain floats of six digits, so that the file is short and reads back as exactly this calibration."""
    if values is None or isinstance(values, str):
        return values
    return [_rounded(value) for value in values] if np.ndim(values) else float(f"{values:.6g}")
