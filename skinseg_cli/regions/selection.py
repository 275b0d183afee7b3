"""Confining a segmentation to some of its regions."""

from dataclasses import replace

import cv2
import numpy as np

from skinseg_cli.errors import UsageError
from skinseg_cli.records import SKIN, Only, Partition, Segmentation
from skinseg_cli.regions.partition import labelled_runs
from skinseg_cli.regions.pieces import spread
from skinseg_cli.regions.runs import mask_runs, painted, split_runs

_MATTE_REACH = 4  # cells beyond the mask within which a matte's soft edge is a region's


class Selector:
    """Takes the frames of one video."""

    def __init__(self, only: Only) -> None:
        self._only, self._unseen, self._highest = only, set(only.numbers), 0

    def select(self, found: Segmentation, partition: Partition) -> Segmentation:
        numbers = [0, *(number for number, _ in partition.regions)]
        kept = np.array([False, *(self._only.includes(*region) for region in partition.regions)])
        shape, cells, strength = found.mask.shape, partition.cells, partition.strength
        runs = labelled_runs(partition, shape)
        present = {numbers[label] for label in set(runs[:, 3].tolist())}
        self._unseen -= present
        self._highest = max([self._highest, *present])
        runs = runs[kept[runs[:, 3]]]
        mask, matte = painted(runs, shape), found.matte
        if matte is not None:
            fringe = mask_runs(cv2.threshold(matte, 0, SKIN, cv2.THRESH_BINARY)[1] & ~found.mask)
            fringe = split_runs(fringe, shape, spread(cells, _MATTE_REACH), strength)
            matte = matte & (mask | painted(fringe[kept[fringe[:, 3]]], shape))
        chosen = partition._replace(cells=cells * kept[cells], runs=runs)
        return replace(found, mask=mask, matte=matte, partition=lambda: chosen)

    def check_all_seen(self, video: str) -> None:
        if self._unseen:
            there = f"the highest number is {self._highest}" if self._highest else "it has no skin"
            raise UsageError(f"{video}: has no region {' or '.join(map(str, sorted(self._unseen)))}; {there}")
