"""A config's method, with the files it names loaded and the options on its masks applied."""

from dataclasses import replace
from functools import partial

import numpy as np

from skinseg_cli.colour.lookup import sample_bins
from skinseg_cli.colour.pose import MIN_SKIN_SAMPLES, SKIN_SAMPLES, PoseWindow
from skinseg_cli.colour.prior import load_prior
from skinseg_cli.config import Config
from skinseg_cli.engine.correction_files import CorrectionFiles
from skinseg_cli.media.labels import check_shape, read_label
from skinseg_cli.methods.choose import make_method
from skinseg_cli.methods.corrections import Corrector
from skinseg_cli.methods.grow import grown_and_feathered
from skinseg_cli.methods.observer import Observation
from skinseg_cli.records import SKIN, Frame, MaskOptions, Picture, Segmentation, TrackerStage
from skinseg_cli.regions.partition import Partitioner, with_mask
from skinseg_cli.regions.selection import Selector


class ConfiguredMethod:
    """Segments the pictures of one video, in order."""

    def __init__(self, config: Config, width: int, height: int, options: MaskOptions) -> None:
        if roi := options.roi:
            roi.check(width, height)
        self._roi, self._poses = roi, PoseWindow(config)
        prior = load_prior(config.prior)
        self._method = make_method(config, prior, first_mask=_first_mask(config, width, height), soft=options.soft)
        first_correction = config.init_mask if config.method == "guided" else None
        self.corrections = CorrectionFiles(options.corrections, first_correction, width, height)
        self._corrector, self._options = Corrector(), options
        self._partitioner, self._shots = Partitioner(), 0
        self.selector = Selector(options.only) if options.only else None

    def segment(self, observation: Observation, frame: Frame) -> Segmentation:
        found = self._method.segment(observation)
        found = self._corrector.correct(frame.picture, found, self.corrections.take(frame.number))
        found = self._with_regions(frame, self._confined(found))
        if self._roi or self.selector:
            found = replace(found, parameters=self._parameters(frame.picture, found))
        found = grown_and_feathered(found, self._options)
        return with_mask(found) if self._options.grow else found

    def _confined(self, found: Segmentation) -> Segmentation:
        if not self._roi:
            return found
        # Cropping the picture instead would rob the guide of the context by which it knows skin.
        matte = None if found.matte is None else self._roi.confine(found.matte)
        return replace(found, mask=self._roi.confine(found.mask), matte=matte)

    def _with_regions(self, frame: Frame, found: Segmentation) -> Segmentation:
        """They come from the mask before it is grown or chosen from, so that neither changes their numbers."""
        self._shots += found.cut
        if not found.maps:
            return found
        partition = partial(self._partitioner.partition, found.mask, found.maps, frame.seconds, self._shots)
        if self.selector and (whole := partition()):
            return self.selector.select(found, whole)
        return replace(found, partition=partition)

    def _parameters(self, picture: Picture, confined: Segmentation) -> np.ndarray | None:
        """Those of the skin that is left in the mask. The method's own describe the whole frame's."""
        if confined.stage is TrackerStage.STATIC:
            return None
        if confined.cut or confined.stage is TrackerStage.RESTART:
            self._poses.clear()
        skin = sample_bins(picture, confined.mask, SKIN, SKIN_SAMPLES)
        return self._poses.add(skin) if len(skin) >= MIN_SKIN_SAMPLES else None


def _first_mask(config: Config, width: int, height: int) -> np.ndarray | None:
    if config.init_mask is None or config.method != "paper":
        return None
    mask = read_label(config.init_mask)
    check_shape(f"{config.init_mask}: the mask", mask.shape, "the video", (height, width))
    return (mask == SKIN) * np.uint8(SKIN)
