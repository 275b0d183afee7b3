"""The guide's maps for every frame: which frames are key frames, and which wait for the next one."""

import math
from functools import cached_property
from typing import NamedTuple

from skinseg_cli.config import Config
from skinseg_cli.guide.flow import BLOCK, Thumbnail
from skinseg_cli.guide.key_frame import Carried, KeyFrame, blend, disagreement
from skinseg_cli.guide.look import Look
from skinseg_cli.guide.network import load_network
from skinseg_cli.guide.resize import fitted_size, mean_side
from skinseg_cli.records import GuideMaps, Picture

_CELLS_PER_PIXEL = 0.62  # of the first look: finer than its own answer, to hold the closer looks'
_SAVED_KEYS = 8.0  # how many unused key frames a quiet spell can save for a busy one
_MIN_GAP = 5  # key frames must be further apart than this to be worth another


class Hint:
    """A frame's one or two key frames. Their answers are blended when first read, which spares the guide's thread."""

    def __init__(self, *sides: Carried) -> None:
        self._sides, self.key_age = sides, sides[0].motion.age

    @cached_property
    def maps(self) -> GuideMaps:
        key = self._sides[0].key
        return blend(*self._sides) if self.key_age else GuideMaps(key.skin, lambda: key.look.parts)


class _Waiting(NamedTuple):
    picture: Picture
    thumbnail: Thumbnail


class Follower:
    """A stage that gives a hint for each picture, in order, at most `lookahead` pictures later."""

    def __init__(self, config: Config, first: Picture, threads: int) -> None:
        self._preset, self._search, self._lookahead = config.preset, config.motion, config.lookahead
        self._network = load_network(config.network_file, threads)
        self._grid = fitted_size(first, min(_CELLS_PER_PIXEL * self._preset.guide_size, mean_side(first)), BLOCK)
        self._last: Carried | None = None  # the last key frame, as seen from the last frame answered
        self._waiting: list[_Waiting] = []
        self._keys_in_hand = _SAVED_KEYS
        self._interval = self._preset.key_interval
        if self._preset.key_change < 100 and self._preset.key_share:
            # Frames too early to wait for the next key frame go unchecked: allow no more than the budget forces.
            self._interval = min(self._interval, self._lookahead + math.ceil(min(1 / self._preset.key_share, 1e6)))

    def push(self, picture: Picture, *, afresh: bool) -> list[Hint]:
        """`afresh` says that the picture is unlike the last, so that nothing is carried between them."""
        hints = self.flush() if afresh else []
        self._keys_in_hand = min(self._keys_in_hand + self._preset.key_share, _SAVED_KEYS)
        frame = _Waiting(picture, Thumbnail(picture, self._grid))
        if afresh or self._last is None:
            return [*hints, self._arrive_at(self._look(frame))]
        self._waiting.append(frame)
        to_next_key = self._interval - self._last.motion.age - len(self._waiting)
        if to_next_key <= self._lookahead:
            return [] if to_next_key else self.flush()
        (self._last,) = self._last.through([self._waiting.pop().thumbnail], self._last.key)
        return [Hint(self._last)]

    def flush(self) -> list[Hint]:
        """Answer all the pictures that wait. The last becomes a key frame."""
        frames, self._waiting = self._waiting, []
        return self._span(frames, self._look(frames[-1])) if frames else []

    def _span(self, frames: list[_Waiting], end: KeyFrame) -> list[Hint]:
        """The hints for `frames`, the last of which is `end`. Where the two sides disagree midway, look there too."""
        assert self._last
        start, thumbnails, middle = self._last.key, [frame.thumbnail for frame in frames], (len(frames) - 1) // 2
        forward = self._last.through(thumbnails[: middle + 1], end)
        backward = [end.at_rest()]
        backward += backward[-1].through(thumbnails[middle:-1][::-1], start)
        may_look = len(frames) > _MIN_GAP and self._keys_in_hand >= 1
        if may_look and disagreement(forward[-1], backward[-1]) > self._preset.key_change:
            first_half = self._span(frames[: middle + 1], self._look(frames[middle]))
            return first_half + self._span(frames[middle + 1 :], end)
        forward += forward[-1].through(thumbnails[middle + 1 :], end)
        backward += backward[-1].through(thumbnails[:middle][::-1], start)
        end.steady(forward.pop())
        between = [Hint(*sides) for sides in zip(forward, backward[:0:-1], strict=True)]
        return [*between, self._arrive_at(end)]

    def _look(self, frame: _Waiting) -> KeyFrame:
        self._keys_in_hand = max(self._keys_in_hand - 1, -1)
        look = Look(self._network, frame.picture, self._preset.guide_size, self._grid, closer=self._preset.closer_look)
        return KeyFrame(look, frame.thumbnail, search=self._search)

    def _arrive_at(self, key: KeyFrame) -> Hint:
        self._last = key.at_rest()
        return Hint(self._last)
