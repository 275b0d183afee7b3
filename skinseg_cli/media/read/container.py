"""Opening a local file or a pipe with FFmpeg, and nothing that either might point to."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import MAX_SIDE, check_size
from skinseg_cli.media.source import PIPE

# Demuxers that open other files or addresses, and those that would draw any text file as a video.
_PLAYLISTS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "vobsub", "webm_dash_manifest"}
_TEXT_ART = {"adf", "bin", "idf", "tty", "xbin"}
_OPTIONS = {
    "format_whitelist": ",".join(av.formats_available - _PLAYLISTS - _TEXT_ART),
    "protocol_whitelist": "file,pipe",
}
DECODER_OPTIONS = {"max_pixels": str((MAX_SIDE + 128) ** 2)}  # decoders pad the picture
# Before version 19, which dropped this argument, PyAV raises on a title that is not UTF-8.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_PATTERN_SIGNS = frozenset("%*?{")


def file_url(path: Path) -> str:
    """A name that FFmpeg cannot take for a protocol or an option."""
    return f"file:{path.absolute()}"


def input_url(path: Path, name: str) -> str:
    """The address of an input, once it is known to hold something."""
    if path == PIPE:
        if sys.stdin is None or os.isatty(0):
            raise SkinsegError(f"{name}: nothing is piped in; `-` reads the output of another program")
        return "pipe:0"
    try:
        size = path.stat().st_size
    except OSError as error:
        raise SkinsegError(f"{name}: {error.strerror}") from error
    if not (path.is_file() or path.is_fifo()):
        raise SkinsegError(f"{name}: not a file")
    if path.is_file() and not size:
        raise SkinsegError(f"{name}: the file is empty")
    return file_url(path)


@contextmanager
def open_container(
    url: Any, name: str, open_error: str | None = None, *, demuxer: str | None = None, by_index: bool = False
) -> Iterator[InputContainer]:
    """Open an address or an object with a `read` method. `open_error` is the reason to give if that fails.

    `by_index` reads an AVI by its index, so that frames after a damaged chunk keep their times. Any that the index
    does not list are then lost.
    """
    # With `genpts`, PyAV's default, FFmpeg invents timestamps, in the wrong order where there are B-frames.
    options = _OPTIONS | {"fflags": "-genpts+sortdts" if by_index else "-genpts"}
    with ExitStack() as stack:
        try:
            if isinstance(url, str) and not _PATTERN_SIGNS.isdisjoint(url):
                # FFmpeg would take `my%20dog.gif` for numbered pictures, so it gets the file without its name.
                named = stack.enter_context(Path(url.removeprefix("file:")).open("rb", buffering=0))
                url = stack.enter_context(os.fdopen(named.fileno(), "rb", buffering=0, closefd=False))
            container = av.open(url, "r", demuxer, DECODER_OPTIONS, options, **_LENIENT)
        except av.error.ArgumentError as error:  # what the list of formats answers
            raise SkinsegError(f"{name}: not a video; playlists and text are not read") from error
        except (av.FFmpegError, OSError) as error:
            reason = open_error or "not a video, or truncated or damaged too badly to open"
            raise SkinsegError(f"{name}: {reason}") from error
        with container:
            yield container


def fraction(ratio: Any) -> Fraction | None:
    """PyAV's ratio, or None where it is unset. From version 19 it is no Fraction, and unset is 0."""
    return Fraction(ratio) if ratio else None


def choose_stream(container: InputContainer, name: str) -> VideoStream:
    """The first video stream that is not cover art. The demuxer is told to pass over all others."""
    artwork = Disposition.attached_pic | Disposition.timed_thumbnails
    stream = next((stream for stream in container.streams.video if not stream.disposition & artwork), None)
    if stream is None:
        raise SkinsegError(f"{name}: holds no video" + (", only audio" if container.streams.audio else ""))
    if stream.codec_context is None:
        raise SkinsegError(f"{name}: its video is encrypted, or in a codec that FFmpeg cannot decode")
    check_size(name, stream.codec_context.width, stream.codec_context.height)
    for other in container.streams:
        if other is not stream:
            other.discard = Discard.all
    return stream


def is_mp4(container: InputContainer) -> bool:
    """Or QuickTime, or another of that family."""
    return container.format.name.startswith("mov,")


def is_raw(container: InputContainer) -> bool:
    """Whether it is a codec's bare stream, or one picture after another, without timestamps."""
    bare = av.format.Flags(container.format.flags) & av.format.Flags.no_timestamps
    return bool(bare) or container.format.name.endswith("_pipe")


def can_end_anywhere(container: InputContainer) -> bool:
    """Whether an undamaged file of its kind may start and stop anywhere, as a broadcast or a loose VOB does."""
    return container.format.name in {"mpeg", "mpegts"} or is_raw(container)
