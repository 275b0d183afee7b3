"""One look at a picture: the network on all of it, then closer on its skin."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.config import CloserLook
from skinseg_cli.guide.flow import BLOCK
from skinseg_cli.guide.network import PARTS_CHANNELS, Answer, Network
from skinseg_cli.guide.resize import Size, cropped, fitted_size, mean_side, resized_rgb
from skinseg_cli.records import SURE, Picture

_MAX_ENLARGEMENT = 2.5  # of the picture's own pixels
_LEAST_SIDE = 256  # but the network doubts a tiny picture, being all border
_POSSIBLE = -3.0  # log odds from which a patch deserves a closer look
_SMALL = 0.02  # of the picture: a larger patch is seen well enough at first
_MAX_WINDOWS = 3
_BUDGETS = {"small": 1, "all": 2}  # the closer looks' pixels together, as a multiple of the first look's
_MIN_ZOOM, _MAX_ZOOM = 1.4, 2.5
_CLOSER_WEIGHT = 0.7


class Window(NamedTuple):
    """A rectangle of grid cells."""

    left: int
    top: int
    width: int
    height: int

    @property
    def cells(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.height, self.left : self.left + self.width]


class Look:
    """`skin` is the log odds, from -SURE to SURE, on a grid of the given size that covers the picture."""

    def __init__(self, network: Network, picture: Picture, guide_size: int, grid: Size, *, closer: CloserLook) -> None:
        self._network, self._grid = network, grid
        self._answers: list[tuple[Window, Answer, Size]] = []
        largest = max(_MAX_ENLARGEMENT * mean_side(picture), _LEAST_SIDE)
        side = min(guide_size, largest)
        self.skin = self._ask(Window(0, 0, *grid), picture, side, mirrored=False)
        windows = _around_skin(self.skin, closer) if closer != "none" and largest >= _MIN_ZOOM * side else []
        shares = [window.width * window.height / self.skin.size for window in windows]
        for window, share in zip(windows, shares, strict=True):
            zoom = min(math.sqrt(_BUDGETS[closer] / sum(shares)), _MAX_ZOOM, largest / side)
            fresh = self._ask(window, self._crop(picture, window), zoom * side * math.sqrt(share), mirrored=True)
            self.skin[window.cells] += self._weights(window) * (fresh - self.skin[window.cells])

    @cached_property
    def parts(self) -> np.ndarray | None:
        """As `GuideMaps.parts`."""
        size = self._grid.width // BLOCK, self._grid.height // BLOCK
        parts = np.zeros((*size[::-1], PARTS_CHANNELS), np.float32)
        for number, (window, answer, seen) in enumerate(self._answers):
            if answer.parts is None:
                return None
            kinds = np.exp(answer.parts[:3] - answer.parts[:3].max(0))
            scale = np.array([window.width / seen.width, window.height / seen.height]) / self._grid
            coarse = cv2.merge([*kinds / kinds.sum(0), *answer.parts[3:] * scale.astype(np.float32)[:, None, None]])
            blocks = Window(*(round(side / BLOCK) for side in window))
            there = parts[blocks.cells]
            weights = cv2.resize(self._weights(window), there.shape[1::-1])[..., None] if number else 1
            there += weights * (cv2.resize(coarse, there.shape[1::-1]) - there)
        return parts * cv2.resize(1 / (1 + np.exp(-self.skin)), size, interpolation=cv2.INTER_AREA)[..., None]

    def _ask(self, window: Window, picture: Picture, side: float, *, mirrored: bool) -> np.ndarray:
        """In a mirror the network makes other mistakes, so that they average out."""
        size = fitted_size(picture, side, self._network.stride)
        rgb = resized_rgb(picture, size)
        answer = _mirror_image(self._network(cv2.flip(rgb, 1))) if mirrored else self._network(rgb)
        self._answers.append((window, answer, size))
        skin = answer.skin.clip(-SURE, SURE)
        return cv2.resize(
            skin, window[2:], interpolation=cv2.INTER_AREA if len(skin) > window.height else cv2.INTER_LINEAR
        )

    def _crop(self, picture: Picture, window: Window) -> Picture:
        across, down = picture.width / self._grid.width, picture.height / self._grid.height
        left, top = 2 * round(window.left * across / 2), 2 * round(window.top * down / 2)
        right, bottom = round((window.left + window.width) * across), round((window.top + window.height) * down)
        left, top = min(left, picture.width - 1 & ~1), min(top, picture.height - 1 & ~1)
        return cropped(picture, left, top, max(right, left + 1), max(bottom, top + 1))

    def _weights(self, window: Window) -> np.ndarray:
        """They fade towards the sides where the window cut the picture, and so robbed the network of context."""
        ramps = []
        for start, length, whole in zip(window[:2], window[2:], self._grid, strict=True):
            cells = np.arange(length, dtype=np.float32)
            inward = np.minimum(cells + (start == 0) * length, cells[::-1] + (start + length == whole) * length)
            ramps.append(np.minimum(inward / (length / 8), 1))
        return _CLOSER_WEIGHT * np.outer(ramps[1], ramps[0])


def _mirror_image(answer: Answer) -> Answer:
    parts = None if answer.parts is None else answer.parts[..., ::-1].copy()
    if parts is not None:
        parts[3] *= -1  # the way across to the centre
    return Answer(cv2.flip(answer.skin, 1), parts)


def _around_skin(skin: np.ndarray, which: CloserLook) -> list[Window]:
    """The windows that hold the most of it, as many as can be enlarged within the budget."""
    chances = 1 / (1 + np.exp(-skin))
    _, _, patches, _ = cv2.connectedComponentsWithStats((skin > _POSSIBLE).view(np.uint8))
    areas = patches[1:, cv2.CC_STAT_AREA]
    wanted = patches[1:] if which == "all" else patches[1:][areas < _SMALL * skin.size]
    if wanted[:, cv2.CC_STAT_AREA].sum() <= areas.sum() / 4:  # the large skin is what matters
        return []
    margin = round(0.11 * math.sqrt(skin.size))
    covered = np.zeros(skin.shape, np.uint8)
    for left, top, width, height, _ in wanted:
        covered[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin] = 1
    windows = [Window(*box[:4]) for box in cv2.connectedComponentsWithStats(covered)[2][1:].tolist()]
    chosen, room = [], _BUDGETS[which] * skin.size / _MIN_ZOOM**2
    for window in sorted(windows, key=lambda window: -chances[window.cells].sum())[:_MAX_WINDOWS]:
        if window.width * window.height <= room:
            chosen.append(window)
            room -= window.width * window.height
    return chosen
