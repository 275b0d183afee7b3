"""From the decoder's frames to upright 8-bit pictures of one size, without a copy where none is needed."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.codes import MATRIX_601, MATRIX_709, MATRIX_2020, MATRIX_RGB
from skinseg_cli.media.info import check_size
from skinseg_cli.records import Encoding, Picture

Planes = tuple[np.ndarray, np.ndarray, np.ndarray]

_SCALER_MATRICES = {MATRIX_709: Colorspace.ITU709, MATRIX_2020: Colorspace.BT2020}
_ENCODINGS = {
    (MATRIX_601, False): Encoding.BT601,
    (MATRIX_601, True): Encoding.BT601_FULL,
    (MATRIX_709, False): Encoding.BT709,
    (MATRIX_709, True): Encoding.BT709_FULL,
}


class Orientation(NamedTuple):
    """How a stored picture is turned upright: transposed first, then mirrored."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> "Orientation":
        """From the display matrix, which sends (x, y) to (a x + c y, b x + d y), to the nearest quarter turn."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(matrix, np.int32, 5).tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, plane: np.ndarray) -> np.ndarray:
        import cv2  # several times faster at this than NumPy

        if self.transpose:
            plane = cv2.transpose(plane)
        if not (self.flip_x or self.flip_y):
            return plane
        axes = -1 if self.flip_x and self.flip_y else int(self.flip_x)  # OpenCV's codes
        return cv2.flip(plane, axes, plane if self.transpose else None)  # in place, unless it is the decoder's


class _Plan(NamedTuple):
    """What to do with frames of one format."""

    planes: Callable[[VideoFrame], Planes]
    encoding: Encoding
    chroma_shift: int


class Converter:
    """Gives every frame of a video the size and orientation of its first."""

    def __init__(self, first: VideoFrame, pixel_aspect: Fraction, name: str) -> None:
        self._name = name
        self._stored_size = first.width, first.height
        self._orientation = Orientation.of(first)
        self._turns = any(self._orientation)
        sideways = self._orientation.transpose
        self.width, self.height = (first.height, first.width) if sideways else self._stored_size
        self.pixel_aspect = 1 / pixel_aspect if sideways else pixel_aspect
        self._aspect = float(self.pixel_aspect)
        self._reformatter = VideoReformatter()
        self._kind = _kind(first)
        self._plan = self._choose_plan(first)

    def convert(self, frame: VideoFrame) -> Picture:
        if (kind := _kind(frame)) != self._kind:
            self._kind, self._plan = kind, self._choose_plan(frame)
        read, encoding, shift = self._plan
        planes = read(frame)
        if self._turns:
            width, turn = self._stored_size[0], self._orientation.apply
            half = (width + shift) >> shift
            planes = turn(planes[0][:, :width]), turn(planes[1][:, :half]), turn(planes[2][:, :half])
        return Picture(planes, self.width, self.height, encoding, shift, self._aspect)

    def _choose_plan(self, frame: VideoFrame) -> _Plan:
        check_size(self._name, frame.width, frame.height)
        layout = frame.format
        rgb = layout.is_rgb or layout.has_palette
        grey = not rgb and len(layout.components) < 3
        full = frame.color_range == ColorRange.JPEG or layout.name.startswith("yuvj")
        full = full or (grey and frame.color_range != ColorRange.MPEG)
        matrix = self._matrix(frame)
        shift = int(grey or (not rgb and layout.chroma_height(4) < 4))  # 4:2:2 keeps its detail as 4:4:4
        if frame.color_trc in codes.HDR_TRANSFERS or frame.color_primaries in codes.WIDE_PRIMARIES:
            from skinseg_cli.media.colour.tone import to_standard

            tags = frame.color_trc, frame.color_primaries
            deep = partial(self._reformatted, "yuv420p10le", np.uint16, matrix, full, MATRIX_2020, False)
            return _Plan(lambda frame: to_standard(deep(frame), *tags), Encoding.BT709, 1)
        same_size = (frame.width, frame.height) == self._stored_size
        if rgb:
            return _Plan(
                partial(self._reformatted, "gbrp", np.uint8, MATRIX_RGB, True, MATRIX_RGB, True), Encoding.GBR, 0
            )
        kept = matrix if matrix in {MATRIX_601, MATRIX_709} else MATRIX_709
        if same_size and kept == matrix and layout.name in {"yuv420p", "yuvj420p", "yuv444p", "yuvj444p"}:
            return _Plan(_planes, _ENCODINGS[kept, full], shift)
        target = "yuv420p" if shift else "yuv444p"
        read = partial(self._reformatted, target, np.uint8, matrix, full, kept, full)
        return _Plan(read, _ENCODINGS[kept, full], shift)

    def _matrix(self, frame: VideoFrame) -> int:
        """The tagged matrix, or the one that players assume: BT.709 for HD and BT.601 below it."""
        if frame.colorspace not in codes.NO_YUV_MATRIX:
            return MATRIX_601 if frame.colorspace == codes.MATRIX_470 else frame.colorspace
        if frame.color_trc in codes.HDR_TRANSFERS:
            return MATRIX_2020
        return MATRIX_709 if max(self._stored_size) >= 1280 or min(self._stored_size) > 576 else MATRIX_601

    def _reformatted(
        self, layout: str, dtype: type, matrix: int, full: bool, to_matrix: int, to_full: bool, frame: VideoFrame
    ) -> Planes:
        frame.colorspace, frame.color_range = matrix, ColorRange.JPEG if full else ColorRange.MPEG
        converted = self._reformatter.reformat(
            frame,
            *self._stored_size,
            layout,
            dst_colorspace=_SCALER_MATRICES.get(to_matrix) if to_matrix != matrix else None,
            dst_color_range=ColorRange.JPEG if to_full else ColorRange.MPEG,
            threads=1,
        )
        return _planes(converted, dtype)


def _kind(frame: VideoFrame) -> tuple[object, ...]:
    return frame.format.name, frame.width, frame.height, frame.colorspace, frame.color_range, frame.color_trc


def _planes(frame: VideoFrame, dtype: type = np.uint8) -> Planes:
    first, second, third = frame.planes
    return plane_array(first, dtype), plane_array(second, dtype), plane_array(third, dtype)


def plane_array(plane: VideoPlane, dtype: type = np.uint8) -> np.ndarray:
    """A view of a plane with its padding, which keeps the frame alive."""
    rows: np.ndarray = np.frombuffer(cast(bytes, plane), dtype).reshape(plane.height, -1)
    return rows if plane.line_size > 0 else rows[::-1].copy()  # raw AVI is stored bottom up
