"""Sigal 2004 as published: start from a mask, then let each frame's mask teach the histograms that segment the next."""

import numpy as np

from skinseg_cli.colour.colour_tracker import ColourTracker
from skinseg_cli.colour.lookup import classify
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.static import PriorClassifier, ratio_threshold
from skinseg_cli.records import Picture, Segmentation, TrackerStage

BACKGROUND_SAMPLES = 10_000  # each background colour that the sample misses can speckle the mask


class Paper:
    """It starts on the first frame that has skin, and never starts again."""

    def __init__(
        self,
        config: Config,
        prior: Prior,
        finisher: Finisher,
        first_mask: np.ndarray | None,
        threshold_factor: float = 1,
    ) -> None:
        self._config, self._prior, self._finisher, self._first_mask = config, prior, finisher, first_mask
        self._by_prior, self._from_guide = PriorClassifier(config, prior), config.init == "guide"
        threshold = threshold_factor * ratio_threshold(config, prior)
        self._tracker = ColourTracker(config, prior, threshold, BACKGROUND_SAMPLES, predict=config.prediction)
        self._first = True

    def segment(self, observation: Observation) -> Segmentation:
        stage = self._tracker.stage
        if stage is TrackerStage.SEARCHING:
            return self._start(observation)
        mask, evidence = self._classify(observation.picture)
        self._tracker.learn(observation.picture, mask)
        return self._result(observation, stage, mask, evidence)

    def _start(self, observation: Observation) -> Segmentation:
        """Section 4, and the first step of section 5."""
        first, self._first = self._first, False
        if first and self._first_mask is not None:
            mask = evidence = self._first_mask
        else:
            evidence = observation.guide_evidence() if self._from_guide else self._by_prior(observation.picture)
            mask = self._finisher.mask(evidence)
        self._tracker.forget()
        found = self._learn_first(observation.picture, mask, evidence)
        stage = TrackerStage.RESTART if found or observation.jump else TrackerStage.SEARCHING
        return self._result(observation, TrackerStage.START if first else stage, mask, evidence)

    def _learn_first(self, picture: Picture, mask: np.ndarray, evidence: np.ndarray) -> bool:
        """Estimate both histograms and P(fg) from the first mask. False if it holds too little skin."""
        found = self._tracker.learn(picture, mask)
        if found:
            p_fg = np.count_nonzero(mask) / mask.size
            self._tracker.histograms.set_threshold(ratio_threshold(self._config, self._prior, p_fg))
        return found

    def _classify(self, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
        """The mask and the evidence that the histograms give."""
        evidence = classify(picture, self._tracker.evidence, hsv=True)
        return self._finisher.mask(evidence), evidence

    def _result(
        self, observation: Observation, stage: TrackerStage, mask: np.ndarray, evidence: np.ndarray
    ) -> Segmentation:
        matte = self._finisher.matte(mask, evidence)
        return Segmentation(mask, stage, observation.cut, self._tracker.parameters, matte)
