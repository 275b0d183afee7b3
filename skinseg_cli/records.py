"""The values that pass between the layers."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, StrEnum
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skinseg_cli.errors import UsageError

# The values of a label. A mask holds only the first two.
SKIN, BACKGROUND, DONT_CARE = 255, 0, 128
SURE = 6.0  # the guide's log odds are clipped here


class Encoding(Enum):
    """How a picture's three planes hold colour: the luma weights of red and blue, and whether the range is full."""

    BT601 = (0.299, 0.114, False)
    BT601_FULL = (0.299, 0.114, True)
    BT709 = (0.2126, 0.0722, False)
    BT709_FULL = (0.2126, 0.0722, True)
    GBR = (0.0, 0.0, True)  # green stands where luma would

    @cached_property
    def to_rgb(self) -> np.ndarray:
        """The (3, 4) matrix that takes the planes' values, and a one, to R, G and B from 0 to 255, unclipped."""
        if self is Encoding.GBR:
            return np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0]], np.float32)
        red, blue, full = self.value
        green = 1 - red - blue
        from_u, from_v = 2 * (1 - blue), 2 * (1 - red)
        matrix = np.array([[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]])
        if not full:
            matrix *= [255 / 219, 255 / 224, 255 / 224]
        return np.column_stack([matrix, -matrix @ [0 if full else 16, 128, 128]]).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Picture:
    """An upright 8-bit picture, kept in the decoder's own planes because converting costs more than segmenting.

    Each plane is a writable, C-contiguous, two-dimensional uint8 array, whose rows may be padded past the
    picture's width. Pixel (x, y) is `planes[0][y, x]` with `planes[1:][y >> chroma_shift, x >> chroma_shift]`.
    """

    planes: tuple[np.ndarray, np.ndarray, np.ndarray]
    width: int
    height: int
    encoding: Encoding
    chroma_shift: int  # 1 for 4:2:0, 0 for 4:4:4 and RGB
    pixel_aspect: float = 1.0

    @classmethod
    def from_rgb(cls, rgb: np.ndarray, *, bgr: bool = False) -> "Picture":
        """A copy of (height, width, 3) uint8."""
        import cv2  # four times as fast at this as NumPy; imported late, as planning a batch does without it

        red, green, blue = cv2.split(rgb)[:: -1 if bgr else 1]
        return cls((green, blue, red), rgb.shape[1], rgb.shape[0], Encoding.GBR, 0)


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture at its place in a video."""

    picture: Picture
    number: int
    pts: int  # this and the duration are in units of the time base
    duration: int
    time_base: Fraction
    damaged: bool = False
    time_repaired: bool = False

    @property
    def seconds(self) -> float:
        return self.pts * self.time_base.numerator / self.time_base.denominator


class Roi(NamedTuple):
    """A rectangle on the mask's pixel grid, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Roi":
        try:
            return cls(*map(int, text.split(",")))
        except (TypeError, ValueError) as error:
            raise UsageError(f"'{text}' is not four whole numbers X,Y,W,H") from error

    def check(self, width: int, height: int) -> None:
        if not (0 <= self.x < self.x + self.width <= width and 0 <= self.y < self.y + self.height <= height):
            raise UsageError(f"roi {','.join(map(str, self))} is not a rectangle inside the {width}x{height} picture")

    def on_grid(self, grid: np.ndarray, width: int, height: int) -> np.ndarray:
        """The region's part of a coarse grid that covers a picture of that size."""
        rows, columns = grid.shape[:2]
        return grid[
            self.y * rows // height : -(-(self.y + self.height) * rows // height),
            self.x * columns // width : -(-(self.x + self.width) * columns // width),
        ]

    @property
    def pixels(self) -> tuple[slice, slice]:
        return np.s_[self.y : self.y + self.height, self.x : self.x + self.width]

    def confine(self, mask: np.ndarray) -> np.ndarray:
        """A copy that is black outside the region."""
        confined = np.zeros_like(mask)
        confined[self.pixels] = mask[self.pixels]
        return confined


