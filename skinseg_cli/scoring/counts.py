"""The confusion matrix of a mask against its label, and the ratios that follow from it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skinseg_cli.records import BACKGROUND, SKIN


class Counts(NamedTuple):
    """Pixels by label and by mask. A ratio is None, never 0 or 1, where the label lacks a class that it needs."""

    true_skin: int = 0
    missed_skin: int = 0
    false_skin: int = 0
    true_background: int = 0

    @classmethod
    def of(cls, mask: np.ndarray, label: np.ndarray) -> "Counts":
        """Both are (height, width). The mask is skin where it is not zero. Don't care is not counted."""
        marked, skin, background = mask != 0, label == SKIN, label == BACKGROUND
        found, false = int(np.count_nonzero(marked & skin)), int(np.count_nonzero(marked & background))
        return cls(found, int(np.count_nonzero(skin)) - found, false, int(np.count_nonzero(background)) - false)

    @classmethod
    def pooled(cls, parts: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def skin(self) -> int:
        return self.true_skin + self.missed_skin

    @property
    def background(self) -> int:
        return self.true_background + self.false_skin

    @property
    def skin_rate(self) -> float | None:
        """This, the background rate and their sum, the trace, need both classes: Sigal 2004, section 8.1."""
        return self.recall if self.background else None

    @property
    def background_rate(self) -> float | None:
        return self.true_background / self.background if self.skin and self.background else None

    @property
    def trace(self) -> float | None:
        return None if self.skin_rate is None or self.background_rate is None else self.skin_rate + self.background_rate

    @property
    def precision(self) -> float | None:
        """0 for a mask that marks nothing, so that doing nothing earns nothing."""
        return self.true_skin / max(self.true_skin + self.false_skin, 1) if self.skin else None

    @property
    def recall(self) -> float | None:
        return self.true_skin / self.skin if self.skin else None

    @property
    def f1(self) -> float | None:
        return 2 * self.true_skin / (self.skin + self.true_skin + self.false_skin) if self.skin else None

    @property
    def iou(self) -> float | None:
        return self.true_skin / (self.skin + self.false_skin) if self.skin else None
