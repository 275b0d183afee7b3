"""The adaptive, predictive histograms of Sigal 2004, sections 5 and 6. Both tracking methods use them."""

import numpy as np

from skinseg_cli.colour import markov, motion
from skinseg_cli.colour.histogram import HistogramPair, moments, warp
from skinseg_cli.colour.hsv_prior import bins_near_locus, hsv_densities
from skinseg_cli.colour.lookup import hsv_bins
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.pixels import sample
from skinseg_cli.records import Picture, Stage

SKIN_SAMPLES, BACKGROUND_SAMPLES = 1200, 3000
MIN_SKIN_SAMPLES = 8
WHITE_LIGHT_SHARE = 0.8
PRIOR_SHARE = 0.02  # of each histogram: the answer for colours that neither has seen
_ANGLES_IN_DEGREES = np.array([1] * 6 + [180 / np.pi] * 2)


class ColourTracker:
    """Learns the colours of skin and background from labelled frames, and weighs the next frame's."""

    def __init__(
        self,
        config: Config,
        prior: Prior,
        threshold: float,
        background_samples: int = BACKGROUND_SAMPLES,
        lead: float = 1.0,
    ) -> None:
        """`lead` is the share of the predicted step to take: less than one where it learns from only some frames."""
        self._lead = lead
        self._config, self._background_samples = config, background_samples
        self.histograms = HistogramPair(hsv_densities(prior) * np.float32(PRIOR_SHARE), threshold)
        self.evidence = self.histograms.evidence  # a byte for each HSV bin, updated in place
        self.parameters: np.ndarray | None = None  # eq. 4 for the last frame learnt from, angles in degrees
        self._pose: motion.Pose | None = None
        # The sliding window, newest last, of which the last `_frames` are filled.
        self._states, self._axes, self._frames = np.zeros((config.n + 2, 8)), np.zeros((config.n + 2, 3, 3)), 0

    @property
    def stage(self) -> Stage:
        if not self._frames:
            return Stage.SEARCHING
        return Stage.TRACKING if self._frames == len(self._states) else Stage.LEARNING

    def forget(self) -> None:
        self.histograms.skin.clear()
        self.histograms.background.clear()
        self.histograms.weigh()
        self.parameters, self._pose, self._frames = None, None, 0

    def learn(self, picture: Picture, labels: np.ndarray) -> bool:
        """Adapt to the pixels labelled 255 (skin) and 0, at any resolution. False if there was too little skin."""
        skin = hsv_bins(sample(picture, labels, 255, SKIN_SAMPLES), picture.encoding)
        if self._config.uses_locus:
            skin = _within_locus(skin)
        if len(skin) < MIN_SKIN_SAMPLES:
            self.parameters = None
            return False
        background = hsv_bins(sample(picture, labels, 0, self._background_samples), picture.encoding)
        self.histograms.skin.adapt(self._predicted(skin), self._config.a_fg, smooth=True)
        self.histograms.background.adapt(background, self._config.a_bg, smooth=False)
        self.histograms.weigh()
        return True

    def _predicted(self, bins: np.ndarray) -> np.ndarray:
        """Record this frame's pose and, once the window is full, move its colours to where the next frame's will be."""
        pose = self._pose = motion.Pose.of(*moments(bins), self._pose)
        self._frames = min(self._frames + 1, len(self._states))
        self._states[:-1], self._axes[:-1] = self._states[1:], self._axes[1:]
        window, axes = self._states[-self._frames :], self._axes[-self._frames :]
        window[-1, :3], window[-1, 3:6], axes[-1] = pose
        if self._config.rotation:
            window[:, 6:] = motion.angles(axes[0], axes)
        self.parameters = window[-1] * _ANGLES_IN_DEGREES
        if self.stage is not Stage.TRACKING or not self._config.prediction:
            return bins
        predicted = window[-1] + self._lead * (markov.next_state(window) - window[-1])
        predicted[3:6] = np.maximum(predicted[3:6], pose.deviation / 2)
        return warp(bins, *motion.transform(pose, axes[0], window[-1], predicted))


def _within_locus(bins: np.ndarray) -> np.ndarray:
    """Drop the colours that no skin has under a white lamp, unless they are so many that the lamp is not white."""
    near = bins[bins_near_locus().take(bins)]
    return near if len(near) >= WHITE_LIGHT_SHARE * len(bins) else bins
