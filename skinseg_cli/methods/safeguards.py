"""Our additions to Sigal 2004: a raised threshold, a learning area, an under-segmented start, and restarts.

Taught its whole mask, the tracker grows its first mistake, as the paper's section 10 warns.
"""

import numpy as np

from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.methods import self_training
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.paper import Paper
from skinseg_cli.records import Picture, Segmentation, TrackerStage

# Times the prior's threshold, while tracking. Smoothing only the skin histogram tilts the ratio its way, and a start
# from the prior has background in that histogram too.
THRESHOLD_FACTOR, THRESHOLD_FACTOR_FROM_PRIOR = 1.5, 2.5
FLOOD, FLOOD_SLACK = 2.0, 0.01  # times the share of the frame marked at the start, plus this share
FADED = 0.5  # of the skin that the learning area held at the start
GUIDE_INTERVAL = 8  # the fewest frames between the guide's runs, jumps aside


class SafeguardedPaper(Paper):
    def __init__(self, config: Config, prior: Prior, finisher: Finisher, first_mask: np.ndarray | None) -> None:
        factor = THRESHOLD_FACTOR_FROM_PRIOR if config.init == "prior" else THRESHOLD_FACTOR
        super().__init__(config, prior, finisher, first_mask, factor)
        self._learning_area = np.empty(0, bool)
        self._age = 0  # frames since the last start
        self._marked_at_start = self._skin_at_start = 0

    def segment(self, observation: Observation) -> Segmentation:
        if observation.jump or self._first:
            return self._start(observation)
        self._age += 1
        picture, stage = observation.picture, self._tracker.stage
        if stage is TrackerStage.SEARCHING:
            evidence = mask = np.zeros((picture.height, picture.width), np.uint8)
            following = False
        else:
            mask, evidence = self._classify(picture)
            following = self._follow(picture, mask)
        if not following and (not self._from_guide or self._age >= GUIDE_INTERVAL):
            return self._start(observation)
        return self._result(observation, stage, mask, evidence)

    def _follow(self, picture: Picture, mask: np.ndarray) -> bool:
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
        return self._tracker.learn(picture, self_training.labels(skin)) and not flooded and not faded

    def _learn_first(self, picture: Picture, mask: np.ndarray, evidence: np.ndarray) -> bool:
        """P(fg) stays the prior's: a mask that is too large would lower the threshold, and so grow."""
        marked = self_training.coarse(mask) != 0
        if self._from_guide or mask is self._first_mask:
            self._learning_area, labels = self_training.area_around(marked), self_training.labels(marked)
        else:  # an under-segmented start
            self._learning_area = self_training.central_area(marked.shape)
            inside = marked & self._learning_area
            sure = self_training.coarse(evidence) >= self_training.SURE_EVIDENCE
            labels = self_training.labels(inside & sure, doubtful=inside)
        self._age, self._marked_at_start = 0, int(np.count_nonzero(marked))
        return self._tracker.learn(picture, labels)
