"""The method that a config names."""

from typing import Protocol

import numpy as np

from skinseg_cli.colour.prior import Prior
from skinseg_cli.config import Config
from skinseg_cli.methods.finish import Finisher
from skinseg_cli.methods.guided import Guided
from skinseg_cli.methods.observer import Observation
from skinseg_cli.methods.paper import Paper
from skinseg_cli.methods.safeguards import SafeguardedPaper
from skinseg_cli.methods.static import Static
from skinseg_cli.records import Segmentation


class Method(Protocol):
    """Segments the frames of one video, in order."""

    def segment(self, observation: Observation) -> Segmentation: ...


def make_method(config: Config, prior: Prior, *, first_mask: np.ndarray | None = None, soft: bool = False) -> Method:
    finisher = Finisher(config, soft=soft)
    if config.method == "static":
        return Static(config, prior, finisher)
    if config.method == "paper":
        return (SafeguardedPaper if config.safeguards else Paper)(config, prior, finisher, first_mask)
    return Guided(config, prior, finisher)
