"""The region of interest."""

from typing import NamedTuple

import numpy as np

from skinseg_cli.errors import UsageError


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

    def confine(self, mask: np.ndarray) -> np.ndarray:
        """A copy that is black outside the region."""
        inside = np.s_[self.y : self.y + self.height, self.x : self.x + self.width]
        confined = np.zeros_like(mask)
        confined[inside] = mask[inside]
        return confined
