"""A reference picture in, a person's calibration out."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.fitting.calibration_plot import plot_calibration
from skinseg_cli.fitting.output_checks import check_output_and_plot
from skinseg_cli.measures.cues import GuideView
from skinseg_cli.media.labels import check_shape, read_label
from skinseg_cli.media.read.images import read_image
from skinseg_cli.media.source import Source
from skinseg_cli.physics.calibration import DEFAULT_MODEL, Calibration, CalibrationSettings, Model
from skinseg_cli.physics.camera_csv import read_sensitivities
from skinseg_cli.physics.reference import fit_calibration, sample_reference
from skinseg_cli.records import SKIN
from skinseg_cli.staging import staged

MIN_CERTAINTY = 0.6  # below this, what the guide found is more likely fur or wood


def calibrate(
    image: str | Path,
    cct: float,
    *,
    mask: str | Path | None = None,
    output: str | Path | None = None,
    plot: str | Path | None = None,
    camera: str | Path | None = None,
    white_balance: float | None = None,
    gamma: float | None = None,
    model: Model = DEFAULT_MODEL,
    force: bool = False,
) -> Calibration:
    """Measure a person's skin in a picture taken under a lamp of `cct` kelvin, as `skinseg calibrate` does.

    `output` is the YAML file for the `calibration` setting, and `plot` a figure; `force` lets them replace files.
    """
    white_balance = cct if white_balance is None else white_balance
    try:
        settings = CalibrationSettings(cct_k=cct, white_balance_k=white_balance, gamma=gamma, model=model)
    except ValueError as error:
        raise UsageError(str(error)) from error
    inputs = [Path(path) for path in (image, mask, camera) if path is not None]
    output, plot = (None if path is None else Path(path) for path in (output, plot))
    check_output_and_plot(output, plot, force=force, inputs=inputs)
    sensitivities = None if camera is None else read_sensitivities(Path(camera))

    rgb = read_image(Path(image))
    skin = _guided_mask(Path(image)) if mask is None else read_label(Path(mask))
    check_shape(f"{mask or image}: the mask", skin.shape, "the picture", rgb.shape)
    try:
        sample = sample_reference(rgb[skin == SKIN], gamma)
        calibration = fit_calibration(sample, settings, sensitivities)
    except SkinsegError as error:
        raise SkinsegError(f"{image}{f' under {mask}' if mask else ''}: {error}") from error

    with ExitStack() as outputs:  # both appear, or neither
        if output is not None:
            outputs.enter_context(staged(output)).write_text(calibration.to_yaml(), encoding="utf-8")
        if plot is not None:
            plot_calibration(calibration, sample.points, outputs.enter_context(staged(plot)))
    return calibration


def _guided_mask(image: Path) -> np.ndarray:
    with closing(segment_frames(Source(image), [Config(quality="best")])) as frames:
        _, (segmentation,) = next(frames)
    if segmentation.maps and GuideView.of(segmentation.maps.skin).expected_f1 < MIN_CERTAINTY:
        raise SkinsegError(f"{image}: too little skin was found with any certainty; give a mask of it")
    return segmentation.mask
