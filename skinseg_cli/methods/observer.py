"""What can be known of a frame before any colour setting matters, and so ahead of the method, and once for a sweep.

The guide's libraries are slow to import, so they load only once something needs them.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, STEPS_PER_NAT
from skinseg_cli.config import Config, Pace
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.records import Picture

if TYPE_CHECKING:
    from skinseg_cli.guide.follower import Follower, Hint


@dataclass(slots=True)
class Observation:
    picture: Picture
    cut: bool  # true of the first frame too
    hint: "Hint | None"  # under the guided method
    pace: Pace
    _guide_evidence: np.ndarray | None = None

    def guide_evidence(self) -> np.ndarray:
        """The network's evidence for each pixel, for the paper's tracker to start from. It runs when first asked."""
        if self._guide_evidence is None:
            import cv2

            from skinseg_cli.guide.network import find_skin, input_size

            logits = find_skin(
                self.picture, self.pace.network, input_size(self.picture, self.pace.guide_size), threads=1
            )
            coarse = (EVIDENCE_ZERO + STEPS_PER_NAT * logits).clip(0, 255).astype(np.uint8)
            self._guide_evidence = cv2.resize(coarse, (self.picture.width, self.picture.height))
        return self._guide_evidence


class Observer:
    """Observes the frames of one video, in order."""

    def __init__(self, config: Config, threads: int = 1) -> None:
        self._config, self._threads, self._pace = config, threads, config.pace
        self._cuts = CutFinder()
        self._follower: Follower | None = None

    def observe(self, picture: Picture) -> Observation:
        if self._follower is None and self._config.method == "guided":
            from skinseg_cli.guide.follower import Follower

            self._follower = Follower(self._config, picture, self._threads)
        cut = self._cuts.is_cut(picture)
        hint = self._follower.follow(picture, cut) if self._follower else None
        return Observation(picture, cut, hint, self._pace)
