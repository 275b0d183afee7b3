"""From the decoder's frames to upright 8-bit pictures of one size, without a copy where none is needed."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import av
import numpy as np
from av import VideoFrame
from av.video.format import VideoFormat
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.codes import MATRIX_601, MATRIX_709, MATRIX_2020, MATRIX_RGB
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.colour.tone import rgb_to_standard
from skinseg_cli.media.colour.tone_table import yuv_to_standard
from skinseg_cli.media.info import check_size
from skinseg_cli.media.read.geometry import Orientation, Window
from skinseg_cli.media.read.headers.facts import Crop
from skinseg_cli.records import Encoding, Picture

Planes = tuple[np.ndarray, np.ndarray, np.ndarray]

_NO_CROP = Crop()
_ENCODINGS = {
    (MATRIX_601, False): Encoding.BT601,
    (MATRIX_601, True): Encoding.BT601_FULL,
    (MATRIX_709, False): Encoding.BT709,
    (MATRIX_709, True): Encoding.BT709_FULL,
}


class _Plan(NamedTuple):
    """What to do with frames of one format."""

    planes: Callable[[VideoFrame], Planes]
    encoding: Encoding
    chroma_shift: int


class Converter:
    """Gives every frame of a video the size and orientation of its first. `colours` replace the frames' own tags."""

    def __init__(
        self,
        first: VideoFrame,
        name: str,
        colours: Colours | None = None,
        crop: Crop = _NO_CROP,
        pixel_aspect: Fraction = Fraction(1),
    ) -> None:
        self._name, self._colours = name, colours
        self._stored_size = first.width, first.height
        self._window, self._orientation = Window.of(first, crop), Orientation.of(first)
        shown = self._window.width, self._window.height
        self._as_stored = shown == self._stored_size and not any(self._orientation)
        sideways = self._orientation.transpose
        self.width, self.height = shown[::-1] if sideways else shown
        self.pixel_aspect = 1 / pixel_aspect if sideways else pixel_aspect
        self._aspect = float(self.pixel_aspect)
        self._reformatter = VideoReformatter()
        self._kind = _kind(first)
        self._plan = self._choose_plan(first)

    def convert(self, frame: VideoFrame) -> Picture:
        if (kind := _kind(frame)) != self._kind:
            self._kind, self._plan = kind, self._choose_plan(frame)
        read, encoding, shift = self._plan
        try:
            planes = read(frame)
        except av.FFmpegError as error:
            raise SkinsegError(f"{self._name}: its colours cannot be converted ({error.strerror})") from error
        if not self._as_stored:
            crop, turn = self._window.apply, self._orientation.apply
            planes = turn(crop(planes[0], 0)), turn(crop(planes[1], shift)), turn(crop(planes[2], shift))
        return Picture(planes, self.width, self.height, encoding, shift, self._aspect)

    def _choose_plan(self, frame: VideoFrame) -> _Plan:
        check_size(self._name, frame.width, frame.height)
        layout = frame.format
        colours = self._colours or Colours.tagged(frame.color_trc, frame.color_primaries)
        if (curve := codes.UNREAD_TRANSFERS.get(colours.transfer)) and not layout.name.startswith("xyz"):
            raise SkinsegError(f"{self._name}: its transfer function, {curve}, is not read; convert it to BT.709 first")
        rgb = layout.is_rgb or layout.has_palette
        grey = not rgb and len(layout.components) < 3
        full = rgb or frame.color_range == ColorRange.JPEG or layout.name.startswith("yuvj")
        full = full or (grey and frame.color_range != ColorRange.MPEG)
        matrix = MATRIX_RGB if rgb else self._matrix(frame, colours)
        reformatted = partial(self._reformatted, matrix, full)
        if not colours.is_standard:
            # The table is the faster way, but too coarse for linear light, and it halves the resolution of colour.
            if not (rgb or grey or colours.transfer == codes.LINEAR):
                deep = partial(reformatted, "yuv420p10le", np.uint16, MATRIX_2020, False)
                return _Plan(lambda frame: yuv_to_standard(deep(frame), colours), Encoding.BT709, 1)
            as_is = _is_planar_float(layout) and (frame.width, frame.height) == self._stored_size
            gbr = _float_planes if as_is else partial(reformatted, "gbrp16le", np.uint16, MATRIX_RGB, True)
            return _Plan(lambda frame: self._tone_mapped(gbr(frame), colours), Encoding.GBR, 0)
        if matrix not in {MATRIX_601, MATRIX_709}:  # RGB, or a rare matrix, which the scaler would darken as YUV
            return _Plan(partial(reformatted, "gbrp", np.uint8, MATRIX_RGB, True), Encoding.GBR, 0)
        shift = int(grey or layout.chroma_height(4) < 4)  # 4:2:2 keeps its detail as 4:4:4
        same_size = (frame.width, frame.height) == self._stored_size
        if same_size and layout.name in {"yuv420p", "yuvj420p", "yuv444p", "yuvj444p"}:
            return _Plan(_planes, _ENCODINGS[matrix, full], shift)
        read = partial(reformatted, "yuv420p" if shift else "yuv444p", np.uint8, matrix, full)
        return _Plan(read, _ENCODINGS[matrix, full], shift)

    def _tone_mapped(self, planes: Planes, colours: Colours) -> Planes:
        green, blue, red = (plane[:, : self._stored_size[0]] for plane in planes)
        red, green, blue = rgb_to_standard([red, green, blue], colours)
        return green, blue, red

    def _matrix(self, frame: VideoFrame, colours: Colours) -> int:
        """The tagged matrix, or the one that players assume: BT.709 for HD and BT.601 below it."""
        if frame.colorspace not in codes.NO_YUV_MATRIX:
            return MATRIX_601 if frame.colorspace == codes.MATRIX_470 else frame.colorspace
        if colours.transfer in codes.HDR_TRANSFERS:
            return MATRIX_2020
        return MATRIX_709 if max(self._stored_size) >= 1280 or min(self._stored_size) > 576 else MATRIX_601

    def _reformatted(
        self, matrix: int, full: bool, layout: str, dtype: type, to_matrix: int, to_full: bool, frame: VideoFrame
    ) -> Planes:
        frame.colorspace, frame.color_range = matrix, ColorRange.JPEG if full else ColorRange.MPEG
        converted = self._reformatter.reformat(
            frame,
            *self._stored_size,
            layout,
            dst_colorspace=Colorspace.BT2020 if to_matrix == MATRIX_2020 else None,  # the only change of YUV matrix
            dst_color_range=ColorRange.JPEG if to_full else ColorRange.MPEG,
            threads=1,
        )
        return _planes(converted, dtype)


