"""Masks and pictures out, in the format that the name's extension asks for."""

from pathlib import Path
from typing import Self

import av
import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.write.movies import MovieWriter
from skinseg_cli.media.write.pngs import PngWriter
from skinseg_cli.records import Frame, Picture


class Writer:
    """Takes masks, soft mattes or pictures, all of one kind. The file is whole once the `with` block succeeds."""

    def __init__(self, path: Path, info: VideoInfo, *, tag: str | None = None, threads: int = 1) -> None:
        self._path = path
        is_png = path.suffix.lower() == ".png"
        self._file = PngWriter(path, info, tag) if is_png else MovieWriter(path, info, tag, threads)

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
