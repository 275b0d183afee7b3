"""What is measured on each region of a frame."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np

from skinseg_cli.measures.columns import Column
from skinseg_cli.pixels import summarise
from skinseg_cli.records import Kind, Picture, Segmentation


@dataclass(frozen=True, slots=True)
class RegionRow:
    """One row of the regions file, after the frame's number and time. Places and areas are in the mask's pixels."""

    region: Annotated[int, Column("%d", lambda of: of.number)]
    kind: Annotated[Kind, Column("%s", lambda of: of.kind)]
    area: Annotated[int, Column("%d", lambda of: of.area)]
    x: Annotated[float, Column("%.2f", lambda of: of.x)]
    y: Annotated[float, Column("%.2f", lambda of: of.y)]
    bbox: Annotated[tuple[int, ...], Column("%d", lambda of: of.box, ("bbox_x", "bbox_y", "bbox_w", "bbox_h"))]
    mean_rgb: Annotated[tuple[float, ...], Column("%.5f", lambda of: of.mean_rgb, ("mean_r", "mean_g", "mean_b"))]


def region_rows(picture: Picture, found: Segmentation) -> list[RegionRow]:
    """A row for each connected patch of skin, numbered within its frame."""
    assert found.maps
    chances = cv2.resize(found.maps.parts()[..., :3], found.mask.shape[::-1])
    count, patches, _, centres = cv2.connectedComponentsWithStats(found.mask)
    rows = []
    for number in range(1, count):
        inside = patches == number
        skin = summarise(picture, inside.view(np.uint8))
        assert skin
        kind, (x, y) = list(Kind)[chances[inside].sum(0).argmax()], centres[number].tolist()
        rows.append(RegionRow(number, kind, skin.pixels, x, y, skin.box, skin.mean_rgb))
    return rows
