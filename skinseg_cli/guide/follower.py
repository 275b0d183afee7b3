"""The guide's answer for every frame: the network on key frames, and motion between them."""

from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.config import Config
from skinseg_cli.guide.flow import MARGIN, Carried, KeyFrame, hold
from skinseg_cli.guide.network import STRIDE, SURE, find_skin, input_size, resized_plane
from skinseg_cli.pixels import halved
from skinseg_cli.records import Picture

_EXPOSURE, _MAX_GAIN = 110.0, 4.0  # thumbnails are brought to one mean level, so that a fade is not taken for motion
_LEVELS = np.arange(256.0)
_SAVED_KEYS = 6.0  # how many unused key frames a quiet spell can save for a busy one
_MAX_NOISE = 2.0  # levels, in a block's mean
_SPECK = 20  # cells
_THIN, _ZOOM_IN, _THICK, _ZOOM_OUT = 2.3, 1.27, 3.5, 0.78
# How the carried answer's variance grows between key frames, in units of a fresh one's.
_DRIFT, _DOUBT_PER_LEVEL, _DOUBT_IF_MOVED = 0.03, 1.0, 0.5
# Key frames that nudged the mask would show in the skin's mean colour as a heartbeat. So nothing is done while the
# picture is still, and otherwise a cell holds until its logit or its level moves by this much.
_HOLD = (1.25, 11.0, SURE - 1)


class Hint(NamedTuple):
    logits: np.ndarray  # float32, on a coarse grid that covers the picture
    moved: np.ndarray  # where they, or the picture, differ from the last frame's
    key_age: int


class Follower:
    def __init__(self, config: Config, first: Picture, threads: int) -> None:
        self._pace, self._motion = config.pace, config.motion
        # The codecs need half the cores, unless the guide runs so often that they mostly wait for it.
        self._threads = threads if self._pace.key_interval == 1 else max(threads // 2, 1)
        self._size = input_size(first, self._pace.guide_size)
        rows, columns = self._size[1] // STRIDE, self._size[0] // STRIDE
        self._held, self._held_levels = np.zeros((2, rows, columns), np.float32)
        self._variance = np.ones((rows // 2, columns // 2), np.float32)
        self._key: KeyFrame | None = None
        self._age, self._keys_in_hand = 0, _SAVED_KEYS

    def follow(self, picture: Picture, cut: bool) -> Hint:
        thumbnail = self._thumbnail(picture)
        self._age += 1
        self._keys_in_hand = min(self._keys_in_hand + self._pace.key_share, _SAVED_KEYS)
        if cut or self._key is None:
            self._key, self._held[:], self._variance[:] = None, np.inf, 1
            logits = self._look(picture, 1.0)
            if (zoom := _zoom_for(logits)) > 1 and input_size(picture, zoom * self._pace.guide_size) != self._size:
                logits = self._look(picture, zoom)
            self._take_key(thumbnail, logits)
        elif _differ_only_by_noise(_block_levels(thumbnail), self._key_levels):
            logits = self._key.logits
        else:
            carried = self._key.carry(thumbnail, search=self._motion)
            logits = carried.logits
            if self._key_is_due(carried):
                logits = self._blend(self._look(picture, _zoom_for(logits)), carried, self._key.vectors)
                self._take_key(thumbnail, logits)
        moved = hold(logits, thumbnail, self._held, self._held_levels, _HOLD)
        return Hint(self._held.copy(), moved, self._age)

    def _look(self, picture: Picture, zoom: float) -> np.ndarray:
        size = input_size(picture, zoom * self._pace.guide_size)
        return cv2.resize(find_skin(picture, self._pace.network, size, self._threads), self._held.shape[::-1])

    def _thumbnail(self, picture: Picture) -> np.ndarray:
        small = resized_plane(picture, 0, (self._size[0] // 2, self._size[1] // 2))
        mean = max(cv2.mean(small)[0], _EXPOSURE / _MAX_GAIN)
        # Above the mean the gain eases off, or a lit face in the dark would clip.
        white = 255 * min(_EXPOSURE / mean, 1)
        small = cv2.LUT(small, np.interp(_LEVELS, (0, mean, 255.5), (0.5, _EXPOSURE, white)).astype(np.uint8))
        return cv2.copyMakeBorder(small, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)

    def _key_is_due(self, carried: Carried) -> bool:
        """When it has been long, or when motion no longer explains the picture and the budget allows."""
        if self._age >= self._pace.key_interval:
            return True
        return self._keys_in_hand >= 1 and _change(carried, self._keys_in_hand) > self._pace.key_change

    def _blend(self, fresh: np.ndarray, carried: Carried, vectors: np.ndarray) -> np.ndarray:
        """A Kalman filter for each block: where the picture matches the last key frame's, the answers average."""
        moved = (vectors[..., 0] | vectors[..., 1]) != 0
        variance = self._variance + _DRIFT + _DOUBT_PER_LEVEL * carried.mismatch + np.float32(_DOUBT_IF_MOVED) * moved
        self._variance = variance / (variance + 1)
        return carried.logits + cv2.resize(self._variance, fresh.shape[::-1]) * (fresh - carried.logits)

    def _take_key(self, thumbnail: np.ndarray, logits: np.ndarray) -> None:
        self._key, self._key_levels = KeyFrame(thumbnail, logits, self._key), _block_levels(thumbnail)
        self._age, self._keys_in_hand = 0, max(self._keys_in_hand - 1, 0)


def _block_levels(thumbnail: np.ndarray) -> np.ndarray:
    width = thumbnail.shape[1]
    return halved(halved(thumbnail, width), width // 2)


def _differ_only_by_noise(one: np.ndarray, other: np.ndarray) -> bool:
    """The largest of many thousand normal errors stays under seven times their mean; rounding adds a little."""
    mean = cv2.norm(one, other, cv2.NORM_L1) / one.size
    return mean < _MAX_NOISE and cv2.norm(one, other, cv2.NORM_INF) <= 7 * mean + 3


def _zoom_for(logits: np.ndarray) -> float:
    """The network sees small skin better enlarged, and a close-up better reduced, which also pays for the former."""
    skin = (logits > 0).view(np.uint8)
    area = cv2.countNonZero(skin)
    if not area:
        return 1.0
    thickness = area / max(area - cv2.countNonZero(cv2.erode(skin, np.ones((3, 3), np.uint8))), 1)  # over the outline
    return _ZOOM_IN if thickness < _THIN else _ZOOM_OUT if thickness > _THICK else 1.0


def _change(carried: Carried, keys_in_hand: float) -> float:
    """How stale the answer is. Errors arise at the skin's edge, so small hands go stale sooner than a large face.

    Change elsewhere may be a hand coming in. It counts the more, the quieter the scene has been.
    """
    elsewhere = carried.mismatch_overall / 2
    at_risk = carried.mismatch_in_doubt + elsewhere * (carried.doubtful_cells + _SPECK)
    return at_risk / (carried.skin_cells + _SPECK) + elsewhere * keys_in_hand**2 / (2 * _SAVED_KEYS)
