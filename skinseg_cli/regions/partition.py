"""Each frame's mask shared out among numbered regions."""

import numpy as np

from skinseg_cli.records import GuideMaps, Kind, Partition
from skinseg_cli.regions.pieces import find_pieces, spread
from skinseg_cli.regions.runs import Shape, coverage, mask_runs, split_runs
from skinseg_cli.regions.tracker import Tracker

_KINDS = list(Kind)


class Partitioner:
    """Takes the frames of one video, in order."""

    def __init__(self) -> None:
        self._tracker, self._shot = Tracker(), 0

    def partition(self, mask: np.ndarray, maps: GuideMaps, seconds: float, shot: int) -> Partition | None:
        """None if the guide has no parts. No number outlasts its `shot`."""
        parts = maps.parts()
        if parts is None:
            return None
        if shot != self._shot:
            self._tracker.forget()
            self._shot = shot
        pieces, cells, strength = find_pieces(coverage(mask_runs(mask), mask.shape, parts.shape[:2]), parts)
        tracks = self._tracker.update(pieces, cells, seconds)
        return Partition(cells, strength, [(track.number, _KINDS[track.kind]) for track in tracks])


def labelled_runs(partition: Partition, runs: np.ndarray, shape: Shape) -> np.ndarray:
    """Split a mask's runs among the regions. Where the mask has since grown, each pixel goes to the nearest."""
    cells, steps = partition.cells, 1
    while not (split := split_runs(runs, shape, cells, partition.strength))[:, 3].all() and steps < 2 * sum(
        cells.shape
    ):
        cells, steps = spread(cells, steps), 2 * steps
    return split
