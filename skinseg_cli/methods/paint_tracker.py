"""Paint that stays on what it was put on, from frame to frame of a shot.

Each cell of a coarse grid holds its paint and remembers the colour beneath it. Optical flow moves the cells. Flow is
wrong at outlines and in fast motion, so a cell that no longer looks as it remembers takes after the nearby ones
that do. Cells are copied and never blended, so paint does not fade, however long the shot.
"""

from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.jit import kernel

# Black comes off where its colour is gone, so that it hides no newcomer. A cover stays on whatever appears beneath it.
UNPAINTED, WHITE, BLACK, COVER = range(4)

# A cell's fields: its colour, how far it lies from its place on the grid, whether it was ever skin, and its paint.
_RED, _GREEN, _BLUE, _X, _Y, _SKIN, _PAINT = range(7)

# These are differences of colour, in levels.
_ALIKE = 16.0  # up to which the flow is believed
_BLACK_OFF, _UNLIKE = 32.0, 60.0  # from which black comes off, and from which a cell shows something new
_NOT_SKIN = 20.0  # added where a cell that the method now marks would come from one that was never skin
_VOTE_SCALE = 5.0  # by which a vote falls to 1/e
_PER_CELL = 0.6  # added for each cell of distance from where the flow points
_CHROMA_WEIGHT = 1.5  # shading changes brightness more than hue
_ADAPTATION = 0.1  # the share of its present colour that a cell takes on in each frame
_FLASH, _LONGEST_FLASH = 16.0, 8  # levels by which the picture's mean changes at once, and frames


def _spiral(count: int, reach: float) -> np.ndarray:
    """Steps in all directions, each as x, y and length, that thin out with distance."""
    turns = np.r_[0, np.geomspace(1, reach, count - 1)] * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(count))
    return np.column_stack([turns.real, turns.imag, np.abs(turns)]).astype(np.float32)


_REACH = 28  # cells
_STEPS = _spiral(64, _REACH)


class _State(NamedTuple):
    cells: np.ndarray
    grey: np.ndarray
    mean: np.ndarray  # of each channel, plus one
    deviation: np.ndarray

    @classmethod
    def blank(cls, rgb: np.ndarray) -> "_State":
        mean, deviation = (part.ravel().astype(np.float32) + 1 for part in cv2.meanStdDev(rgb))
        cells = np.zeros((*rgb.shape[:2], _PAINT + 1), np.float32)
        return cls(cells, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), mean, deviation)


class PaintTracker:
    """Pictures are (rows, columns, 3) uint8 RGB on the grid, and `skin` is where the method marks them."""

    def __init__(self, rgb: np.ndarray, skin: np.ndarray) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(1)
        # A flash washes out the colours by which paint is followed, so each frame starts from the last without one.
        self._now = self._settled = _State.blank(rgb)
        self._flashes = 0
        self.put(rgb, skin, np.ones(skin.shape, bool), np.full(skin.shape, UNPAINTED))

    @property
    def paint(self) -> np.ndarray:
        return self._now.cells[..., _PAINT]

    @property
    def is_spent(self) -> bool:
        return not self._settled.cells[..., _PAINT].any()

    def put(self, rgb: np.ndarray, skin: np.ndarray, where: np.ndarray, paint: np.ndarray) -> None:
        """Replace the paint on part of the present picture."""
        at_rest = np.zeros((*skin.shape, 2))
        self._now.cells[where] = np.dstack([rgb, at_rest, skin | (paint == WHITE), paint])[where]
        self._settled, self._flashes = self._now, 0

    def follow(self, rgb: np.ndarray, skin: np.ndarray) -> None:
        """Move on to the next picture."""
        last, now = self._settled, _State.blank(rgb)
        is_flash = np.abs(now.mean - last.mean).max() > _FLASH
        gains = now.deviation / last.deviation if is_flash else now.mean / last.mean  # a flash also adds haze
        offsets, cells = now.mean - 1 - gains * (last.mean - 1), last.cells.copy()
        cells[..., :_X] = gains * cells[..., :_X] + offsets
        relit = cv2.addWeighted(last.grey, float(gains.mean()), last.grey, 0, float(offsets.mean()))
        flow = self._flow.calc(now.grey, relit, None)  # type: ignore[call-overload]
        near_paint = cv2.dilate(cells[..., _PAINT].astype(np.uint8), np.ones((2 * _REACH + 1,) * 2, np.uint8))
        _move(cells, flow, rgb.astype(np.float32), skin, near_paint, _STEPS, np.zeros((COVER + 1, 4)), now.cells)
        self._now, self._flashes = now, self._flashes + 1
        if not is_flash or self._flashes > _LONGEST_FLASH:
            self._settled, self._flashes = now, 0


