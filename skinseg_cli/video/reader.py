"""One way in for every kind of source."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise

from skinseg_cli.errors import SkinsegError
from skinseg_cli.records import Frame
from skinseg_cli.video.container import choose_stream, input_url, open_container
from skinseg_cli.video.decoding import decode
from skinseg_cli.video.info import DEFAULT_RATE, Video, VideoInfo
from skinseg_cli.video.pictures import Converter
from skinseg_cli.video.source import Source, is_picture
from skinseg_cli.video.span import Span
from skinseg_cli.video.timeline import Timeline

__all__ = ["Video", "VideoInfo", "open_video"]


@contextmanager
def open_video(source: Source, threads: int = 0) -> Iterator[Video]:
    """Open a source for one pass over its frames. `threads` is the most that decoding may use; 0 suits the cores."""
    if is_picture(source.path):
        from skinseg_cli.video.stills import open_stills

        yield open_stills(source)
        return
    with open_container(input_url(source.path, source.name), source.name) as container:
        stream = choose_stream(container, source.name)
        decoded = decode(container, stream, threads)
        if (first := next(decoded, None)) is None:
            raise SkinsegError(f"{source.name}: no frame could be decoded")
        converter = Converter(first, stream.sample_aspect_ratio or Fraction(1), source.name)
        rate = stream.guessed_rate if stream.average_rate else DEFAULT_RATE
        info = VideoInfo(
            converter.width, converter.height, converter.pixel_aspect, rate, stream.time_base, stream.frames or None
        )
        span, timeline, step = Span(source, info), Timeline(), max(1, round(1 / (rate * info.time_base)))

        def frames() -> Iterator[Frame]:
            for number, (frame, following) in enumerate(pairwise(chain([first], decoded, [None]))):
                stamp, duration = frame.best_effort_timestamp, frame.duration or step
                pts = timeline.place(stamp, following and following.best_effort_timestamp, duration)
                if span.has_ended(number, pts):
                    return
                if span.has_begun(number, pts):
                    yield Frame(
                        converter.convert(frame), number, pts, duration, info.time_base, frame.is_corrupt, pts != stamp
                    )

        yield Video(replace(info, expected_frames=span.expected_frames()), frames())
