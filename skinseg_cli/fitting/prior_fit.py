"""Learning a prior from counts of colours, and choosing K on its ROC curve (Sigal 2004, sections 4.1 and 4.2)."""

from dataclasses import dataclass

import cv2
import numpy as np

from skinseg_cli.colour.prior import BINS, Prior
from skinseg_cli.records import BACKGROUND, DONT_CARE

FOLDS = 5
MIN_SKIN_RATE = 0.85  # the paper's rule for K
MAX_FALSE_ALARMS = 0.25
CANDIDATES = np.logspace(-6, 6, 1201)  # for K, 2.3% apart


@dataclass(frozen=True)
class Roc:
    """The rates on held-out pictures at each of `CANDIDATES`, and the index of the one chosen."""

    skin_rates: np.ndarray
    false_alarms: np.ndarray
    chosen: int

    @property
    def skin_rate(self) -> float:
        return float(self.skin_rates[self.chosen])

    @property
    def false_alarm(self) -> float:
        return float(self.false_alarms[self.chosen])

    @property
    def meets_rule(self) -> bool:
        return self.skin_rate >= MIN_SKIN_RATE and self.false_alarm < MAX_FALSE_ALARMS


def count_colours(rgb: np.ndarray, label: np.ndarray | None) -> np.ndarray:
    """The (2, 32, 32, 32) counts of a picture's skin and background. Without a label, all is background."""
    # One pass counts both classes: a pixel is two bytes, of one bit for its class and five each for R, G and B.
    packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR555)
    codes = packed.view(np.uint16)[..., 0]
    codes |= np.uint16(1 << 15) if label is None else (label == BACKGROUND) * np.uint16(1 << 15)
    labelled = None if label is None else (label != DONT_CARE).view(np.uint8)
    return cv2.calcHist([packed], [1, 0], labelled, [256, 256], [0, 256] * 2).reshape(2, BINS, BINS, BINS)


def fit_prior(folds: np.ndarray) -> tuple[Prior, Roc]:
    """Fit to (folds, 2, 32, 32, 32) counts. Each class must appear in at least two folds."""
    skin_rates, false_alarms = _held_out_rates(folds)
    roc = Roc(skin_rates, false_alarms, choose_point(skin_rates, false_alarms))
    skin, background = folds.sum(axis=0)
    p_fg = skin.sum() / (skin.sum() + background.sum())  # eq. 3
    skin, background = ((counts / counts.sum()).astype(np.float32) for counts in (skin, background))
    return Prior(skin, background, float(CANDIDATES[roc.chosen]), float(p_fg)), roc


def _held_out_rates(folds: np.ndarray) -> np.ndarray:
    """Classify each fold by the others' histograms, and give the share of each class marked skin at each K."""
    total = folds.sum(axis=0).reshape(2, -1)
    skin_pixels, background_pixels = total.sum(axis=1)
    marked = np.zeros((2, len(CANDIDATES)))
    for fold in folds.reshape(len(folds), 2, -1):
        skin, background = (counts / counts.sum() for counts in total - fold)
        with np.errstate(divide="ignore", invalid="ignore"):  # a colour never seen is not skin
            odds = np.nan_to_num(skin * skin_pixels / (background * background_pixels))  # eq. 1
        candidates_passed = np.searchsorted(CANDIDATES, odds)
        for rates, counts in zip(marked, fold, strict=True):
            rates += counts.sum() - np.bincount(candidates_passed, counts, len(CANDIDATES) + 1).cumsum()[:-1]
    return marked / total.sum(axis=1, keepdims=True)


def choose_point(skin_rates: np.ndarray, false_alarms: np.ndarray) -> int:
    """Of the points that meet the paper's rule, or else come nearest to it, the one at the bend of the curve."""
    shortfall = np.hypot(np.maximum(MIN_SKIN_RATE - skin_rates, 0), np.maximum(false_alarms - MAX_FALSE_ALARMS, 0))
    bend = np.where(shortfall == shortfall.min(), skin_rates - false_alarms, -np.inf)
    ties = np.flatnonzero(bend == bend.max())
    return int(ties[len(ties) // 2])