def _kind(frame: VideoFrame) -> tuple[object, ...]:
    return frame.format.name, frame.width, frame.height, frame.colorspace, frame.color_range, frame.color_trc


def _planes(frame: VideoFrame, dtype: type | str = np.uint8) -> Planes:
    first, second, third = frame.planes
    return plane_array(first, dtype), plane_array(second, dtype), plane_array(third, dtype)


def _is_planar_float(layout: VideoFormat) -> bool:
    return layout.name.startswith(("gbrpf", "gbrapf", "grayf"))


def _float_planes(frame: VideoFrame) -> Planes:
    """Green, blue and red as they are: FFmpeg's scaler would clip the highlights."""
    dtype = f"{'>' if frame.format.is_big_endian else '<'}f{frame.format.components[0].bits // 8}"
    green, blue, red = (plane_array(plane, dtype) for plane in (frame.planes * 3)[:3])
    return green, blue, red


def plane_array(plane: VideoPlane, dtype: type | str = np.uint8) -> np.ndarray:
    """A view of a plane with its padding, which keeps the frame alive."""
    rows: np.ndarray = np.frombuffer(cast(bytes, plane), dtype).reshape(plane.height, -1)
    return rows if plane.line_size > 0 else rows[::-1].copy()  # raw AVI is stored bottom up
