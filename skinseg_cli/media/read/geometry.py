"""From the stored picture to the one that a player shows: cropped, and then turned upright."""

from typing import Any, NamedTuple

import cv2  # several times faster at turning than NumPy
import numpy as np
from av import VideoFrame

from skinseg_cli.media.read.headers.facts import Crop


class Window(NamedTuple):
    """The part of the stored picture that is shown."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def of(cls, frame: VideoFrame, crop: Crop) -> "Window":
        """As FFmpeg crops: on whole chroma samples, and not at all if the margins make no sense."""
        across, down = 4 // frame.format.chroma_width(4), 4 // frame.format.chroma_height(4)
        width, height = frame.width - crop.left - crop.right, frame.height - crop.top - crop.bottom
        if not any(crop) or min(crop) < 0 or width < across or height < down:
            return cls(0, 0, frame.width, frame.height)
        pairs = (crop.left, across), (crop.top, down), (width, across), (height, down)
        return cls(*(length - length % step for length, step in pairs))

    def apply(self, plane: np.ndarray, shift: int) -> np.ndarray:
        """A view of a plane whose samples are `1 << shift` pixels apart."""
        left, top = self.left >> shift, self.top >> shift
        return plane[top : top + (self.height + shift >> shift), left : left + (self.width + shift >> shift)]


class Orientation(NamedTuple):
    """How a stored picture is turned upright: transposed first, then mirrored."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> "Orientation":
        """From the display matrix, which sends (x, y) to (a x + c y, b x + d y), to the nearest quarter turn."""
        matrix: Any = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(matrix, np.int32, 5).tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, plane: np.ndarray) -> np.ndarray:
        """The result is contiguous."""
        if self.transpose:
            plane = cv2.transpose(plane)
        if not (self.flip_x or self.flip_y):
            return np.ascontiguousarray(plane)
        axes = -1 if self.flip_x and self.flip_y else int(self.flip_x)  # OpenCV's codes
        return cv2.flip(plane, axes, plane if self.transpose else None)  # in place, unless it is the decoder's
