"""An open container's video as numbered, timed, upright frames."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, dropwhile, islice

import av
from av import VideoFrame
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.colour import codes
from skinseg_cli.media.colour.tags import Colours
from skinseg_cli.media.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.media.read.concealment import Concealer
from skinseg_cli.media.read.container import choose_stream, fraction, is_mp4, is_raw
from skinseg_cli.media.read.conversion import Converter
from skinseg_cli.media.read.decoding import Decoded, Decoder
from skinseg_cli.media.read.dolby_vision import check_base_layer
from skinseg_cli.media.read.headers.facts import Header, Track
from skinseg_cli.media.read.span import Span
from skinseg_cli.media.read.timeline import Placed, Timeline
from skinseg_cli.media.read.truncation import Ending, TruncationCheck
from skinseg_cli.media.source import TRANSFER_HINT, Source
from skinseg_cli.records import Frame

_NTSC = Fraction(30000, 1001)
_LINEAR_CODECS = {"exr", "hdr", "pfm", "phm"}  # by their definitions, though FFmpeg does not tag them all so
_FEW_FRAMES = 8  # more than this lost at the end is a truncated file, not a damaged one


@contextmanager
def read_stream(
    source: Source, container: InputContainer, header: Header, check: TruncationCheck, threads: int
) -> Iterator[Video]:
    stream = choose_stream(container, source.name)
    if stream.disposition & Disposition.dependent and is_mp4(container):
        raise SkinsegError(f"{source.name}: a picture stored as tiles, as phones store HEIC; export it as JPEG or PNG")
    check.check_start(container)
    with closing(Decoder(container, stream, check, threads)) as decoder:
        reader = _StreamReader(source, container, stream, _track(header, container, stream), decoder, check)
        with closing(reader.frames()) as frames:
            yield Video(replace(reader.info, expected_frames=reader.span.expected_frames()), frames, check.notes)


class _StreamReader:
    def __init__(
        self,
        source: Source,
        container: InputContainer,
        stream: VideoStream,
        track: Track,
        decoder: Decoder,
        check: TruncationCheck,
    ) -> None:
        self._name, self._check = source.name, check
        self._container, self._stream, self._decoder = container, stream, decoder
        rest = iter(self._decoder)
        first_frames = list(islice(rest, 3))  # headers are not to be trusted for the size or the rate
        if not first_frames:
            raise self._nothing_decoded()
        first = first_frames[0].frame
        check_base_layer(source.name, track.dolby_vision, first)
        aspect = fraction(stream.sample_aspect_ratio) or Fraction(1)
        if track.display_aspect:
            aspect = track.display_aspect * first.height / first.width
        self._converter = Converter(first, source.name, _stated_colours(source, stream, first), track.crop, aspect)
        self._decoded: Iterator[Decoded] = chain(iter(first_frames), rest)

        stamps = [item.stamp for item in first_frames]
        rate, time_base = _stated_rate(stream, stamps), fraction(stream.time_base) or 1 / DEFAULT_RATE
        untimed = is_raw(container) or (len(stamps) == 3 and len(set(stamps)) == 1)
        if untimed and (source.rate or not rate):
            rate = source.rate or DEFAULT_RATE
            time_base, self._decoded = 1 / rate, (replace(item, stamp=None, duration=1) for item in self._decoded)
            self._decoder.forget_stamps()
        elif source.rate:
            check.notes.append(f"{source.name}: has timestamps of its own, so --fps was not used")
        rate = rate or DEFAULT_RATE
        self._first = None if untimed else stamps[0]
        is_title = source.title is not None  # whose clock starts at zero
        self._zero = (self._first or 0) if is_title else 0
        self._period = 1 / (rate * time_base)

        seconds = None if untimed else check.stated_seconds(container, stream)
        origin = 0 if is_title or untimed else max(container.start_time or 0, 0)
        self.info = VideoInfo(
            self._converter.width,
            self._converter.height,
            self._converter.pixel_aspect,
            rate,
            time_base,
            expected_frames=max(round(seconds * rate), 1) if seconds else None,
            timecode=_timecode(container, stream),
            origin=Fraction(origin, av.time_base),
        )
        self.span = Span(source, self.info)

    def frames(self) -> Generator[Frame, None, None]:
        span, convert, time_base = self.span, self._converter.convert, self.info.time_base
        number, count, damaged = 0, 0, 0
        skipped = self._skip()
        for number, (decoded, pts, duration, repaired) in enumerate(self._to_the_end(skipped), skipped):
            if span.has_ended(number, pts):
                break
            if span.has_begun(number, pts):
                count, damaged = count + 1, damaged + decoded.damaged
                yield Frame(convert(decoded.frame), number, pts, duration, time_base, decoded.damaged, repaired)
        if not count:
            raise span.empty(0, number)
        if damaged:
            self._check.notes.append(f"{self._name}: concealed damage in {damaged} of {count} frames")

    def _skip(self) -> int:
        """Pass over frames well before the start, and return how many."""
        if (first := self._first) is None or first < 0 or (goal := self.span.start_time(first - self._zero)) is None:
            return 0
        if (entry := self._decoder.skip_towards(goal + self._zero, first, self._period)) is None:
            return 0
        self._decoded = dropwhile(lambda item: item.stamp is not None and item.stamp < entry, self._decoded)
        return round((entry - first) / self._period)

    def _to_the_end(self, skipped: int) -> Iterator[Placed]:
        """Every frame in its place, and then the check that none is missing from the end."""
        step, decoder, check = max(round(self._period), 1), self._decoder, self._check
        concealer = Concealer(Timeline(self._decoded, step, self._zero), decoder, step)
        frames = iter(concealer)
        if (last := next(frames, None)) is None:
            raise self._nothing_decoded()
        began = last.pts - skipped * self._period
        yield last
        for last in frames:
            yield last
        end, tick, lost = last.pts + last.duration, float(self.info.time_base), concealer.lost_at_end()
        seconds = float(end - began) * tick
        ending = Ending(seconds, end * tick, decoder.cut_short, last_damaged=bool(lost) or last.decoded.damaged)
        check.check_end(self._container, self._stream, ending)
        if decoder.demuxer_failed or len(lost) > _FEW_FRAMES:
            check.report(f"nothing can be decoded after {seconds:.1f} s")
        if not check.is_truncated:
            yield from lost

    def _nothing_decoded(self) -> SkinsegError:
        return SkinsegError(f"{self._name}: {self._check.open_error or 'no frame of its video can be decoded'}")


def _track(header: Header, container: InputContainer, stream: VideoStream) -> Track:
    """FFmpeg lists the video tracks in order, and cover art among them."""
    streams = (other for other in container.streams.video if other.disposition != Disposition.attached_pic)
    return next((track for other, track in zip(streams, header.tracks, strict=False) if other is stream), Track())


def _stated_colours(source: Source, stream: VideoStream, first: VideoFrame) -> Colours | None:
    """What the user or the codec says of the colours; None leaves it to each frame's tags."""
    if source.transfer:
        return Colours.tagged(codes.TRANSFERS[source.transfer], first.color_primaries)
    if stream.codec_context.name in _LINEAR_CODECS:
        return Colours.tagged(codes.LINEAR, first.color_primaries)
    if stream.codec_context.name == "dpx" and first.color_trc == codes.LINEAR:
        raise SkinsegError(f"{source.name}: DPX marked linear may hold video levels or linear light; {TRANSFER_HINT}")
    return None


def _stated_rate(stream: VideoStream, stamps: list[int | None]) -> Fraction | None:
    """The rate at which frames come, where the stream gives a believable one."""
    guessed, average = fraction(stream.guessed_rate), fraction(stream.average_rate)
    rate = guessed if guessed and guessed <= 2 * (average or 120) else average  # else it is only the clock's tick
    first, last = stamps[0], stamps[-1]
    if rate == _NTSC and first is not None and last is not None and stream.time_base:
        fields = 2 * (last - first) * stream.time_base * _NTSC
        if len(stamps) == 3 and round(fields) == 5:  # soft telecine: two frames of film last five fields
            return _NTSC * 4 / 5
    return rate or None


def _timecode(container: InputContainer, stream: VideoStream) -> str | None:
    """Containers keep it with the video, in a track of its own or with the whole file."""
    places = [stream.metadata, container.metadata, *(other.metadata for other in container.streams.data)]
    return next((place[key] for place in places for key in ("timecode", "TIMECODE") if key in place), None)
