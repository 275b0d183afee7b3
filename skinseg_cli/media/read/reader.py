"""One way in for every kind of source."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.info import Video
from skinseg_cli.media.read.animation import is_animation
from skinseg_cli.media.read.container import input_url, open_container
from skinseg_cli.media.read.dvd.disc import DiscFile, is_disc
from skinseg_cli.media.read.dvd.titles import choose_title
from skinseg_cli.media.read.dvd.vob import TitleReader, refuse_scrambled
from skinseg_cli.media.read.headers.facts import Header, Track
from skinseg_cli.media.read.headers.header import read_header
from skinseg_cli.media.read.image_video import open_images
from skinseg_cli.media.read.stream import read_stream
from skinseg_cli.media.read.truncation import DiscCheck, FileCheck, TruncationCheck
from skinseg_cli.media.sequence import refuse_other_sequence
from skinseg_cli.media.source import PIPE, Source, is_picture

_IMAGE_SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]|RIFF....WEBP|....ftypavi[fs]", re.DOTALL)


def open_video(source: Source, threads: int = 0) -> AbstractContextManager[Video]:
    """Open a source for one pass over its frames. `threads` is the most that decoding may use; 0 suits the cores."""
    with naming_errors(source.path):
        if source.path != PIPE and is_disc(source.path):
            return _open_disc(source, threads)
        as_images = is_picture(source.path) or _is_misnamed_animation(source.path)
    if source.path.suffix.lower() in {".ifo", ".bup"}:
        raise SkinsegError(f"{source.path}: one of a DVD's tables; pass its folder, and choose with --title")
    if source.title is not None:
        raise SkinsegError(f"{source.path}: --title is for a VIDEO_TS folder or an ISO")
    return open_images(source) if as_images else _open_file_or_pipe(source, threads)


def _is_misnamed_animation(path: Path) -> bool:
    """A TIFF, WebP or AVIF of many frames under another name, of which FFmpeg would give one frame or none."""
    if path == PIPE or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_IMAGE_SIGNATURE.match(file.read(12))) and is_animation(path)


@contextmanager
def _open_disc(source: Source, threads: int) -> Iterator[Video]:
    title, notes = choose_title(source.path, source.title)
    source = replace(source, title=title.number)
    header = Header(tracks=[Track(display_aspect=title.display_aspect)])
    with (
        closing(TitleReader(title, source.name)) as reader,
        open_container(reader, source.name, DiscCheck.open_error, demuxer="mpeg") as container,
        read_stream(source, container, header, DiscCheck(source, notes, reader), threads) as video,
    ):
        yield video


@contextmanager
def _open_file_or_pipe(source: Source, threads: int) -> Iterator[Video]:
    refuse_other_sequence(source.path)
    url = input_url(source.path, source.name)
    header, check = Header(), TruncationCheck(source, [])
    if source.path != PIPE and source.path.is_file():
        with naming_errors(source.path):
            header = read_header(source.path)
            check = FileCheck(source, header)
            if source.path.suffix.lower() == ".vob":
                refuse_scrambled([DiscFile(source.path, 0, source.path.stat().st_size)], source.name)
    with (
        open_container(url, source.name, check.open_error, by_index=header.whole_index) as container,
        read_stream(source, container, header, check, threads) as video,
    ):
        yield video
