"""An open container's video as numbered, timed, upright frames."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from skinseg_cli.errors import SkinsegError
from skinseg_cli.records import Frame
from skinseg_cli.video.concealment import Concealer
from skinseg_cli.video.container import choose_stream, is_raw
from skinseg_cli.video.decoding import Decoded, Decoder
from skinseg_cli.video.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.video.pictures import Converter
from skinseg_cli.video.promise import Ending, Promise
from skinseg_cli.video.source import Source
from skinseg_cli.video.span import Span
from skinseg_cli.video.timeline import Placed, Timeline

_NTSC = Fraction(30000, 1001)
_FEW_FRAMES = 8  # more than this lost at the end is a truncated file, not a damaged one


def read_stream(source: Source, container: InputContainer, promise: Promise, threads: int) -> Video:
    stream = choose_stream(container, source.name)
    promise.check_start(container)
    decoder = Decoder(container, stream, promise.file, threads)
    rest = iter(decoder)
    opening = list(islice(rest, 3))
    if not opening:
        raise SkinsegError(f"{source.name}: {promise.excuse or 'no frame of its video can be decoded'}")
    converter = Converter(opening[0].frame, stream.sample_aspect_ratio or Fraction(1), source.name)
    stamps = [item.stamp for item in opening]
    decoded: Iterator[Decoded] = chain(iter(opening), rest)

    rate, time_base = _stated_rate(stream, stamps), stream.time_base or 1 / DEFAULT_RATE
    untimed = is_raw(container) or (len(stamps) == 3 and len(set(stamps)) == 1)
    if untimed and (source.rate or not rate):
        rate = source.rate or DEFAULT_RATE
        time_base, decoded = 1 / rate, (replace(item, stamp=None, duration=1) for item in decoded)
        decoder.forget_stamps()
    elif source.rate:
        promise.notes.append(f"{source.name}: has timestamps of its own, so --fps was not used")
    rate = rate or DEFAULT_RATE

    seconds = promise.seconds(container, stream)
    info = VideoInfo(
        converter.width,
        converter.height,
        converter.pixel_aspect,
        rate,
        time_base,
        expected_frames=None if untimed or not seconds else max(round(seconds * rate), 1),
        timecode=_timecode(container, stream),
        origin=Fraction(0 if promise.starts_at_zero or untimed else max(container.start_time or 0, 0), av.time_base),
    )
    step = max(round(1 / (rate * time_base)), 1)
    zero = (stamps[0] or 0) if promise.starts_at_zero else 0
    concealer = Concealer(Timeline(decoded, step, zero), decoder, step)

    def to_the_end() -> Iterator[Placed]:
        frames = iter(concealer)
        last = first = next(frames)
        yield first
        for last in frames:
            yield last
        read = float((last.pts + last.duration - first.pts) * time_base)
        lost = concealer.lost_at_end()
        promise.check_end(container, stream, Ending(read, decoder.cut_short, bool(lost) or last.decoded.damaged))
        if decoder.failure or len(lost) > _FEW_FRAMES:
            promise.broken(f"nothing can be decoded after {read:.1f} s")
        if not promise.is_broken:
            yield from lost

    span = Span(source, info)
    frames = _numbered(to_the_end(), span, converter, time_base, source.name, promise.notes)
    return Video(replace(info, expected_frames=span.expected_frames()), frames, promise.notes)


def _numbered(
    placed: Iterable[Placed], span: Span, converter: Converter, time_base: Fraction, name: str, notes: list[str]
) -> Iterator[Frame]:
    number, count, damaged = 0, 0, 0
    for number, (decoded, pts, duration, repaired) in enumerate(placed):
        if span.has_ended(number, pts):
            break
        if span.has_begun(number, pts):
            count, damaged = count + 1, damaged + decoded.damaged
            yield Frame(converter.convert(decoded.frame), number, pts, duration, time_base, decoded.damaged, repaired)
    if not count:
        raise span.empty(0, number)
    if damaged:
        notes.append(f"{name}: concealed damage in {damaged} of {count} frames")


def _stated_rate(stream: VideoStream, stamps: list[int | None]) -> Fraction | None:
    """The rate at which frames come, where the stream gives a believable one."""
    guessed, average = stream.guessed_rate, stream.average_rate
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
