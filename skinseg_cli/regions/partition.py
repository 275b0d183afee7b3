"""Each frame's mask shared out among numbered regions."""

from dataclasses import replace

import numpy as np

from skinseg_cli.records import GuideMaps, Kind, Partition, Segmentation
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
        runs = mask_runs(mask)
        pieces, cells, strength = find_pieces(coverage(runs, mask.shape, parts.shape[:2]), parts)
        tracks = self._tracker.update(pieces, cells, seconds)
        return Partition(cells, strength, [(track.number, _KINDS[track.kind]) for track in tracks], runs)


def with_mask(found: Segmentation) -> Segmentation:
    """For a segmentation whose mask has grown or shrunk since its regions were found."""

    def partition() -> Partition | None:
        before = found.partition()
        return before and before._replace(runs=mask_runs(found.mask))

    return replace(found, partition=partition)


def labelled_runs(partition: Partition, shape: Shape) -> np.ndarray:
    """Split the mask's runs among the regions. Where the mask has grown, each pixel goes to the nearest."""
    cells, steps = partition.cells, 1
    while True:
        split = split_runs(partition.runs, shape, cells, partition.strength)
        if split[:, 3].all() or steps > max(cells.shape):
            return split
        cells, steps = spread(cells, steps), 2 * steps
