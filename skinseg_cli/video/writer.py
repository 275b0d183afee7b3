"""Masks and pictures out, in the format that the name's extension asks for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.video.container import file_url, open_container
from skinseg_cli.video.info import VideoInfo
from skinseg_cli.video.movies import FORMATS, MovieWriter
from skinseg_cli.video.pngs import PngWriter, png_tag
from skinseg_cli.video.sequence import is_sequence, sequence_files
from skinseg_cli.video.truncation import promised_size

OUTPUT_SUFFIXES = (*FORMATS, ".png")
Writer = MovieWriter | PngWriter


@contextmanager
def open_mask_writer(path: Path, info: VideoInfo, *, tag: str | None = None, threads: int = 0) -> Iterator[Writer]:
    """Yield a writer whose `write(frame, content)` takes masks, soft mattes or pictures, all of one kind.

    A failure to write, such as a full disk, is an `OSError`: the caller, who stages the file, knows its real name.
    """
    suffix = path.suffix.lower()
    if suffix not in OUTPUT_SUFFIXES:
        raise UsageError(f"{path}: cannot be written; the name must end in {', '.join(OUTPUT_SUFFIXES)}")
    threads = threads or os.cpu_count() or 1
    writer = PngWriter(path, info, tag) if suffix == ".png" else MovieWriter(path, info, tag, threads)
    try:
        yield writer
        writer.finish()
    finally:
        writer.abandon()


open_picture_writer = open_mask_writer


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
