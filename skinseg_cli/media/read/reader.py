"""One way in for every kind of source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.info import Video, VideoInfo
from skinseg_cli.media.read.container import input_url, open_container
from skinseg_cli.media.read.dvd import choose_title, is_disc, refuse_scrambled, title_pipe
from skinseg_cli.media.read.stream import read_stream
from skinseg_cli.media.read.truncation import DiscPromise, FilePromise, Promise
from skinseg_cli.media.sequence import refuse_other_sequence
from skinseg_cli.media.source import PIPE, Source, is_picture

__all__ = ["Video", "VideoInfo", "open_video"]


@contextmanager
def open_video(source: Source, threads: int = 0) -> Iterator[Video]:
    """Open a source for one pass over its frames. `threads` is the most that decoding may use; 0 suits the cores."""
    with naming_errors(source.path):
        disc = source.path != PIPE and is_disc(source.path)
    if disc:
        title, notes = choose_title(source.path, source.title)
        source = replace(source, title=title.number)
        with (
            title_pipe(source.path, title) as (pipe, failed),
            open_container(pipe, source.name, DiscPromise.excuse) as container,
            read_stream(source, container, DiscPromise(source, notes, title.seconds, failed), threads) as video,
        ):
            yield video
    elif source.title is not None:
        raise SkinsegError(f"{source.path}: --title is for a VIDEO_TS folder or an ISO")
    elif is_picture(source.path):
        from skinseg_cli.media.read.stills import open_stills  # only pictures need Pillow

        yield open_stills(source)
    else:
        refuse_other_sequence(source.path)
        url = input_url(source.path, source.name)
        is_file = source.path != PIPE and source.path.is_file()
        promise = FilePromise(source) if is_file else Promise(source, [])
        if is_file and source.path.suffix.lower() == ".vob":
            refuse_scrambled(source.path, source.name)
        with (
            open_container(url, source.name, promise.excuse) as container,
            read_stream(source, container, promise, threads) as video,
        ):
            yield video
