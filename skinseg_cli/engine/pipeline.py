"""One video through decoding, the observer and the methods: the path that every command takes."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

from msgspec.structs import replace

from skinseg_cli import cores
from skinseg_cli.config import Config
from skinseg_cli.engine.configured_method import ConfiguredMethod
from skinseg_cli.engine.prefetch import Prefetcher
from skinseg_cli.engine.stage import SideBySide
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.media.info import VideoInfo
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import PIPE, Source
from skinseg_cli.methods.observer import Observation, Observer
from skinseg_cli.records import WHOLE_MASK, Frame, MaskOptions, Segmentation

Segmented = tuple[Frame, list[Segmentation]]
Observed = tuple[Frame, list[Observation]]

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
        self._source, self.threads = source, threads or cores.share()
        with ExitStack() as stages:
            self.decoding = stages.enter_context(
                Prefetcher(_decode(source, self.threads, len(configs)), "decode", _READ_PATIENCE)
            )
            decoded = iter(self.decoding)
            video = next(decoded)
            self.info: VideoInfo = video.info
            self.notes: list[str] = video.notes  # complete once the last frame is read
            try:
                self._methods = [ConfiguredMethod(c, self.info.width, self.info.height, options) for c in configs]
            except UsageError as error:
                raise UsageError(f"{source.name}: {error}") from error
            live = {"lookahead": 0} if source.path == PIPE else {}  # it may be live: no frame waits for the next
            views = [replace(config, K=None, a_fg=0.0, a_bg=0.0, n=Config().n, **live) for config in configs]
            distinct = list(dict.fromkeys(views))  # the observer is blind to what a sweep varies
            self._observer_of = [distinct.index(view) for view in views]
            observers = SideBySide([Observer(config, self.threads) for config in distinct])
            observed = _observe(decoded, observers, _group_size(source, self.info, len(configs)))
            self.observing = stages.enter_context(Prefetcher(observed, "guide"))
            stages.callback(self.decoding.stop)
            if self.info.width * self.info.height < _GROUP_PIXELS:
                self.decoding.deepen()
                self.observing.deepen()
            self._stages = stages.pop_all()

    def groups(self) -> Generator[list[Segmented], None, None]:
        """The frames, a few at a time, each with a segmentation for every config."""
        pairs = list(zip(self._methods, self._observer_of, strict=True))
        for group in self.observing:
            yield [(frame, [method.segment(seen[i], frame) for method, i in pairs]) for frame, seen in group]
        self.notes += self._methods[0].corrections.check_all_taken(self._source)
        if selector := self._methods[0].selector:
            selector.check_all_seen(self._source.name)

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
        size = _group_size(source, video.info, masks_per_frame)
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
    groups: Iterator[list[Frame]], observers: SideBySide[Observation], size: int
) -> Generator[list[Observed], None, None]:
    def regrouped(observed: list[Observed]) -> list[list[Observed]]:
        return [observed[first : first + size] for first in range(0, len(observed), size)]

    try:
        for group in groups:
            yield from regrouped([observed for frame in group for observed in observers.push(frame)])
    except SkinsegError:  # the frames before a fault in the source are still answered
        yield from regrouped(observers.flush())
        raise
    yield from regrouped(observers.flush())


def _group_size(source: Source, info: VideoInfo, masks_per_frame: int) -> int:
    fitting = _GROUP_PIXELS // (info.width * info.height * masks_per_frame)
    return 1 if source.path == PIPE else min(max(fitting, 1), _GROUP_FRAMES)
