"""One video through decoding, the observer and the methods: the path that every command takes."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

from msgspec.structs import replace

from skinseg_cli import cores
from skinseg_cli.config import Config
from skinseg_cli.engine.configured_method import ConfiguredMethod
from skinseg_cli.engine.prefetch import Prefetcher
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.read.reader import VideoInfo, open_video
from skinseg_cli.media.source import PIPE, Source
from skinseg_cli.methods.observer import Observation, Observer
from skinseg_cli.records import WHOLE_MASK, Frame, MaskOptions, Segmentation

Segmented = tuple[Frame, list[Segmentation]]

# Waking a thread is dear, so small frames change threads in groups; larger groups would fall out of the cache.
_GROUP_PIXELS = 1_100_000
_GROUP_FRAMES = 12
_READ_PATIENCE = 1.0  # seconds to wait, on closing, for a pipe that has gone silent


class Pipeline:
    """An open video whose frames are decoded and observed ahead, each in a thread, while the caller's thread tracks.

    `threads` is how many the decoder and the guide may each use; 0 is this process's share of the cores.
    """

    def __init__(
        self, source: Source, configs: Sequence[Config], threads: int = 0, options: MaskOptions = WHOLE_MASK
    ) -> None:
        self.threads = threads or cores.share()
        with ExitStack() as stages:
            self.decoding = stages.enter_context(
                Prefetcher(_decode(source, self.threads, len(configs)), "decode", _READ_PATIENCE)
            )
            decoded = iter(self.decoding)
            video = next(decoded)
            self.info: VideoInfo = video.info
            self.notes: list[str] = video.notes  # complete once the last frame is read
            try:
                self._trackers = [ConfiguredMethod(c, self.info.width, self.info.height, options) for c in configs]
            except UsageError as error:
                raise UsageError(f"{source.name}: {error}") from error
            views = [replace(config, K=None, a_fg=0.0, a_bg=0.0, n=Config().n) for config in configs]
            distinct = list(dict.fromkeys(views))  # the observer is blind to what a sweep varies
            self._observer_of = [distinct.index(view) for view in views]
            self.observing = stages.enter_context(Prefetcher(_observe(decoded, distinct, self.threads), "guide"))
            stages.callback(self.decoding.stop)
            if self.info.width * self.info.height < _GROUP_PIXELS:
                self.decoding.deepen()
                self.observing.deepen()
            self._stages = stages.pop_all()

    def groups(self) -> Generator[list[Segmented], None, None]:
        """The frames, a few at a time, each with a segmentation for every config."""
        pairs = list(zip(self._trackers, self._observer_of, strict=True))
        for group in self.observing:
            yield [(frame, [tracker.segment(seen[index]) for tracker, index in pairs]) for frame, seen in group]

    def stop(self) -> None:
        """Make `groups` end soon, in whichever thread it runs."""
        self.decoding.stop()
        self.observing.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stages.close()


def segment_frames(
    source: Source, configs: Sequence[Config], threads: int = 0, options: MaskOptions = WHOLE_MASK
) -> Generator[Segmented, None, None]:
    """Yield each frame with a segmentation for every config. Closing the generator ends its threads."""
    with Pipeline(source, configs, threads, options) as run:
        for group in run.groups():
            yield from group


def _decode(source: Source, threads: int, masks_per_frame: int) -> Generator[Any, None, None]:
    """Yield the open video, then its frames in groups. Opening can block too, so it also belongs in this thread."""
    with open_video(source, threads=threads) as video:
        yield video
        size = min(_GROUP_FRAMES, _GROUP_PIXELS // (video.info.width * video.info.height * masks_per_frame))
        if source.path == PIPE:  # it may be live: no frame waits for the next
            size = 1
        group: list[Frame] = []
        try:
            for frame in video:
                group.append(frame)
                if len(group) >= size:
                    yield group
                    group = []
        except SkinsegError:
            yield group
            raise
        yield group


def _observe(
    groups: Iterator[list[Frame]], configs: list[Config], threads: int
) -> Generator[list[tuple[Frame, list[Observation]]], None, None]:
    observers = [Observer(config, threads=threads) for config in configs]
    for group in groups:
        yield [(frame, [observer.observe(frame.picture) for observer in observers]) for frame in group]