class Kind(StrEnum):
    """What a region is, in the order of the guide's chances."""

    FACE = "face"
    HAND = "hand"
    BODY = "body"


class Only(NamedTuple):
    """A choice of regions: those that have any of these kinds or numbers."""

    kinds: tuple[Kind, ...]
    numbers: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Only":
        words = set(text.lower().replace(",", " ").split())
        kinds = {word for word in words if word in list(Kind)}
        numbers = {word for word in words if word.isdecimal() and len(word) < 20 and int(word)}
        if not words or words != kinds | numbers:
            raise UsageError(f"'{text}' is not a list of face, hand, body or regions' numbers from 1, such as face,3")
        return cls(tuple(map(Kind, sorted(kinds))), tuple(sorted(set(map(int, numbers)))))

    def includes(self, number: int, kind: Kind) -> bool:
        return kind in self.kinds or number in self.numbers


Corrections = tuple[tuple[int, Path], ...]  # frames' numbers, each with the file in which it is painted
MAX_GROW = MAX_FEATHER = 500  # pixels


@dataclass(frozen=True, slots=True)
class MaskOptions:
    """What is wanted of one video's masks, whatever the method and its settings."""

    soft: bool = False  # a matte beside each mask
    roi: Roi | None = None
    grow: int = 0  # pixels; below zero it shrinks
    feather: int = 0  # pixels to either side of the matte's edge
    corrections: Corrections = ()
    only: Only | None = None
    regions: bool = False  # they are among the outputs, and so the overlay shows them

    def __post_init__(self) -> None:
        for name, lowest, highest in (("grow", -MAX_GROW, MAX_GROW), ("feather", 0, MAX_FEATHER)):
            if not isinstance(value := getattr(self, name), Integral) or not lowest <= int(value) <= highest:
                raise UsageError(f"{name} is {value!r}; expected a whole number of pixels from {lowest} to {highest}")


WHOLE_MASK = MaskOptions()


class TrackerStage(StrEnum):
    """What a method did on a frame."""

    STATIC = "static"
    START = "start"  # the first frame
    RESTART = "restart"  # after a jump in the picture, or after skin was lost or flooded the frame
    SEARCHING = "searching"  # there is no skin to track yet
    LEARNING = "learning"
    TRACKING = "tracking"


# Sigal 2004, eq. 4: the skin distribution's mean and deviation in H, S and V, and its two angles.
PARAMETER_NAMES = ("t_h", "t_s", "t_v", "s_h", "s_s", "s_v", "theta", "phi")


class GuideMaps(NamedTuple):
    """The guide's answer for one frame, on coarse float32 grids that cover the picture."""

    skin: np.ndarray  # log odds, from -SURE to SURE
    # Made only when called, a quarter as fine: the chances of face, hand and body, then x and y of the way to the
    # centre of the face or hand, in widths and heights of the picture. All five are multiplied by the chance of skin.
    parts: Callable[[], np.ndarray | None]  # None from a network without them


class Partition(NamedTuple):
    """Which region has each cell of a coarse grid that covers the picture."""

    cells: np.ndarray  # int32: a place in `regions`, counted from 1, or 0 for none
    strength: np.ndarray  # float32: how surely, which decides the pixels between two regions' cells
    regions: list[tuple[int, Kind]]  # each one's number and kind
    runs: np.ndarray  # the mask that they share out, as in regions/runs.py


@dataclass(frozen=True, slots=True)
class Segmentation:
    """A method's answer for one picture."""

    mask: np.ndarray  # (height, width) uint8, C-contiguous: 255 skin, 0 not
    stage: TrackerStage
    cut: bool = False  # the first frame of a shot
    parameters: np.ndarray | None = None  # as PARAMETER_NAMES; H, S and V from 0 to 1, angles in degrees
    matte: np.ndarray | None = None  # like the mask, 0 to 255, where a soft matte was asked for
    key_age: int | None = None  # frames since the guide ran, under the guided method
    maps: GuideMaps | None = None
    # Regions are followed only as this is called: once on each frame, in order. None where there are no kinds.
    partition: Callable[[], Partition | None] = lambda: None
