"""One person's skin before one camera, and the file that keeps it."""

from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
import yaml
from msgspec import Meta
from numpy.typing import ArrayLike

from skinseg_cli.errors import UsageError
from skinseg_cli.physics.camera import Camera
from skinseg_cli.physics.corners import CornerModel
from skinseg_cli.physics.eigenspace import with_blue
from skinseg_cli.physics.locus import MIREDS, Locus, lit_skin
from skinseg_cli.physics.spectra import MAX_KELVIN, MIN_KELVIN, WAVELENGTHS, blackbody
from skinseg_cli.physics.von_kries import relight
from skinseg_cli.yaml_file import read_yaml

FORMAT_VERSION = 1
MIN_GAMMA, MAX_GAMMA = 1, 3

Model = Literal["von-kries", "paper"]
DEFAULT_MODEL: Model = "von-kries"
_Share = Annotated[float, Meta(ge=0, le=1)]
_Signed = Annotated[float, Meta(ge=-1, le=1)]
_Factor = Annotated[float, Meta(gt=0, le=1e12)]
_Curves = Annotated[
    tuple[tuple[_Signed, _Signed, _Signed], ...], Meta(min_length=len(WAVELENGTHS), max_length=len(WAVELENGTHS))
]


class CalibrationSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How the reference picture was taken, and which model carries its covariance to other lamps."""

    cct_k: float
    white_balance_k: float
    gamma: float | None = None  # None: sRGB's curve
    model: Model = DEFAULT_MODEL

    def __post_init__(self) -> None:
        for name, kelvin in (("cct_k", self.cct_k), ("white_balance_k", self.white_balance_k)):
            if not MIN_KELVIN <= kelvin <= MAX_KELVIN:
                raise ValueError(f"{name} is {kelvin:g}; expected {MIN_KELVIN} to {MAX_KELVIN} kelvin")
        if self.gamma is not None and not MIN_GAMMA <= self.gamma <= MAX_GAMMA:
            raise ValueError(f"gamma is {self.gamma:g}; expected {MIN_GAMMA} to {MAX_GAMMA}")
        if self.model not in get_args(Model):
            raise ValueError(f"model is {self.model}; expected {' or '.join(get_args(Model))}")


class Calibration(CalibrationSettings, frozen=True, kw_only=True):
    """What a reference picture under a known light says about a person's skin."""

    colour: tuple[_Share, _Share]  # r and g of the mean linear colour
    mean: tuple[_Share, _Share]  # of the pixels' r and g
    covariance: tuple[tuple[_Share, _Signed], tuple[_Signed, _Share]]
    melanin: tuple[_Share, _Share]  # fitted to the covariance's shape alone: no measure of skin tone
    k: tuple[_Factor, _Factor]
    pixels: int  # this and the next two describe the reference picture, for the reader only
    inside_ellipse: _Share
    lilliefors: tuple[float, float]
    sensitivities: _Curves | None = None  # R, G and B at each of WAVELENGTHS; None: sRGB

    def __post_init__(self) -> None:
        super().__post_init__()
        (rr, rg), (gr, gg) = self.covariance
        if rg != gr or rg * rg > rr * gg * (1 + 1e-4):
            raise ValueError("covariance is not a covariance matrix")
        if max(sum(self.colour), sum(self.mean)) > 1 + 1e-5:
            raise ValueError("r and g sum to more than 1 in colour or mean")
        if self.sensitivities is not None and not Camera.raw(np.array(self.sensitivities)).sees_every_lamp():
            raise ValueError("sensitivities leave a channel without a signal")

    @property
    def camera(self) -> Camera:
        return balanced_camera(self.sensitivities, self.white_balance_k)

    def locus(self) -> Locus:
        """Through this person's measured colour: the model gives only how it moves with the light."""
        colours, _ = relight(self.camera, np.array(self.colour), lit_skin(self.cct_k), lit_skin(1e6 / MIREDS))
        return Locus(with_blue(colours))

    def mean_at(self, kelvin: ArrayLike) -> np.ndarray:
        """The mean chromaticity, (..., 2), expected under each lamp."""
        return relight(self.camera, np.array(self.mean), lit_skin(self.cct_k), lit_skin(kelvin))[0]

    def covariance_at(self, kelvin: ArrayLike) -> np.ndarray:
        """The covariance, (..., 2, 2), expected under each lamp."""
        if self.model == "paper":
            return CornerModel(self.melanin, self.k).predict(self.camera, kelvin)
        _, jacobian = relight(self.camera, np.array(self.mean), blackbody(self.cct_k), blackbody(kelvin))
        return jacobian @ np.array(self.covariance) @ jacobian.mT

    def to_yaml(self) -> str:
        """The text of the file that `load_calibration` reads."""
        document = {"format_version": FORMAT_VERSION} | msgspec.to_builtins(self)
        return yaml.safe_dump(document, sort_keys=False, default_flow_style=None)


def balanced_camera(sensitivities: ArrayLike | None, white_balance_k: float) -> Camera:
    camera = Camera.srgb() if sensitivities is None else Camera.raw(np.array(sensitivities))
    return camera.balanced(blackbody(white_balance_k))


def load_calibration(path: str | Path) -> Calibration:
    """Read a file that `skinseg calibrate` wrote."""
    document = read_yaml(Path(path))
    version = document.pop("format_version", None)
    if version is None:
        raise UsageError(f"{path}: not a calibration, as it has no format_version; skinseg calibrate makes one")
    if str(version) != str(FORMAT_VERSION):
        raise UsageError(f"{path}: format_version is {version!r}; this skinseg reads {FORMAT_VERSION}")
    try:
        return msgspec.convert(document, Calibration, strict=False)  # YAML reads 1e-3 as text
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {str(error).replace('$.', '')}") from error
