"""What can be known of a frame before any colour setting matters, and so ahead of the method, and once for a sweep."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, STEPS_PER_NAT
from skinseg_cli.config import Config
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.guide.follower import Follower, Hint
from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import load_network
from skinseg_cli.guide.resize import fitted_size
from skinseg_cli.records import Picture


@dataclass(slots=True)
class Observation:
    picture: Picture
    cut: bool  # true of the first frame too
    config: Config
    hint: Hint | None = None  # under the guided method
    _guide_evidence: np.ndarray | None = None

    def guide_evidence(self) -> np.ndarray:
        """The network's evidence for each pixel, for the paper's tracker to start from. It runs when first asked."""
        if self._guide_evidence is None:
            picture, size = self.picture, self.config.preset.guide_size
            grid = fitted_size(picture, size / 2, 1)
            logits = Look(load_network(self.config.network_file), picture, size, grid, closer=False).skin
            coarse = (EVIDENCE_ZERO + STEPS_PER_NAT * logits).clip(0, 255).astype(np.uint8)
            self._guide_evidence = cv2.resize(coarse, (picture.width, picture.height))
        return self._guide_evidence


class Observer:
    """The stage that observes the pictures of one video."""

    def __init__(self, config: Config, threads: int = 1) -> None:
        self._config, self._threads = config, threads
        self._cuts = CutFinder()
        self._follower: Follower | None = None
        self._waiting: deque[Observation] = deque()

    def push(self, picture: Picture) -> list[Observation]:
        observation = Observation(picture, self._cuts.is_cut(picture), self._config)
        if self._config.method != "guided":
            return [observation]
        self._follower = self._follower or Follower(self._config, picture, self._threads)
        self._waiting.append(observation)
        return self._answer(self._follower.push(picture, afresh=observation.cut))

    def flush(self) -> list[Observation]:
        return self._answer(self._follower.flush()) if self._follower else []

    def _answer(self, hints: list[Hint]) -> list[Observation]:
        answered = [self._waiting.popleft() for _ in hints]
        for observation, hint in zip(answered, hints, strict=True):
            observation.hint = hint
        return answered
