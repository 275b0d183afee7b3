"""Frames in order and in time, with a stand-in for each one that damage took away."""

import os
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

import av
from av import VideoFrame
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.video.container import DECODER_OPTIONS


class Decoded(NamedTuple):
    frame: VideoFrame
    stamp: int | None
    damaged: bool


def decode(container: InputContainer, stream: VideoStream, threads: int) -> Iterator[VideoFrame]:
    codec = stream.codec_context
    codec.options = dict(DECODER_OPTIONS)
    codec.thread_type = "FRAME"
    codec.thread_count = min(threads or os.cpu_count() or 1, 4)
    for packet in container.demux(stream):
        try:
            yield from codec.decode(packet)
        except av.FFmpegError:
            continue
