"""Masks and pictures out, in the format that the name's extension asks for."""

import os
from pathlib import Path
from typing import Self

import av
import numpy as np

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.records import Frame, Picture
from skinseg_cli.video.container import file_url, open_container
from skinseg_cli.video.info import VideoInfo
from skinseg_cli.video.movies import FORMATS, MovieWriter
from skinseg_cli.video.pngs import PngWriter, png_tag
from skinseg_cli.video.sequence import is_sequence, sequence_files
from skinseg_cli.video.structure import promised_size

OUTPUT_SUFFIXES = (*FORMATS, ".png")


class Writer:
    """Takes masks, soft mattes or pictures, all of one kind. The file is whole once the `with` block succeeds."""

    def __init__(self, path: Path, info: VideoInfo, *, tag: str | None = None, threads: int = 0) -> None:
        suffix = path.suffix.lower()
        if suffix not in OUTPUT_SUFFIXES:
            raise UsageError(f"{path}: cannot be written; the name must end in {', '.join(OUTPUT_SUFFIXES)}")
        self._path = path
        threads = threads or os.cpu_count() or 1
        self._file = PngWriter(path, info, tag) if suffix == ".png" else MovieWriter(path, info, tag, threads)

    def write(self, frame: Frame, content: np.ndarray | Picture) -> None:
        try:
            self._file.write(frame, content)
        except (OSError, av.FFmpegError) as error:
            raise self._failure(error) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failed: type[BaseException] | None, *_: object) -> None:
        try:
            self._file.close(complete=failed is None)
        except (OSError, av.FFmpegError) as error:
            if failed is None:  # otherwise the first error is the one to report
                raise self._failure(error) from error

    def _failure(self, error: OSError | av.FFmpegError) -> SkinsegError:
        return SkinsegError(f"{self._path}: cannot be written: {error.strerror}")


open_mask_writer = open_picture_writer = Writer


def read_tag(path: Path) -> str | None:
    """The tag that a finished output was given; None for any other file, and for an output that was cut short since."""
    try:
        if is_sequence(path):
            path = next((file for _, file in sequence_files(path)), path)
        if not path.is_file():
            return None
        if path.suffix.lower() == ".png":
            return png_tag(path)
        if promised_size(path) > path.stat().st_size:
            return None
        with open_container(file_url(path), str(path)) as container:
            return container.metadata.get("comment") or container.metadata.get("COMMENT")
    except (OSError, SkinsegError):
        return None
