"""The guide says where skin is; the paper's histograms, taught by the guide, sharpen that at full resolution.

With `refine_edge` the guide's answer is steadied, a guided filter sharpens it, and the histograms only describe skin.
"""

import math

import cv2
import numpy as np

from skinseg_cli.colour.colour_tracker import ColourTracker
from skinseg_cli.colour.histogram import EVIDENCE_ZERO, LOG_ODDS, STEPS_PER_NAT
from skinseg_cli.colour.lookup import sharpen
from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.methods.edges import deepened_gaps, refined_evidence
from skinseg_cli.methods.finish import SOLID_AT, Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.self_training import grown
from skinseg_cli.methods.steady import Steadier
from skinseg_cli.records import BACKGROUND, DONT_CARE, SKIN, Picture, Segmentation, TrackerStage

OFFSET = -0.3  # log odds, at the prior's own K
COLOUR_LIMIT = 2.5  # log odds, for or against
TEACH_SKIN, TEACH_BACKGROUND = 1.5, -1.5
NEARBY = 0.055  # of the picture's mean side


class Guided:
    def __init__(self, config: Config, prior: Prior, finisher: Finisher) -> None:
        self._finisher = finisher
        self._tracker = ColourTracker(config, prior, threshold=1.0, predict=False)
        offset = OFFSET - math.log((config.K or prior.K) / prior.K)
        self._offset, self._refine = np.float32(offset), config.preset.refine_edge
        self._zero = np.float32(EVIDENCE_ZERO + STEPS_PER_NAT * offset)
        log_odds = LOG_ODDS.clip(-COLOUR_LIMIT, COLOUR_LIMIT)
        self._weighted = (config.colour_weight * STEPS_PER_NAT * log_odds).round().clip(-127, 127).astype(np.int8)
        reach = int(self._weighted[-1]) + math.ceil(STEPS_PER_NAT * SOLID_AT) * finisher.soft
        self._doubt = (EVIDENCE_ZERO - reach, EVIDENCE_ZERO + reach)
        self._colour: np.ndarray = np.zeros(self._tracker.evidence.size, np.int8)
        self._steadier, self._started = Steadier(), False

    def segment(self, observation: Observation) -> Segmentation:
        picture, hint, first = observation.picture, observation.hint, not self._started
        assert hint is not None
        self._started = True
        if observation.jump:
            self._tracker.forget()
            self._colour[:] = 0
            self._steadier.forget()
        if hint.key_age == 0:
            self._learn(picture, _labels(hint.maps.skin))

        mask, matte = (self._refined if self._refine else self._sharpened)(picture, hint.maps.skin)
        stage = TrackerStage.START if first else TrackerStage.RESTART if observation.jump else self._tracker.stage
        parameters = self._tracker.parameters
        return Segmentation(mask, stage, observation.cut, parameters, matte, hint.key_age, hint.maps)

    def _sharpened(self, picture: Picture, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        evidence = sharpen(picture, self._zero + np.float32(STEPS_PER_NAT) * logits, self._colour, self._doubt)
        mask = self._finisher.mask(evidence)
        return mask, self._finisher.matte(mask, evidence)

    def _refined(self, picture: Picture, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        logits = deepened_gaps(self._steadier.steadied(picture, logits))
        evidence = refined_evidence(picture, logits + self._offset)
        mask = self._finisher.mask(evidence)
        return mask, self._finisher.linear_matte(mask, evidence)

    def _learn(self, picture: Picture, labels: np.ndarray) -> None:
        if self._tracker.learn(picture, labels):
            self._colour = cv2.LUT(self._tracker.evidence.reshape(512, -1), self._weighted).ravel()


def _labels(logits: np.ndarray) -> np.ndarray:
    """For the histograms: sure skin, and the sure background around it, which is what colour must tell apart."""
    skin = logits > TEACH_SKIN
    labels = np.full(logits.shape, DONT_CARE, np.uint8)
    labels[skin] = SKIN
    labels[grown(skin, round(NEARBY * math.sqrt(logits.size))) & (logits < TEACH_BACKGROUND)] = BACKGROUND
    return labels
