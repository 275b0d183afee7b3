"""The adaptive, predictive histograms of Sigal 2004, sections 5 and 6. Both tracking methods use them."""

from collections import deque

import numpy as np

from skinseg_cli.colour import markov, motion
from skinseg_cli.colour.hsv_prior import bins_near_locus, hsv_densities
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.kernels.histogram import Histogram, evidence_of, moments, warp, weigh
from skinseg_cli.kernels.lookup import hsv_bins
from skinseg_cli.kernels.pixels import sample
from skinseg_cli.records import Picture, Stage

SKIN_SAMPLES, BACKGROUND_SAMPLES = 1200, 3000
MIN_SKIN_SAMPLES = 8
PRIOR_SHARE = 0.02  # of each histogram: the answer for colours that neither has seen


def ratio_threshold(config: Config, prior: Prior) -> float:
    """The bound on P(colour | skin) / P(colour | background): the left side of eq. 2."""
    return (config.K or prior.K) * (1 - prior.p_fg) / prior.p_fg


class ColourTracker:
    """Learns the colours of skin and background from labelled frames, and weighs the next frame's."""

    def __init__(
        self, config: Config, prior: Prior, threshold: float, background_samples: int = BACKGROUND_SAMPLES
    ) -> None:
        self._config, self._threshold, self._background_samples = config, threshold, background_samples
        self.skin, self.background = Histogram(), Histogram()
        self._floors = hsv_densities(prior) * np.float32(PRIOR_SHARE)
        self._prior_evidence = evidence_of(self._floors[:, 0], self._floors[:, 1], threshold)
        self._poses: deque[motion.Pose] = deque(maxlen=config.n + 2)
        self.evidence = self._prior_evidence.copy()  # a byte for each HSV bin
        self.parameters: np.ndarray | None = None  # eq. 4 for the last frame learnt from, angles in degrees

    @property
    def stage(self) -> Stage:
        if not self._poses:
            return Stage.SEARCHING
        return Stage.TRACKING if len(self._poses) == self._poses.maxlen else Stage.LEARNING

    def forget(self) -> None:
        self.skin.clear()
        self.background.clear()
        self._poses.clear()
        self.evidence[:] = self._prior_evidence
        self.parameters = None

    def learn(self, picture: Picture, labels: np.ndarray) -> bool:
        """Adapt to the pixels labelled 255 (skin) and 0, at any resolution. False if there was too little skin."""
        skin = hsv_bins(sample(picture, labels, 255, SKIN_SAMPLES), picture.encoding)
        if self._config.locus:
            skin = skin[bins_near_locus()[skin]]
        if len(skin) < MIN_SKIN_SAMPLES:
            self.parameters = None
            return False
        background = hsv_bins(sample(picture, labels, 0, self._background_samples), picture.encoding)
        self.skin.adapt(self._predicted(skin), self._config.a_fg, smooth=True)
        self.background.adapt(background, self._config.a_bg, smooth=False)
        self.evidence[:] = self._prior_evidence
        for histogram in (self.skin, self.background):
            weigh(histogram.occupied, self.skin, self.background, self._floors, self._threshold, self.evidence)
        return True

    def _predicted(self, bins: np.ndarray) -> np.ndarray:
        """Record this frame's pose and, once the window is full, move its colours to where the next frame's will be."""
        pose = motion.Pose.of(*moments(bins), self._poses[-1] if self._poses else None)
        self._poses.append(pose)
        means, deviations, axes = map(np.array, zip(*self._poses, strict=True))
        turns = motion.angles(axes[0], axes) if self._config.rotation else np.zeros((len(axes), 2))
        window = np.hstack([means, deviations, turns])
        self.parameters = np.concatenate([window[-1, :6], np.degrees(turns[-1])])
        if self.stage is not Stage.TRACKING or not self._config.prediction:
            return bins
        predicted = markov.next_state(window)
        predicted[3:6] = np.maximum(predicted[3:6], pose.deviation / 2)
        return warp(bins, *motion.transform(pose, axes[0], window[-1], predicted))
