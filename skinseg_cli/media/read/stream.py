"""An open container's video as numbered, timed, upright frames."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, dropwhile, islice

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.media.read.concealment import Concealer
from skinseg_cli.media.read.container import choose_stream, fraction, is_raw
from skinseg_cli.media.read.decoding import Decoded, Decoder
from skinseg_cli.media.read.pictures import Converter
from skinseg_cli.media.read.span import Span
from skinseg_cli.media.read.timeline import Placed, Timeline
from skinseg_cli.media.read.truncation import Ending, Promise
from skinseg_cli.media.source import Source
from skinseg_cli.records import Frame

_NTSC = Fraction(30000, 1001)
_FEW_FRAMES = 8  # more than this lost at the end is a truncated file, not a damaged one


@contextmanager
def read_stream(source: Source, container: InputContainer, promise: Promise, threads: int) -> Iterator[Video]:
    stream = choose_stream(container, source.name)
    promise.check_start(container)
    with closing(Decoder(container, stream, promise.file, threads)) as decoder:
        reading = _Reading(source, container, stream, decoder, promise)
        with closing(reading.frames()) as frames:
            yield Video(replace(reading.info, expected_frames=reading.span.expected_frames()), frames, promise.notes)


class _Reading:
    def __init__(
        self, source: Source, container: InputContainer, stream: VideoStream, decoder: Decoder, promise: Promise
    ) -> None:
        self._name, self._promise = source.name, promise
        self._container, self._stream, self._decoder = container, stream, decoder
        rest = iter(self._decoder)
        opening = list(islice(rest, 3))  # headers are not to be trusted for the size or the rate
        if not opening:
            raise self._nothing_decoded()
        self._converter = Converter(opening[0].frame, fraction(stream.sample_aspect_ratio) or Fraction(1), source.name)
        self._decoded: Iterator[Decoded] = chain(iter(opening), rest)

        stamps = [item.stamp for item in opening]
        rate, time_base = _stated_rate(stream, stamps), fraction(stream.time_base) or 1 / DEFAULT_RATE
        untimed = is_raw(container) or (len(stamps) == 3 and len(set(stamps)) == 1)
        if untimed and (source.rate or not rate):
            rate = source.rate or DEFAULT_RATE
            time_base, self._decoded = 1 / rate, (replace(item, stamp=None, duration=1) for item in self._decoded)
            self._decoder.forget_stamps()
        elif source.rate:
            promise.notes.append(f"{source.name}: has timestamps of its own, so --fps was not used")
        rate = rate or DEFAULT_RATE
        self._first = None if untimed else stamps[0]
        self._zero = (self._first or 0) if promise.starts_at_zero else 0
        self._period = 1 / (rate * time_base)

        seconds = None if untimed else promise.seconds(container, stream)
        origin = 0 if promise.starts_at_zero or untimed else max(container.start_time or 0, 0)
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
                try:
                    picture = convert(decoded.frame)
                except av.FFmpegError as error:
                    raise SkinsegError(f"{self._name}: its colours cannot be converted ({error.strerror})") from error
                yield Frame(picture, number, pts, duration, time_base, decoded.damaged, repaired)
        if not count:
            raise span.empty(0, number)
        if damaged:
            self._promise.notes.append(f"{self._name}: concealed damage in {damaged} of {count} frames")

    def _skip(self) -> int:
        """Pass over frames well before the start, and return how many."""
        if (first := self._first) is None or first < 0 or (goal := self.span.start_time(first - self._zero)) is None:
            return 0
        if (entry := self._decoder.skip_towards(goal + self._zero, first, self._period)) is None:
            return 0
        self._decoded = dropwhile(lambda item: item.stamp is not None and item.stamp < entry, self._decoded)
        return round((entry - first) / self._period)

    def _to_the_end(self, skipped: int) -> Iterator[Placed]:
        """Every frame in its place, and then the verdict on whether that was all of them."""
        step, decoder, promise = max(round(self._period), 1), self._decoder, self._promise
        concealer = Concealer(Timeline(self._decoded, step, self._zero), decoder, step)
        frames = iter(concealer)
        if (last := next(frames, None)) is None:
            raise self._nothing_decoded()
        began = last.pts - skipped * self._period
        yield last
        for last in frames:
            yield last
        seconds, lost = float((last.pts + last.duration - began) * self.info.time_base), concealer.lost_at_end()
        ending = Ending(seconds, decoder.cut_short, ragged=bool(lost) or last.decoded.damaged)
        promise.check_end(self._container, self._stream, ending)
        if decoder.gave_up or len(lost) > _FEW_FRAMES:
            promise.broken(f"nothing can be decoded after {seconds:.1f} s")
        if not promise.is_broken:
            yield from lost

    def _nothing_decoded(self) -> SkinsegError:
        return SkinsegError(f"{self._name}: {self._promise.excuse or 'no frame of its video can be decoded'}")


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
