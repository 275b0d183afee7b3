"""Masks and pictures as H.264 in MP4, lossless H.264 in Matroska, or ProRes in QuickTime."""

from collections import deque
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from av.video.stream import VideoStream

from skinseg_cli.jit import kernel
from skinseg_cli.media.colour.codes import MATRIX_601, MATRIX_709, MATRIX_RGB
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.read.container import file_url
from skinseg_cli.media.read.conversion import plane_array
from skinseg_cli.media.write.clock import OutputClock, timecode_at
from skinseg_cli.records import Encoding, Frame, Picture

_PIXELS_PER_THREAD = 1_000_000  # one x264 thread keeps up with the decoder on smaller frames, for less CPU and memory
_MAX_THREADS = 4
_MATRICES = {
    Encoding.BT601: MATRIX_601,
    Encoding.BT601_FULL: MATRIX_601,
    Encoding.BT709: MATRIX_709,
    Encoding.BT709_FULL: MATRIX_709,
    Encoding.GBR: MATRIX_RGB,
}


class Format(NamedTuple):
    muxer: str
    codec: str
    options: dict[str, str]
    picture_layout: str
    mask_layout: str
    black: int
    white: int
    overshoot: int = 0  # how far past black and white a mask's extremes are written


_FORMATS = {
    # Constrained Baseline plays everywhere. At qp 24 even noise errs by under a quarter of the way to the threshold.
    ".mp4": Format("mp4", "libx264", {"preset": "ultrafast", "qp": "24"}, "yuv420p", "yuv420p", 16, 235),
    # FFV1 is slower, and PyAV cannot give it a pixel aspect.
    ".mkv": Format("matroska", "libx264", {"preset": "ultrafast", "qp": "0"}, "yuv444p", "gray", 0, 255),
    # ProRes rings at edges. Black and white go a little past their levels, so that a decoder clips the ringing away.
    ".mov": Format(
        "mov",
        "prores_ks",
        {"profile": "hq", "vendor": "apl0", "flags": "+qscale", "global_quality": "236", "bits_per_mb": "8000"},
        "yuv422p10le",
        "yuv422p10le",
        64,
        940,
        overshoot=20,
    ),
}


@cache
def _deep_levels(black: int, white: int, overshoot: int) -> np.ndarray:
    levels = black + (white - black) / 255 * np.arange(256)
    levels[[0, -1]] += -overshoot, overshoot
    return levels.round().astype(np.uint16)


@kernel
def _stretch(mask: np.ndarray, black: np.uint8, gain: np.uint16, luma: np.ndarray) -> None:
    """`gain` is in 256ths. Kept to 16 bits, this is four times as fast as OpenCV, which goes by way of floats."""
    for y in range(len(mask)):
        values, row = mask[y], luma[y]
        for x in range(len(values)):
            row[x] = np.uint8(black + np.uint8(np.uint16(np.uint16(values[x] * gain) + np.uint16(128)) >> np.uint16(8)))


