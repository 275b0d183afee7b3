"""The guide says where skin is; the paper's histograms, taught by the guide, sharpen that at full resolution."""

import math

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, LOG_ODDS, STEPS_PER_NAT
from skinseg_cli.colour.lookup import sharpen
from skinseg_cli.colour.prior import Prior
from skinseg_cli.colour.tracker import ColourTracker
from skinseg_cli.config import Config
from skinseg_cli.methods.finish import SOLID_AT, Finisher
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.self_training import grown
from skinseg_cli.records import DONT_CARE, SKIN, Picture, Segmentation, Stage

OFFSET = -0.5  # log odds, at the prior's own K
COLOUR_AGAINST, COLOUR_FOR = -2.5, 2.5
TEACH_SKIN, TEACH_BACKGROUND, NEARBY = 2.5, -1.5, 5


class Guided:
    def __init__(self, config: Config, prior: Prior, finisher: Finisher, first_mask: np.ndarray | None) -> None:
        self._finisher, self._first_mask = finisher, first_mask
        self._tracker = ColourTracker(config, prior, threshold=1.0, predict=False)
        offset = OFFSET - math.log((config.K or prior.K) / prior.K)
        self._zero = np.float32(EVIDENCE_ZERO + STEPS_PER_NAT * offset)
        log_odds = LOG_ODDS.clip(COLOUR_AGAINST, COLOUR_FOR)
        self._say = (config.colour_weight * STEPS_PER_NAT * log_odds).round().clip(-127, 127).astype(np.int8)
        ramp = math.ceil(STEPS_PER_NAT * SOLID_AT) * finisher.soft
        self._doubt = (EVIDENCE_ZERO - int(self._say[-1]) - ramp, EVIDENCE_ZERO - int(self._say[0]) + ramp)
        self._colour: np.ndarray = np.zeros(self._tracker.evidence.size, np.int8)
        self._evidence: np.ndarray | None = None
        self._redraw = False
        self._certainty = 1.0

    def segment(self, observation: Observation) -> Segmentation:
        picture, hint = observation.picture, observation.hint
        assert hint is not None
        first = self._evidence is None
        if self._evidence is None:
            self._evidence = np.zeros((picture.height, picture.width), np.uint8)
        given = self._first_mask if first else None
        if observation.cut:
            self._tracker.forget()
            self._colour[:] = 0
        if hint.key_age == 0:
            self._certainty = _expected_f1(hint.logits)
            self._learn(picture, _lesson(hint.logits) if given is None else given)

        if given is None:
            coarse = self._zero + np.float32(STEPS_PER_NAT) * hint.logits
            sharpen(picture, coarse, hint.moved | self._redraw, self._colour, self._doubt, self._evidence)
            mask, evidence = self._finisher.mask(self._evidence), self._evidence
        else:
            mask = evidence = given
        self._redraw = given is not None

        stage = Stage.START if first else Stage.RESTART if observation.cut else self._tracker.stage
        matte = self._finisher.matte(mask, evidence)
        parameters = self._tracker.parameters
        return Segmentation(mask, stage, observation.cut, parameters, matte, hint.key_age, self._certainty)

    def _learn(self, picture: Picture, labels: np.ndarray) -> None:
        if self._tracker.learn(picture, labels):
            self._colour = cv2.LUT(self._tracker.evidence.reshape(512, -1), self._say).ravel()


def _lesson(logits: np.ndarray) -> np.ndarray:
    """Labels for the histograms: sure skin, and the sure background around it, which is what colour must tell apart."""
    skin = logits > TEACH_SKIN
    labels = np.full(logits.shape, DONT_CARE, np.uint8)
    labels[skin] = SKIN
    labels[grown(skin, NEARBY) & (logits < TEACH_BACKGROUND)] = 0
    return labels


def _expected_f1(logits: np.ndarray) -> float:
    """The F1 that the guide's own probabilities expect of its answer."""
    chances = 1 / (1 + np.exp(-logits[logits > -4]))
    found = chances[chances > 0.5]
    return float((2 * found.sum() + 1) / (len(found) + chances.sum() + 1))
