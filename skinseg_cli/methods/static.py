"""The paper's baseline: the prior and the mask filters (Sigal 2004, section 4)."""

import numpy as np

from skinseg_cli.colour.histogram import evidence_of
from skinseg_cli.colour.lookup import classify
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.records import Picture, Segmentation, TrackerStage


def ratio_threshold(config: Config, prior: Prior, p_fg: float | None = None) -> float:
    """The bound on P(colour | skin) / P(colour | background): the left side of eq. 2. P(fg) defaults to the prior's."""
    p_fg = p_fg or prior.p_fg
    return (config.K or prior.K) * (1 - p_fg) / p_fg


class PriorClassifier:
    """Bayes' rule over the prior's RGB bins: eq. 1 and 2."""

    def __init__(self, config: Config, prior: Prior) -> None:
        self._evidence = evidence_of(prior.skin, prior.background, ratio_threshold(config, prior))

    def __call__(self, picture: Picture) -> np.ndarray:
        return classify(picture, self._evidence, hsv=False)


class Static:
    def __init__(self, config: Config, prior: Prior, finisher: Finisher) -> None:
        self._classify, self._finisher = PriorClassifier(config, prior), finisher

    def segment(self, observation: Observation) -> Segmentation:
        evidence = self._classify(observation.picture)
        mask = self._finisher.mask(evidence)
        return Segmentation(mask, TrackerStage.STATIC, observation.cut, matte=self._finisher.matte(mask, evidence))
