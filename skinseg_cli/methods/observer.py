"""What can be known of a frame before any colour setting matters, and so ahead of the method, and once for a sweep."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from skinseg_cli.colour.histogram import EVIDENCE_ZERO, STEPS_PER_NAT
from skinseg_cli.config import Config
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.guide.follower import Follower, Hint
from skinseg_cli.guide.jumps import JumpFinder
from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import load_network
from skinseg_cli.guide.resize import fitted_size
from skinseg_cli.guide.sketch import Sketch
from skinseg_cli.records import Picture


@dataclass(slots=True)
class Observation:
    picture: Picture
    jump: bool  # so unlike the last frame that what was learned must be forgotten; true of the first frame too
    cut: bool  # the first frame of a shot
    config: Config
    hint: Hint | None = None  # under the guided method
    _guide_evidence: np.ndarray | None = None

    def guide_evidence(self) -> np.ndarray:
        """The network's evidence for each pixel, for the paper's tracker to start from. It runs when first asked."""
        if self._guide_evidence is None:
            picture, size = self.picture, self.config.preset.guide_size
            grid = fitted_size(picture, size / 2, 1)
            logits = Look(load_network(self.config.network_file), picture, size, grid, closer="none").skin
            coarse = (EVIDENCE_ZERO + STEPS_PER_NAT * logits).clip(0, 255).astype(np.uint8)
            self._guide_evidence = cv2.resize(coarse, (picture.width, picture.height))
        return self._guide_evidence


class Observer:
    """The stage that observes the pictures of one video."""

    def __init__(self, config: Config, threads: int = 1) -> None:
        self._config, self._threads = config, threads
        self._jump_finder, self._cut_finder = JumpFinder(), CutFinder(config.lookahead)
        self._follower: Follower | None = None
        # The cut finder and the follower see ahead side by side, and each answers in its own time.
        self._waiting: deque[tuple[Picture, bool]] = deque()
        self._cuts: deque[bool] = deque()
        self._hints: deque[Hint | None] = deque()

    def push(self, picture: Picture) -> list[Observation]:
        sketch = Sketch(picture)
        jump = self._jump_finder.is_jump(sketch)
        self._waiting.append((picture, jump))
        self._cuts.extend(self._cut_finder.push(sketch))
        if self._config.method == "guided":
            self._follower = self._follower or Follower(self._config, picture, self._threads)
        self._hints.extend(self._follower.push(picture, afresh=jump) if self._follower else [None])
        return self._ready()

    def flush(self) -> list[Observation]:
        self._cuts.extend(self._cut_finder.flush())
        self._hints.extend(self._follower.flush() if self._follower else [])
        return self._ready()

    def _ready(self) -> list[Observation]:
        return [
            Observation(*self._waiting.popleft(), self._cuts.popleft(), self._config, self._hints.popleft())
            for _ in range(min(len(self._cuts), len(self._hints)))
        ]
