"""Masks and pictures out, in the format that the name's extension asks for."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.records import Encoding, Frame, Picture
from skinseg_cli.video.container import file_url, open_container
from skinseg_cli.video.info import VideoInfo
from skinseg_cli.video.pictures import plane_array

OUTPUT_SUFFIXES = (".mp4", ".mkv", ".mov", ".png")


class Writer:
    def __init__(self, container, info):
        self.container, self.info = container, info
        self.layout = "yuv444p" if (info.width | info.height) & 1 else "yuv420p"
        self.stream = container.add_stream(
            "libx264",
            info.rate,
            {"preset": "ultrafast", "qp": "24"},
            time_base=info.time_base,
            width=info.width,
            height=info.height,
            pix_fmt=self.layout,
            thread_count=1,
            sample_aspect_ratio=info.pixel_aspect,
            colorspace=1,
            color_range=1,
        )
        self.canvas = av.VideoFrame(info.width, info.height, self.layout)
        for plane in self.canvas.planes:
            plane_array(plane).fill(128)
        self.durations = deque()

    def write(self, frame: Frame, content: np.ndarray | Picture) -> None:
        out, width = self.canvas, self.info.width
        if isinstance(content, Picture):
            out = av.VideoFrame(
                width,
                self.info.height,
                "gbrp" if content.encoding is Encoding.GBR else "yuv420p" if content.chroma_shift else "yuv444p",
            )
            for plane, values in zip(out.planes, content.planes):
                plane_array(plane)[:, : plane.width] = values[: plane.height, : plane.width]
        else:
            np.clip(content, 16, 235, out=plane_array(out.planes[0])[:, :width])
        out.pts = frame.pts
        self.durations.append(frame.duration)
        self.mux(out)

    def mux(self, out):
        for packet in self.stream.encode(out):
            packet.duration = self.durations.popleft()
            self.container.mux_one(packet)


@contextmanager
def open_mask_writer(path: Path, info: VideoInfo, *, tag: str | None = None, threads: int = 0) -> Iterator[Writer]:
    with av.open(file_url(path), "w") as container:
        if tag:
            container.metadata["comment"] = tag
        writer = Writer(container, info)
        yield writer
        writer.mux(None)


open_picture_writer = open_mask_writer


def read_tag(path: Path) -> str | None:
    try:
        with open_container(file_url(path), str(path)) as container:
            return container.metadata.get("comment") or container.metadata.get("COMMENT")
    except SkinsegError:
        return None
