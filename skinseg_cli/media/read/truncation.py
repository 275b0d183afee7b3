"""How much video a source says it holds, and what happens when less can be read."""

from collections.abc import Sequence
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.container import can_end_anywhere, is_mp4
from skinseg_cli.media.read.dvd.vob import TitleReader
from skinseg_cli.media.read.headers import matroska
from skinseg_cli.media.read.headers.facts import Header, read_at
from skinseg_cli.media.source import Source

_SLACK = 0.25  # seconds by which a stated duration may exceed what was read


class Ending(NamedTuple):
    """How reading ended."""

    seconds: float  # that were read
    time: float  # at which the last frame ends
    cut_short: bool  # the demuxer says that the last packet is incomplete
    last_damaged: bool  # the last frame is damaged or lost


class TruncationCheck:
    """Of a pipe, this knows only that it must not stop in the middle of a frame."""

    # The reason to give if no frame comes at all. An MP4 whose index comes last is the usual cause.
    open_error: str | None = "not a video that a pipe can carry; `ffmpeg -i IN -c copy -f nut -` makes one"

    def __init__(self, source: Source, notes: list[str]) -> None:
        self._source, self.notes = source, notes
        self.is_truncated = False

    def report(self, how: str) -> None:
        """Raise, or leave a note where the user asked for what can be read."""
        if not self._source.partial:
            raise SkinsegError(f"{self._source.name}: truncated: {how}; --partial reads what is there")
        if not self.is_truncated:
            self.notes.append(f"{self._source.name}: truncated: {how}; read what is there")
        self.is_truncated = True

    def stated_seconds(self, container: InputContainer, stream: VideoStream) -> float | None:
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return container.duration / av.time_base if container.duration else None

    def check_start(self, container: InputContainer) -> None:
        """Find what can be found before any frame is decoded."""

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        cut_short = ending.last_damaged if container.format.name == "nut" else ending.cut_short  # NUT does not say
        if cut_short and not can_end_anywhere(container):
            self.report(f"it stops in the middle of a frame, after {ending.seconds:.1f} s")

    def lost_data_among(self, container: InputContainer, packets: Sequence[tuple[int, int]]) -> bool:
        """Whether the demuxer silently passed over damage among these (position, size) packets."""
        return False


class FileCheck(TruncationCheck):
    def __init__(self, source: Source, header: Header) -> None:
        super().__init__(source, [])
        self._header, self._size = header, source.path.stat().st_size
        self.open_error = "truncated, and the part that is there cannot be read" if header.size > self._size else None

    def check_start(self, container: InputContainer) -> None:
        needed = self._header.frames_end
        if is_mp4(container):
            last_entries = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
            needed = max([needed, *(entry.pos + entry.size for entry in last_entries)])
        if needed > self._size:
            self.report(f"the file is {self._size:,} bytes, but its header needs {max(needed, self._header.size):,}")

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        super().check_end(container, stream, ending)
        # That the picture ends early proves nothing alone: the audio may be longer.
        stated = self.stated_seconds(container, stream) or 0
        if ending.seconds < stated - _SLACK and self._ends_in_zeros():
            self.report(f"only zeros follow {ending.seconds:.1f} s of its {stated:.1f} s")
        stated = self._header.seconds
        if stated and max(ending.time, _other_tracks_end(container, stream)) < stated - _SLACK:
            self.report(f"its fragments stop at {ending.time:.1f} s, but its header says {stated:.1f} s")

    def lost_data_among(self, container: InputContainer, packets: Sequence[tuple[int, int]]) -> bool:
        with self._source.path.open("rb") as file:
            if container.format.name.startswith("matroska"):
                return matroska.is_broken_among(file, packets)
            if container.format.name == "mpegts" and packets:  # each of its packets begins with a G
                data = read_at(file, packets[0][0], min(max(packets[-1][0] - packets[0][0], 0), 1 << 23))
                return all(data[first::step].strip(b"G") for first, step in ((0, 188), (0, 192), (4, 192), (0, 204)))
        return False

    def _ends_in_zeros(self) -> bool:
        """As does a download that reserved its space and never finished."""
        with self._source.path.open("rb") as file:
            return not any(read_at(file, max(self._size - 1024, 0), 1024))


class DiscCheck(TruncationCheck):
    open_error = "cannot be read: its files are missing, truncated or damaged"

    def __init__(self, source: Source, notes: list[str], reader: TitleReader) -> None:
        super().__init__(source, notes)
        self._reader = reader

    def stated_seconds(self, container: InputContainer, stream: VideoStream) -> float:
        return self._reader.title.seconds

    def check_start(self, container: InputContainer) -> None:
        if self._reader.missing_bytes:
            self.report(f"its VOB files lack {self._reader.missing_bytes:,} bytes")

    def check_end(self, container: InputContainer, stream: VideoStream, ending: Ending) -> None:
        if self._reader.lost_cells:
            self.report(f"the start or end of its cell {self._reader.lost_cells[0]} is missing or blank")

    def lost_data_among(self, container: InputContainer, packets: Sequence[tuple[int, int]]) -> bool:
        return bool(packets) and any(packets[0][0] <= place <= packets[-1][0] for place in self._reader.gaps)


def _other_tracks_end(container: InputContainer, video: VideoStream) -> float:
    """In seconds. An index lacks the last sample's duration, so only audio is timed by it."""
    ends = [0.0]
    for other in container.streams:
        if other is not video and other.time_base and len(other.index_entries):
            ticks = other.index_entries[-1].timestamp if other.type == "audio" else other.duration or 0
            ends.append(float(ticks * other.time_base))
    return max(ends)
