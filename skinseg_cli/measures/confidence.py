"""From a frame's cues to the chance that its mask is good: logistic models that scripts/physics/ fits."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

MODELS_FILE = Path(__file__).parent.parent / "data" / "confidence.json"


class MarkedCues(NamedTuple):
    """Where skin was found. Each is higher for a better mask, and None where the frame or the method lacks it."""

    certainty: float | None = None  # minus the log of how far the F1 that the guide's own chances expect is from 1
    peak: float | None = None  # the guide's highest log odds
    size: float | None = None  # the log of the share that is marked
    smoothness: float | None = None  # minus the log of the outline's length, relative to the area's square root
    steadiness: float | None = None  # minus how far the log of the area is from its recent average
    match: float | None = None  # of the measured and the modelled eigenspace, 0 to 1


class EmptyCues(NamedTuple):
    """Where none was found. Each is higher where there is more surely none."""

    low_peak: float | None  # minus the guide's highest log odds
    low_mean: float | None  # minus the log of its mean chance of skin
    little_lately: float  # minus the log of the share that was marked lately in this shot
    neutrality: float  # minus the picture's colour cast, 0 to -1
    chroma: float  # the log of its chroma without that cast, which is low where it is grey or dim
    contrast: float  # the log of its deviation over its mean: skin that fills the picture has little


Cues = MarkedCues | EmptyCues
# Masks from colour alone fail far more often than guided ones, and in other ways.
Case = Literal["guided", "guided, empty", "colour", "colour, empty"]


def case_of(cues: Cues) -> Case:
    if isinstance(cues, EmptyCues):
        return "colour, empty" if cues.low_peak is None else "guided, empty"
    return "colour" if cues.certainty is None else "guided"


class Logistic(msgspec.Struct, frozen=True):
    """Over the cues, in order. A missing cue counts as its mean."""

    bias: float
    weights: list[float]
    means: list[float]

    def __call__(self, cues: Cues) -> float:
        log_odds = self.bias
        for cue, weight, mean in zip(cues, self.weights, self.means, strict=True):
            if cue is not None:
                log_odds += weight * (cue - mean)
        return (1 + math.tanh(log_odds / 2)) / 2


Models = dict[Case, Logistic]


@cache
def bundled_models() -> Models:
    return msgspec.json.decode(MODELS_FILE.read_bytes(), type=Models)


def confidence(cues: Cues, models: Models | None = None) -> float:
    return (models or bundled_models())[case_of(cues)](cues)
