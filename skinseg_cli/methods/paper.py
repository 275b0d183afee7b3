"""Sigal 2004: start from a mask, then let each frame's mask teach the histograms that segment the next."""

import numpy as np

from skinseg_cli.colour.prior import Prior
from skinseg_cli.colour.tracker import ColourTracker, ratio_threshold
from skinseg_cli.config import Config
from skinseg_cli.kernels.lookup import classify
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.static import PriorClassifier
from skinseg_cli.records import Segmentation, Stage

FLOOD = 3.0  # times the skin that it started with


class Paper:
    def __init__(self, config: Config, prior: Prior, finisher: Finisher, first_mask: np.ndarray | None) -> None:
        self._by_prior, self._finisher, self._first_mask = PriorClassifier(config, prior), finisher, first_mask
        self._from_guide = config.init == "guide"
        self._tracker = ColourTracker(config, prior, ratio_threshold(config, prior))
        self._starting_area: int | None = None

    def segment(self, observation: Observation) -> Segmentation:
        stage = self._tracker.stage
        if observation.cut or stage is Stage.SEARCHING:
            return self._start(observation)
        evidence = classify(observation.picture, self._tracker.evidence, hsv=True)
        mask = self._finisher.mask(evidence)
        flooded = np.count_nonzero(mask) > FLOOD * (self._starting_area or 0)
        if flooded or not self._tracker.learn(observation.picture, mask):
            return self._start(observation)
        return Segmentation(mask, stage, False, self._tracker.parameters, self._finisher.matte(mask, evidence))

    def _start(self, observation: Observation) -> Segmentation:
        first = self._starting_area is None
        if first and self._first_mask is not None:
            mask = evidence = self._first_mask
        else:
            evidence = observation.guide_evidence() if self._from_guide else self._by_prior(observation.picture)
            mask = self._finisher.mask(evidence)
        self._starting_area = np.count_nonzero(mask)
        self._tracker.forget()
        found = self._tracker.learn(observation.picture, mask)
        stage = Stage.START if first else Stage.RESTART if found or observation.cut else Stage.SEARCHING
        matte = self._finisher.matte(mask, evidence)
        return Segmentation(mask, stage, observation.cut, self._tracker.parameters, matte)
