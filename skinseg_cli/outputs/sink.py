"""What every output implements."""

from abc import abstractmethod
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.records import WHOLE_MASK, MaskOptions


class Draft(NamedTuple):
    """The file that a sink is to write. It takes its real name once every sink has closed."""

    path: Path
    tag: str  # for formats that can hold a comment
    info: VideoInfo
    threads: int
    options: MaskOptions = WHOLE_MASK
    name: str = ""  # of the video, as in messages


class Sink(ExitStack):
    """Takes each frame of one video in order, hears when a shot ends, and closes.

    It is made from a `Draft`, and opens its files with `enter_context`. `close` is called after the last shot; after
    an error the files are released without it.
    """

    @abstractmethod
    def write(self, measured: MeasuredFrame) -> None: ...

    def end_shot(self) -> None:
        """The frame last written ended a shot, or the video."""


def open_sink(output: Output, draft: Draft) -> Sink:
    return resolve_name(f"{__package__}.{output.sink}")(draft)
