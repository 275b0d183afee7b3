"""What is measured on each region of a frame."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from skinseg_cli.measures.columns import Column
from skinseg_cli.pixels import sum_runs
from skinseg_cli.records import Kind, Partition, Picture
from skinseg_cli.regions.partition import labelled_runs
from skinseg_cli.regions.runs import Shape, outlines, painted


@dataclass(frozen=True, slots=True)
class RegionRow:
    """One row of the regions file, after the frame's number and time."""

    region: Annotated[int, Column("d")]  # its number
    kind: Annotated[Kind, Column("s")]
    area: Annotated[int, Column("d")]  # in pixels
    x: Annotated[float, Column("z.2f")]  # the centroid; the centre of the top left pixel is 0, 0
    y: Annotated[float, Column("z.2f")]
    bbox: Annotated[tuple[int, ...], Column("d", parts=("bbox_x", "bbox_y", "bbox_w", "bbox_h"))]
    mean_rgb: Annotated[tuple[float, ...], Column("z.5f", parts=("mean_r", "mean_g", "mean_b"))]


@dataclass(frozen=True, slots=True)
class Region(RegionRow):
    """A face, hand or body on one frame: its row, and its pixels."""

    _label: int = field(repr=False, compare=False)
    _runs: np.ndarray = field(repr=False, compare=False)  # the whole frame's
    _shape: Shape = field(repr=False, compare=False)

    @property
    def mask(self) -> np.ndarray:
        """Its pixels, as the frame's mask has them. Each reading makes a new array."""
        return self.mask_in(0, 0, *self._shape[::-1])

    def mask_in(self, x: int, y: int, width: int, height: int) -> np.ndarray:
        """The mask's part in a rectangle that holds the whole region, such as its `bbox`."""
        left, top, across, down = self.bbox
        if not (x <= left and y <= top and left + across <= x + width and top + down <= y + height):
            raise ValueError(f"{(x, y, width, height)} does not hold {self.bbox}")
        return painted(self._runs[self._runs[:, 3] == self._label], (height, width), y, x)


def measure_regions(picture: Picture, partition: Partition) -> list[Region]:
    """The regions that have any pixel, in the order of their numbers."""
    shape, labels = (picture.height, picture.width), len(partition.regions) + 1
    runs = labelled_runs(partition, shape)
    shapes, colours = outlines(runs, labels).tolist(), sum_runs(picture, runs, labels).tolist()
    regions = []
    for label, (number, kind) in enumerate(partition.regions, 1):
        area, x, y, left, top, right, bottom = shapes[label]
        if area:
            box, mean = (left, top, right - left, bottom - top), tuple(total / area for total in colours[label])
            regions.append(Region(number, kind, area, x / area, y / area, box, mean, label, runs, shape))
    return sorted(regions, key=lambda region: region.region)
