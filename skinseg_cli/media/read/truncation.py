"""How much video a source promises, and what happens when less can be read."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.container import is_endless
from skinseg_cli.media.read.structure import ends_in_zeros, promised_size
from skinseg_cli.media.source import Source


class Ending(NamedTuple):
    """How reading ended."""

    seconds: float  # that were read
    cut_short: bool  # the demuxer says that the last packet is incomplete
    ragged: bool  # the last frame is damaged or lost


class Promise:
    """A pipe's: only that it does not stop in the middle of a frame."""

    # Why it may yield no frame at all. An MP4 whose index comes last is the usual cause.
    excuse: str | None = "not a video that a pipe can carry; `ffmpeg -i IN -c copy -f nut -` makes one"
    file: Path | None = None
    starts_at_zero = False

    def __init__(self, source: Source, notes: list[str]) -> None:
        self._source, self.notes = source, notes
        self.is_broken = False

    def broken(self, how: str) -> None:
        """Raise, or leave a note where the user asked for what can be read."""
        if not self._source.partial:
            raise SkinsegError(f"{self._source.name}: truncated: {how}; --partial reads what is there")
        if not self.is_broken:
            self.notes.append(f"{self._source.name}: truncated: {how}; read what is there")
        self.is_broken = True

    def seconds(self, container: InputContainer, stream: VideoStream) -> float | None:
        """About how long the video is."""
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration else None

    def check_start(self, container: InputContainer) -> None:
        """Find what can be found before any frame is decoded."""

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        cut_short = ending.ragged if container.format.name == "nut" else ending.cut_short  # its demuxer does not say
        if cut_short and not is_endless(container):
            self.broken(f"it stops in the middle of a frame, after {ending.seconds:.1f} s")


class FilePromise(Promise):
    def __init__(self, source: Source) -> None:
        super().__init__(source, [])
        self.file = source.path
        try:
            self._size, self._promised = source.path.stat().st_size, promised_size(source.path)
        except OSError as error:
            raise SkinsegError(f"{source.name}: {error.strerror}") from error
        self.excuse = "truncated, and the part that is there cannot be read" if self._promised > self._size else None

    def check_start(self, container: InputContainer) -> None:
        promised = self._promised
        if container.format.name.startswith("mov"):  # its data may run "to the end of the file", wherever that is
            last_entries = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
            promised = max([promised, *(entry.pos + entry.size for entry in last_entries)])
        if promised > self._size:
            self.broken(f"its container promises more than its {self._size:,} bytes")

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        super().check_end(container, stream, ending)
        # Ending early proves nothing alone: the sound may be longer than the picture.
        promised = self.seconds(container, stream) or 0
        if ending.seconds < promised - 0.25 and ends_in_zeros(self._source.path):
            self.broken(f"only zeros follow {ending.seconds:.1f} s of its {promised:.1f} s")


class DiscPromise(Promise):
    excuse = "cannot be read: its files are missing, truncated or damaged"
    starts_at_zero = True

    def __init__(self, source: Source, notes: list[str], seconds: float, failed: Callable[[], bool]) -> None:
        super().__init__(source, notes)
        self._seconds, self._failed = seconds, failed

    def seconds(self, container: InputContainer, stream: VideoStream) -> float:
        return self._seconds

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        if self._failed() or ending.seconds < 0.9 * self._seconds - 1:  # padding counts towards a title's length
            self.broken(f"a missing or damaged part stops it at {ending.seconds:.1f} s of {self._seconds:.1f} s")