@kernel
def _nearest(place: float, count: int) -> int:
    return min(max(int(place + 0.5), 0), count - 1)


@kernel
def _difference(cells: np.ndarray, v: int, u: int, rgb: np.ndarray, y: int, x: int) -> float:
    red = cells[v, u, _RED] - rgb[y, x, _RED]
    green = cells[v, u, _GREEN] - rgb[y, x, _GREEN]
    blue = cells[v, u, _BLUE] - rgb[y, x, _BLUE]
    return abs(red + green + blue) / 3 + _CHROMA_WEIGHT * (abs(red - green) + abs(blue - green))


@kernel
def _cost(cells: np.ndarray, v: int, u: int, rgb: np.ndarray, skin: np.ndarray, y: int, x: int) -> float:
    return _difference(cells, v, u, rgb, y, x) + _NOT_SKIN * skin[y, x] * (1 - cells[v, u, _SKIN])


@kernel
def _search(
    cells: np.ndarray,
    rgb: np.ndarray,
    skin: np.ndarray,
    y: int,
    x: int,
    source: tuple[int, int],
    steps: np.ndarray,
    tally: np.ndarray,
) -> tuple[int, int]:
    """The cells around `source` vote on the paint, each by its likeness. Gives the likest of those that won."""
    tally[:] = 0
    least = np.inf
    for step in range(len(steps)):
        cost = _PER_CELL * steps[step, 2]
        if cost > least + 2 * _VOTE_SCALE:
            break
        v, u = _nearest(source[0] + steps[step, 1], len(cells)), _nearest(source[1] + steps[step, 0], cells.shape[1])
        cost += _cost(cells, v, u, rgb, skin, y, x)
        least, paint, vote = min(least, cost), int(cells[v, u, _PAINT]), np.exp(-cost / _VOTE_SCALE)
        tally[paint, 0] += vote
        if vote > tally[paint, 1]:
            tally[paint, 1], tally[paint, 2], tally[paint, 3] = vote, v, u
    winner = np.argmax(tally[:, 0])
    return int(tally[winner, 2]), int(tally[winner, 3])


@kernel
def _move(
    cells: np.ndarray,
    flow: np.ndarray,
    rgb: np.ndarray,
    skin: np.ndarray,
    near_paint: np.ndarray,
    steps: np.ndarray,
    tally: np.ndarray,
    moved: np.ndarray,
) -> None:
    """`tally` is spare memory."""
    rows, columns = skin.shape
    for y in range(rows):
        for x in range(columns):
            from_x, from_y = x + flow[y, x, 0], y + flow[y, x, 1]
            v, u = _nearest(from_y, rows), _nearest(from_x, columns)
            v, u = _nearest(from_y - cells[v, u, _Y], rows), _nearest(from_x - cells[v, u, _X], columns)
            off_x, off_y = u + cells[v, u, _X] - from_x, v + cells[v, u, _Y] - from_y
            entered = max(abs(off_x), abs(off_y)) > 1 and not (0 < u < columns - 1 and 0 < v < rows - 1)
            if near_paint[y, x] and _cost(cells, v, u, rgb, skin, y, x) > _ALIKE:
                source = _search(cells, rgb, skin, y, x, (v, u), steps, tally)
                if source != (v, u):
                    (v, u), off_x, off_y = source, 0.0, 0.0

            paint, difference = cells[v, u, _PAINT], _difference(cells, v, u, rgb, y, x)
            lost = difference > (_BLACK_OFF if paint == BLACK else _UNLIKE)
            for channel in range(3):
                change = rgb[y, x, channel] - cells[v, u, channel]
                moved[y, x, channel] = cells[v, u, channel] + (1.0 if lost else _ADAPTATION) * change
            moved[y, x, _X], moved[y, x, _Y] = min(max(off_x, -1.0), 1.0), min(max(off_y, -1.0), 1.0)
            if (entered and not cells[v, u, _SKIN]) or (lost and paint != COVER):
                paint = UNPAINTED
            moved[y, x, _PAINT] = paint
            moved[y, x, _SKIN] = skin[y, x] or (cells[v, u, _SKIN] > 0 and not lost)
