"""The adaptive, predictive histograms of Sigal 2004, sections 5 and 6."""

import numpy as np

from skinseg_cli.colour import markov
from skinseg_cli.colour.histogram import HistogramPair, warp
from skinseg_cli.colour.hsv_prior import bin_colours, bins_near_locus, hsv_densities
from skinseg_cli.colour.lookup import sample_bins
from skinseg_cli.colour.pose import MIN_SKIN_SAMPLES, SKIN_SAMPLES, PoseWindow
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.physics.ellipse_constraint import EllipseConstraint
from skinseg_cli.records import BACKGROUND, SKIN, Picture, TrackerStage

BACKGROUND_SAMPLES = 3000
WHITE_LIGHT_SHARE = 0.8
PRIOR_SHARE = 0.02  # of each histogram: the answer for colours that neither has seen


class ColourTracker:
    """Learns the colours of skin and background from labelled frames, and gives the evidence for the next frame's."""

    def __init__(
        self,
        config: Config,
        prior: Prior,
        threshold: float,
        background_samples: int = BACKGROUND_SAMPLES,
        *,
        predict: bool,
    ) -> None:
        """`threshold` bounds eq. 2's ratio. `predict` adds the Markov model, which must learn from every frame."""
        self._config, self._background_samples, self._predict = config, background_samples, predict
        self.histograms = HistogramPair(hsv_densities(prior) * np.float32(PRIOR_SHARE), threshold)
        self.evidence = self.histograms.evidence  # a byte for each HSV bin, updated in place
        self.parameters: np.ndarray | None = None  # eq. 4, unless the last frame had too little skin
        self._poses, self._ellipse = PoseWindow(config), EllipseConstraint()

    @property
    def stage(self) -> TrackerStage:
        if self._poses.empty:
            return TrackerStage.SEARCHING
        return TrackerStage.TRACKING if self._poses.full else TrackerStage.LEARNING

    def forget(self) -> None:
        self.histograms.clear()
        self._poses.clear()
        self._ellipse.clear()
        self.parameters = None

    def learn(self, picture: Picture, labels: np.ndarray) -> bool:
        """Adapt to the pixels labelled SKIN and BACKGROUND, at any resolution. False if there was too little skin."""
        skin = sample_bins(picture, labels, SKIN, SKIN_SAMPLES)
        if self._config.uses_locus:
            skin = _within_locus(skin)
        if self._config.uses_ellipse:
            skin = skin[self._ellipse.inside(bin_colours().T[skin])]
        if len(skin) < MIN_SKIN_SAMPLES:
            self.parameters = None
            return False
        self.parameters = self._poses.add(skin)
        if self._predict and self._poses.full:
            skin = warp(skin, *self._poses.transform_to(markov.next_state(self._poses.states)))
        background = sample_bins(picture, labels, BACKGROUND, self._background_samples)
        self.histograms.skin.adapt(skin, self._config.a_fg, smooth=True)
        self.histograms.background.adapt(background, self._config.a_bg, smooth=False)
        self.histograms.update_evidence()
        return True


def _within_locus(bins: np.ndarray) -> np.ndarray:
    """Drop the colours that no skin has under a white lamp, unless they are so many that the lamp is not white."""
    near = bins[bins_near_locus().take(bins)]
    return near if len(near) >= WHITE_LIGHT_SHARE * len(bins) else bins