class MovieWriter:
    """Each frame keeps its timestamp. The file is begun at the first frame, which decides its colours and timecode."""

    def __init__(self, path: Path, info: VideoInfo, tag: str | None, threads: int) -> None:
        self._path, self._info, self._tag = path, info, tag
        self._format = _FORMATS[path.suffix.lower()]
        if self._format.codec == "libx264":  # each of its threads holds frames, and the decoder needs more of the cores
            threads //= 2
        self._threads = min(threads, _MAX_THREADS, info.width * info.height // _PIXELS_PER_THREAD) or 1
        self._stream: VideoStream | None = None
        self._canvas: VideoFrame | None = None  # reused: these encoders copy a frame, or are done with it, on return
        self._planes: list[np.ndarray] = []
        self._reformatter = VideoReformatter()
        self._durations: deque[int] = deque()

    def write(self, frame: Frame, content: np.ndarray | Picture) -> None:
        stream = self._stream or self._begin(frame, content)
        drawn = self._draw_picture(content) if isinstance(content, Picture) else self._draw_mask(content)
        drawn.pts = self._clock.ticks(frame.pts)
        self._durations.append(self._clock.duration(frame.duration))
        self._encode(stream, drawn)

    def close(self, *, complete: bool) -> None:
        stream, self._stream = self._stream, None  # the encoder's threads end with its last reference
        if stream is not None:
            with self._container:
                if complete:
                    self._encode(stream, None)

    def _begin(self, frame: Frame, content: np.ndarray | Picture) -> VideoStream:
        info, form = self._info, self._format
        layout = form.picture_layout if isinstance(content, Picture) else form.mask_layout
        if (layout == "yuv420p" and info.height % 2) or (layout != "gray" and info.width % 2):
            layout = layout.replace("420", "444").replace("422", "444")
        options = form.options | ({"profile": "4444"} if layout == "yuv444p10le" else {})
        timecode = timecode_at(info, frame) if form.muxer == "mov" else None
        self._clock = OutputClock(info, frame.pts, even=form.muxer == "mov", from_zero=timecode is not None)

        self._container = av.open(file_url(self._path), "w", form.muxer, container_options=self._muxer_options())
        if self._tag is not None:
            self._container.metadata["comment"] = self._tag
        self._stream = stream = cast(VideoStream, self._container.add_stream(form.codec, info.rate, options))
        if timecode is not None:
            stream.metadata["timecode"] = timecode
        codec = stream.codec_context
        stream.time_base = codec.time_base = self._clock.tick
        codec.width, codec.height, codec.sample_aspect_ratio = info.width, info.height, info.pixel_aspect
        codec.pix_fmt = self._layout = layout
        keeps_601 = isinstance(content, Picture) and _MATRICES[content.encoding] == MATRIX_601
        codec.colorspace = self._matrix = MATRIX_601 if keeps_601 else MATRIX_709
        codec.color_range = self._range = ColorRange.JPEG if layout == "gray" else ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.thread_type, codec.thread_count = "SLICE" if form.codec == "prores_ks" else "FRAME", self._threads
        return stream

    def _muxer_options(self) -> dict[str, str]:
        if self._format.muxer == "matroska":
            return {}
        # The movie's own clock states the first timestamp, and would round it to a millisecond.
        scale = str(self._clock.tick.denominator)
        flags = "+faststart+write_colr" if self._format.muxer == "mp4" else "+write_colr"
        return {"movie_timescale": scale, "video_track_timescale": scale, "movflags": flags}

    def _canvas_in(self, layout: str) -> VideoFrame:
        if self._canvas is None or self._canvas.format.name != layout:
            self._canvas = canvas = VideoFrame(self._info.width, self._info.height, layout)
            canvas.color_primaries, canvas.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
            canvas.colorspace, canvas.color_range = self._matrix, self._range
            deep = layout.endswith("10le")
            self._planes = [plane_array(plane, np.uint16 if deep else np.uint8) for plane in canvas.planes]
            for plane in self._planes:
                plane.fill(512 if deep else 128)
        return self._canvas

    def _draw_mask(self, mask: np.ndarray) -> VideoFrame:
        if mask.shape != (self._info.height, self._info.width) or mask.dtype != np.uint8:
            raise ValueError(f"expected a {self._info.width}x{self._info.height} uint8 mask")
        canvas, form = self._canvas or self._canvas_in(self._layout), self._format
        luma = self._planes[0]
        if luma.dtype == np.uint8:
            _stretch(mask, np.uint8(form.black), np.uint16(round(256 / 255 * (form.white - form.black))), luma)
        else:
            cv2.LUT(mask, _deep_levels(form.black, form.white, form.overshoot), luma[: len(mask), : mask.shape[1]])
        return canvas

    def _draw_picture(self, picture: Picture) -> VideoFrame:
        layout = "gbrp" if picture.encoding is Encoding.GBR else "yuv420p" if picture.chroma_shift else "yuv444p"
        canvas = self._canvas_in(layout)
        for target, values, plane in zip(self._planes, picture.planes, canvas.planes, strict=True):
            target[:, : plane.width] = values[: plane.height, : plane.width]
        canvas.colorspace = _MATRICES[picture.encoding]
        *_, full_range = picture.encoding.value
        canvas.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        matrix = Colorspace.ITU601 if self._matrix == MATRIX_601 else Colorspace.ITU709
        return self._reformatter.reformat(  # which returns the canvas itself, in the usual case
            canvas, format=self._layout, dst_colorspace=matrix, dst_color_range=ColorRange.MPEG, threads=1
        )

    def _encode(self, stream: VideoStream, drawn: VideoFrame | None) -> None:
        for packet in stream.encode(drawn):
            packet.duration = self._durations.popleft()  # without B-frames, packets come in the frames' order
            self._container.mux_one(packet)
