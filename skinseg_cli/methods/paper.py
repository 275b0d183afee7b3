"""Sigal 2004: start from a mask, then let each frame's mask teach the histograms that segment the next."""

import numpy as np

from skinseg_cli.colour.lookup import classify
from skinseg_cli.colour.prior import Prior
from skinseg_cli.colour.tracker import ColourTracker
from skinseg_cli.config import Config
from skinseg_cli.methods import self_training
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.static import PriorClassifier, ratio_threshold
from skinseg_cli.records import Segmentation, Stage

# Times the prior's threshold, while tracking. Smoothing only the skin histogram tilts the ratio its way, and a start
# from the prior has background in that histogram too.
THRESHOLD_FACTOR, THRESHOLD_FACTOR_FROM_PRIOR = 1.5, 2.5
BACKGROUND_SAMPLES = 10_000  # each background colour that the sample misses can speckle the mask
FLOOD, FLOOD_SLACK = 2.0, 0.01  # times the share of the frame marked at the start, plus this share
FADED = 0.5  # of the skin that the learning area held at the start
GUIDE_INTERVAL = 8  # frames between the guide's runs, cuts aside


class Paper:
    def __init__(self, config: Config, prior: Prior, finisher: Finisher, first_mask: np.ndarray | None) -> None:
        self._by_prior, self._finisher, self._first_mask = PriorClassifier(config, prior), finisher, first_mask
        self._from_guide = config.init == "guide"
        factor = THRESHOLD_FACTOR_FROM_PRIOR if config.init == "prior" else THRESHOLD_FACTOR
        threshold = factor * ratio_threshold(config, prior)
        self._tracker = ColourTracker(config, prior, threshold, BACKGROUND_SAMPLES, predict=config.prediction)
        self._learning_area = np.empty(0, bool)
        self._age = -1  # frames since the last start
        self._marked_at_start = self._skin_at_start = 0

    def segment(self, observation: Observation) -> Segmentation:
        if observation.cut or self._age < 0:
            return self._start(observation)
        self._age += 1
        picture, stage = observation.picture, self._tracker.stage
        may_restart = not self._from_guide or self._age >= GUIDE_INTERVAL
        if stage is Stage.SEARCHING:
            if may_restart:
                return self._start(observation)
            evidence = mask = np.zeros((picture.height, picture.width), np.uint8)
        else:
            evidence = classify(picture, self._tracker.evidence, hsv=True)
            mask = self._finisher.mask(evidence)
            if not self._follow(observation, mask) and may_restart:
                return self._start(observation)
        return Segmentation(mask, stage, False, self._tracker.parameters, self._finisher.matte(mask, evidence))

    def _follow(self, observation: Observation, mask: np.ndarray) -> bool:
        """Learn from the tracker's own mask. False if skin is lost, or floods the frame."""
        marked = self_training.coarse(mask) != 0
        skin = marked & self._learning_area
        marked_now, skin_now = int(np.count_nonzero(marked)), int(np.count_nonzero(skin))
        if self._age == 1:  # colour marks more than a good first mask did, and that is no flood
            self._marked_at_start, self._skin_at_start = max(marked_now, self._marked_at_start), skin_now
        flooded = marked_now > FLOOD * self._marked_at_start + FLOOD_SLACK * marked.size
        faded = skin_now < FADED * self._skin_at_start
        if faded and not self._from_guide:  # the light may have changed, so the prior is no help: follow what is left
            self._learning_area, faded = self_training.area_around(skin), False
        return self._tracker.learn(observation.picture, self_training.labels(skin)) and not flooded and not faded

    def _start(self, observation: Observation) -> Segmentation:
        first = self._age < 0
        given = self._first_mask if first else None
        if given is not None:
            mask = evidence = given
        else:
            evidence = observation.guide_evidence() if self._from_guide else self._by_prior(observation.picture)
            mask = self._finisher.mask(evidence)
        marked = self_training.coarse(mask) != 0
        if given is not None or self._from_guide:
            self._learning_area, labels = self_training.area_around(marked), self_training.labels(marked)
        else:  # an under-segmented start
            self._learning_area = self_training.central_area(marked.shape)
            inside = marked & self._learning_area
            labels = self_training.labels(
                inside & (self_training.coarse(evidence) >= self_training.SURE_EVIDENCE), doubtful=inside
            )
        self._age, self._marked_at_start = 0, int(np.count_nonzero(marked))
        self._tracker.forget()
        found = self._tracker.learn(observation.picture, labels)
        stage = Stage.START if first else Stage.RESTART if found or observation.cut else Stage.SEARCHING
        matte = self._finisher.matte(mask, evidence)
        return Segmentation(mask, stage, observation.cut, self._tracker.parameters, matte)
