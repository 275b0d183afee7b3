"""From a frame's cues to the chance that its mask is good: a logistic model that scripts/physics/ fits."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

MODELS_FILE = Path(__file__).parent.parent / "data" / "confidence.json"


class Cues(NamedTuple):
    """Each is higher for a better mask, and None where the frame or the method does not give it."""

    match: float | None  # of the measured and the modelled eigenspace, 0 to 1
    nearness: float | None  # minus the distance from the locus
    smoothness: float  # minus the log of the outline's length, relative to the area's square root
    steadiness: float  # minus how far the log of the area is from its recent average
    certainty: float | None  # the method's own


class Logistic(msgspec.Struct, frozen=True):
    """Over the fields of Cues, in order. A missing cue counts as its mean."""

    bias: float
    weights: list[float]
    means: list[float]

    def __call__(self, cues: Cues) -> float:
        log_odds = self.bias
        for cue, weight, mean in zip(cues, self.weights, self.means, strict=True):
            if cue is not None:
                log_odds += weight * (cue - mean)
        return (1 + math.tanh(log_odds / 2)) / 2


class Models(msgspec.Struct, frozen=True):
    """Masks from colour alone fail far more often than guided ones, and in other ways."""

    format_version: Literal[1]
    guided: Logistic
    colour: Logistic

    def __call__(self, cues: Cues) -> float:
        return (self.colour if cues.certainty is None else self.guided)(cues)


@cache
def bundled_models() -> Models:
    return msgspec.json.decode(MODELS_FILE.read_bytes(), type=Models)
