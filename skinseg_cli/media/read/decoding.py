"""The decoder's frames, with what went wrong on the way to each."""

import math
import os
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from fractions import Fraction

import av
from av import VideoFrame
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.media.read.container import DECODER_OPTIONS, can_end_anywhere, is_mp4
from skinseg_cli.media.read.seeking import skip_packets
from skinseg_cli.media.read.truncation import TruncationCheck

_MAX_THREADS = 6  # each holds a frame and its tables, and more would outrun the stages that follow


@dataclass(slots=True)
class Decoded:
    frame: VideoFrame
    stamp: int | None  # the source's timestamp
    duration: int  # 0 where the source gives none
    damaged: bool = False  # the decoder concealed part of it
    rejected: int = 0  # how many packets just before it could not be decoded
    suspect: bool = False  # there is some sign of damage in it or just before it


class Decoder:
    """Reads on past damage. What it saw of the packets tells afterwards which frames are missing."""

    def __init__(self, container: InputContainer, stream: VideoStream, check: TruncationCheck, threads: int) -> None:
        self._container, self._stream, self._check = container, stream, check
        # An edit list can leave frames before the file's start that FFmpeg does not mark as hidden.
        self._first_shown = 0 if is_mp4(container) and (container.start_time or 0) >= 0 else -math.inf
        self._packets, self._held = self._demux(), deque[av.Packet | None]()
        self._drained = False
        self._places: deque[tuple[int, int]] = deque(maxlen=32)
        codec = stream.codec_context
        codec.options = dict(DECODER_OPTIONS)
        codec.thread_count = min(threads or os.cpu_count() or 1, _MAX_THREADS)
        # MPEG-2 can only share each frame among its threads, which pays where frames are large and cores are spare.
        codec.thread_type = "AUTO" if codec.thread_count > 2 and codec.height > 576 else "FRAME"
        self.frame_per_packet = codec.name in {"mpeg1video", "mpeg2video", "h264", "hevc"}  # others hide some
        self.stamps: deque[int] = deque(maxlen=1024)  # of the latest packets, since the clock last started again
        self.first_stamp: int | None = None  # the first packet's timestamp, if a frame should come of it
        self.resumed = False  # decoding began again at `first_stamp`, after packets were passed over
        self.pending = 0  # packets for which no frame has come
        self.cut_short = False  # the data ended inside a packet
        self.demuxer_failed = False

    def __iter__(self) -> Iterator[Decoded]:
        codec = self._stream.codec_context
        by_dts = self._container.format.name == "avi"  # it stores no other, and FFmpeg's guess fails on packed B-frames
        rejected, suspect, damaged = 0, False, deque[int | None](maxlen=32)
        while not self._drained:
            packet = self._held.popleft() if self._held else next(self._packets)
            self._drained = packet is None
            if packet is not None and packet.is_corrupt:
                suspect = True
                damaged.append(packet.pts)
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                rejected, suspect = rejected + 1, True
                continue
            for frame in frames:
                if (pts := frame.pts) is not None and pts < self._first_shown:
                    continue
                broken = frame.is_corrupt
                if pts is not None and pts in damaged:
                    broken = True
                    damaged.remove(pts)
                stamp = frame.dts if pts is None or by_dts else pts
                self.pending -= 1
                yield Decoded(frame, stamp, frame.duration, broken, rejected, suspect or broken)
                rejected, suspect = 0, False

    def close(self) -> None:
        """Let go of the codec, whose threads and frames would otherwise wait for the garbage collector."""
        self._packets.close()

    def skip_towards(self, goal: int, first: int, period: Fraction) -> int | None:
        """Pass over packets, where that is safe. If any were, return the timestamp from which frames are exact."""
        codec = self._stream.codec_context
        if not (self.frame_per_packet or codec.codec.intra_only) or self._drained:
            return None
        held, entry = skip_packets(self._packets, self.stamps, first, period, goal)
        self._held.extend(held)
        if entry is not None:
            codec.flush_buffers()
            self.pending, self.first_stamp, self.resumed = len(held) - (held[-1] is None), entry, True
        return entry

    def skipped_data(self) -> bool:
        """Whether the demuxer has lately passed over damage. This reads the file, so ask only at a gap."""
        return self._check.lost_data_among(self._container, self._places)

    def forget_stamps(self) -> None:
        """For a stream whose timestamps mean nothing."""
        self.stamps, self.first_stamp = deque(maxlen=0), None

    def _demux(self) -> Generator[av.Packet | None, None, None]:
        """Each packet of the stream, then the None that drains the decoder."""
        stamps, last_dts = self.stamps, None
        padded = self._container.format.name == "dv"  # FFmpeg fills out a cut frame from the one before
        try:
            for count, packet in enumerate(self._container.demux(self._stream)):
                if not packet.size:  # this would drain the decoder early
                    continue
                if padded and 0 < (self._container.size or 0) < (packet.pos or 0) + packet.size:
                    break
                pts, dts = packet.pts, packet.dts
                if dts is not None:
                    if last_dts is not None and dts < last_dts:
                        stamps.clear()
                    last_dts = dts
                if not packet.is_discard and (pts is None or pts >= self._first_shown):  # no edit list hides it
                    self.pending += 1
                    if (stamp := dts if pts is None else pts) is not None:
                        stamps.append(stamp)
                    if not count and not can_end_anywhere(self._container):
                        self.first_stamp = pts
                if (position := packet.pos) is not None:
                    self._places.append((position, packet.size))
                self.cut_short = packet.is_corrupt
                yield packet
        except av.FFmpegError:
            self.demuxer_failed = True
        yield None
