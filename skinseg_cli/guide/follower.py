"""The guide's answer for every frame: the network on key frames, and motion between them."""

from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.config import Config
from skinseg_cli.guide.network import STRIDE, SURE, find_skin, input_size, resized_plane
from skinseg_cli.kernels.flow import MARGIN, carry, hold
from skinseg_cli.records import Picture

_EXPOSURE, _MAX_GAIN = 110.0, 4.0  # thumbnails are brought to one mean level, so that a fade is not taken for motion
_SAVED_KEYS = 4.0  # how many unused key frames a quiet spell can save for a busy one
_ELSEWHERE = 0.5  # how much change away from skin counts: a hand may be coming in
_DRIFT, _DOUBT_PER_LEVEL = 0.03, 1.0  # how the carried answer's variance grows, in units of a fresh one's
# The answer holds still until its logit or the picture under it moves by this much. Without that, each key frame
# would nudge the mask, and the nudges would show in the skin's mean colour as a heartbeat.
_HOLD = (1.0, 8.0, SURE - 1)


class Hint(NamedTuple):
    logits: np.ndarray  # float32, on a coarse grid that covers the picture
    moved: np.ndarray  # where they, or the picture, differ from the last frame's
    key_age: int


class Follower:
    def __init__(self, config: Config, first: Picture, threads: int) -> None:
        self._pace, self._motion, self._threads = config.pace, config.motion, threads
        self._size = input_size(first, self._pace.guide_size)
        grid = (self._size[1] // STRIDE, self._size[0] // STRIDE)
        blocks = (grid[0] // 2, grid[1] // 2)
        self._key_thumbnail = np.empty((0, 0), np.uint8)
        self._key_logits, self._logits, self._held, self._held_levels = np.zeros((4, *grid), np.float32)
        self._variance = np.ones(blocks, np.float32)
        self._vectors = np.zeros((*blocks, 2), np.int64)
        self._age, self._keys_in_hand = 0, _SAVED_KEYS

    def follow(self, picture: Picture, cut: bool) -> Hint:
        thumbnail = self._thumbnail(picture)
        self._age += 1
        self._keys_in_hand = min(self._keys_in_hand + self._pace.key_share, _SAVED_KEYS)
        if cut:
            self._held[:] = np.inf
            self._variance[:] = 1
            self._take_key(thumbnail, find_skin(picture, self._size, self._threads))
        else:
            carried, mismatch, skin = carry(
                self._key_thumbnail, thumbnail, self._key_logits, self._logits, self._vectors, self._motion
            )
            self._logits = carried
            if self._key_is_due(mismatch, skin):
                self._take_key(thumbnail, self._blend(find_skin(picture, self._size, self._threads), mismatch))
        moved = hold(self._logits, thumbnail, self._held, self._held_levels, _HOLD)
        return Hint(self._held.copy(), moved, self._age)

    def _thumbnail(self, picture: Picture) -> np.ndarray:
        small = resized_plane(picture, 0, (self._size[0] // 2, self._size[1] // 2))
        small = cv2.convertScaleAbs(small, alpha=_EXPOSURE / max(cv2.mean(small)[0], _EXPOSURE / _MAX_GAIN))
        return cv2.copyMakeBorder(small, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)

    def _key_is_due(self, mismatch: np.ndarray, skin: np.ndarray) -> bool:
        """When it has been long, or when motion no longer explains the picture and the budget allows."""
        if self._age >= self._pace.key_interval:
            return True
        if self._keys_in_hand < 1:
            return False
        on_skin = float(np.vdot(mismatch, skin)) / (cv2.sumElems(skin)[0] + 2)
        change = on_skin + _ELSEWHERE * cv2.norm(mismatch) / mismatch.size**0.5
        return change > self._pace.key_change

    def _blend(self, fresh: np.ndarray, mismatch: np.ndarray) -> np.ndarray:
        """A Kalman filter for each block: where the picture matches the last key frame's, the answers average."""
        moved = self._vectors[..., 0].astype(bool) | self._vectors[..., 1].astype(bool)
        variance = self._variance + _DRIFT + _DOUBT_PER_LEVEL * mismatch + 0.5 * moved.astype(np.float32)
        self._variance = variance / (variance + 1)
        return self._logits + cv2.resize(self._variance, fresh.shape[::-1]) * (fresh - self._logits)

    def _take_key(self, thumbnail: np.ndarray, logits: np.ndarray) -> None:
        self._key_thumbnail, self._key_logits, self._logits = thumbnail, logits, logits
        self._vectors[:] = 0
        self._age, self._keys_in_hand = 0, max(self._keys_in_hand - 1, 0)
