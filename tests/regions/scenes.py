"""Made-up frames, with the maps that a perfect guide would give for them."""

from typing import NamedTuple

import numpy as np

from skinseg_cli.measures.region_rows import measure_regions
from skinseg_cli.records import GuideMaps, Kind, Picture
from skinseg_cli.regions.partition import Partitioner

HEIGHT, WIDTH, CELL, RATE = 240, 400, 4, 30
YS, XS = np.indices((HEIGHT, WIDTH))
PICTURE = Picture.from_rgb(np.zeros((HEIGHT, WIDTH, 3), np.uint8))


class Disc(NamedTuple):
    kind: str
    x: float
    y: float = 120
    radius: float = 30


def drawn(discs):
    """Each pixel's disc, from 1. The later lie over the earlier."""
    owners = np.zeros((HEIGHT, WIDTH), np.uint8)
    for number, disc in enumerate(discs, 1):
        owners[(XS[:1] - disc.x) ** 2 + (YS[:, :1] - disc.y) ** 2 < disc.radius**2] = number
    return owners


def guide_parts(discs, reach=1.0, noise=0.0):
    """`reach` is how much of the way to the centre the pointers go, and `noise` their error in pixels."""
    owners, parts = drawn(discs), np.zeros((HEIGHT, WIDTH, 5), np.float32)
    for number, disc in enumerate(discs, 1):
        ys, xs = (owners == number).nonzero()
        if len(ys):
            parts[ys, xs, list(Kind).index(disc.kind)] = 1
            parts[ys, xs, 3], parts[ys, xs, 4] = reach * (xs.mean() - xs), reach * (ys.mean() - ys)
    parts = sum(parts[row::CELL] for row in range(CELL))
    parts = sum(parts[:, column::CELL] for column in range(CELL)) / CELL**2
    errors = np.random.default_rng(0).normal(0, noise, parts[..., 3:].shape) * parts[..., :3].sum(2, keepdims=True)
    parts[..., 3:] = (parts[..., 3:] + errors) / (WIDTH, HEIGHT)
    return parts


class Film:
    """Gives the regions of each frame that it is shown."""

    def __init__(self):
        self.partitioner, self.frame, self.shot = Partitioner(), 0, 1

    def show(self, *discs, **guide):
        return self.hold(1, *discs, **guide)

    def hold(self, frames, *discs, **guide):
        mask, parts = np.uint8(255) * (drawn(discs) > 0), guide_parts(discs, **guide)
        for _ in range(frames):
            partition = self.partitioner.partition(mask, GuideMaps(None, lambda: parts), self.frame / RATE, self.shot)
            self.frame += 1
        return measure_regions(PICTURE, partition)


def from_the_left(regions):
    return [region.region for region in sorted(regions, key=lambda region: region.x)]
