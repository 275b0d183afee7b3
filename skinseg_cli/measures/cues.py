"""The signs of a good or a bad mask that come from its shape, its history and the guide's doubts."""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.measures.confidence import Cues, EmptyCues, MarkedCues
from skinseg_cli.pixels import SkinSummary, sample_rgb
from skinseg_cli.records import SKIN, SURE, Picture, Roi, Segmentation

OUTLINE_ROWS = 24
AREA_MEMORY = 60  # frames
PLAIN_SKIN = 2.0  # log odds
SPECK, FAINT = 1e-4, 3.0  # a share of the picture and levels of colour, added to keep logarithms finite
DARK = 10.0  # levels, under which a cast is noise
PICTURE_SAMPLES = 100
_EVERYWHERE = np.full((1, 1), SKIN, np.uint8)
_LEAST_CHANCE = 1 / (1 + math.exp(SURE))


class GuideView(NamedTuple):
    """What the guide's log odds say of their own answer."""

    expected_f1: float
    peak: float
    mean_chance: float

    @classmethod
    def of(cls, logits: np.ndarray) -> "GuideView":
        """From every other row and column."""
        cells = logits[::2, ::2].ravel()
        chances = 1 / (1 + np.exp(-cells)) - np.float32(_LEAST_CHANCE)  # or the clipped background would add up
        found, total = chances[cells > 0], max(float(chances.sum()), 0)
        expected_f1 = (2 * float(found.sum()) + 0.25) / (len(found) + total + 0.25)
        return cls(expected_f1, float(cells.max()), total / len(cells))


class CueReader:
    """Reads one video's frames, in order. It leaves `match` to the physics."""

    def __init__(self, roi: Roi | None = None) -> None:
        self._roi = roi
        self._usual_log_share: float | None = None  # over the frames with skin
        self._recent_share = 0.0  # over all

    def read(self, picture: Picture, found: Segmentation, summary: SkinSummary | None) -> Cues:
        if found.cut:
            self._usual_log_share, self._recent_share = None, 0.0
        share = summary.pixels / found.mask.size if summary else 0.0
        self._recent_share += (share - self._recent_share) / AREA_MEMORY
        guide = self._guide_view(picture, found)
        from_guide = MarkedCues(-math.log(1.01 - guide.expected_f1), guide.peak) if guide else MarkedCues()
        if summary:
            return from_guide._replace(
                size=math.log(share),
                smoothness=_smoothness(found.mask, summary),
                steadiness=self._steadiness(math.log(share)),
            )
        if guide and guide.peak > PLAIN_SKIN:  # it was found, and then left out, as by --only
            return from_guide
        return EmptyCues(
            -guide.peak if guide else None,
            -math.log(guide.mean_chance + SPECK) if guide else None,
            -math.log(self._recent_share + SPECK),
            *_colouring(sample_rgb(picture, _EVERYWHERE, PICTURE_SAMPLES)),
        )

    def _guide_view(self, picture: Picture, found: Segmentation) -> GuideView | None:
        if not found.maps:
            return None
        logits = found.maps.skin
        return GuideView.of(self._roi.on_grid(logits, picture.width, picture.height) if self._roi else logits)

    def _steadiness(self, log_share: float) -> float:
        usual = log_share if self._usual_log_share is None else self._usual_log_share
        self._usual_log_share = usual + (log_share - usual) / AREA_MEMORY
        return -abs(log_share - usual)


def _colouring(rgb: np.ndarray) -> tuple[float, float, float]:
    """The neutrality, chroma and contrast of (count, 3) pixels. Skin is missed most where they are low."""
    count = max(len(rgb), 1)
    mean = rgb.sum(axis=0) / count
    offsets = rgb - mean
    deviation = math.sqrt(np.vdot(offsets, offsets) / (3 * count))
    return (
        -float(np.ptp(mean) / (mean.max() + DARK)),
        math.log(np.ptp(offsets, axis=1).sum() / count + FAINT),
        math.log((deviation + FAINT) / (mean.sum() / 3 + 2 * FAINT)),
    )


def _smoothness(mask: np.ndarray, summary: SkinSummary) -> float:
    """From how often a few rows cross the outline. A square scores about -0.7, and scattered specks -4."""
    left, top, width, height = summary.box
    step = max(height // OUTLINE_ROWS, 1)
    rows = mask[top + step // 2 : top + height : step, left : left + width]
    crossings = 2 * len(rows) + np.count_nonzero(rows[:, 1:] != rows[:, :-1])
    return -math.log(crossings * step / math.sqrt(summary.pixels))
