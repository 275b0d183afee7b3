"""What can be known of a frame before any colour setting matters, and so ahead of the method, and once for a sweep."""

from dataclasses import dataclass

from skinseg_cli.config import Config
from skinseg_cli.guide.cuts import CutFinder
from skinseg_cli.records import Picture


@dataclass
class Observation:
    picture: Picture
    cut: bool  # true of the first frame too


class Observer:
    def __init__(self, config: Config, threads: int = 1) -> None:
        self._cuts = CutFinder()

    def observe(self, picture: Picture) -> Observation:
        return Observation(picture, self._cuts.is_cut(picture))
