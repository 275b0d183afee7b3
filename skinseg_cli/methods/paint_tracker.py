"""Paint that stays on what it was put on, from frame to frame of a shot.

Each cell of a coarse grid holds its paint and remembers the colour beneath it. Optical flow moves the cells. Flow is
wrong at outlines and in fast motion, so a cell that no longer looks as it remembers is replaced by a nearby one that
does. Cells are copied and never blended, so paint does not fade or spread, however long the shot.
"""

import cv2
import numpy as np

from skinseg_cli.jit import kernel

# Black comes off where its colour is gone, so that it hides no newcomer. A cover stays on whatever appears beneath it.
UNPAINTED, WHITE, BLACK, COVER = range(4)

# A cell's fields: its colour, how far it lies from its place on the grid, whether it was ever skin, and its paint.
_RED, _GREEN, _BLUE, _X, _Y, _SKIN, _PAINT = range(7)

# These are differences of colour, in levels.
_ALIKE, _UNLIKE = 10.0, 36.0
_NOT_SKIN = 20.0  # added where a cell that the method now marks would come from one that was never skin
_PER_CELL = 0.6  # added for each cell of distance from where the flow points
_CHROMA_WEIGHT = 1.5  # shading changes brightness more than hue
_ADAPTATION = 0.1  # the share of its present colour that a cell takes on in each frame


def _spiral(count: int, reach: float) -> np.ndarray:
    """Steps in all directions, each as x, y and length, that thin out with distance."""
    turns = np.geomspace(1, reach, count) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(count))
    return np.column_stack([turns.real, turns.imag, np.abs(turns)]).astype(np.float32)


_STEPS = _spiral(64, 28)


class PaintTracker:
    """Pictures are (rows, columns, 3) uint8 RGB on the grid, and `skin` is where the method marks them."""

    def __init__(self, rgb: np.ndarray, skin: np.ndarray) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._grey, self._light = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _light(rgb)
        self._cells = np.zeros((*skin.shape, _PAINT + 1), np.float32)
        self.put(rgb, skin, np.ones(skin.shape, bool), np.full(skin.shape, UNPAINTED))

    @property
    def paint(self) -> np.ndarray:
        return self._cells[..., _PAINT]

    def put(self, rgb: np.ndarray, skin: np.ndarray, where: np.ndarray, paint: np.ndarray) -> None:
        """Replace the paint on part of the present picture."""
        at_rest = np.zeros((*skin.shape, 2))
        self._cells[where] = np.dstack([rgb, at_rest, skin | (paint == WHITE), paint])[where]

    def follow(self, rgb: np.ndarray, skin: np.ndarray) -> None:
        """Move on to the next picture."""
        grey, light = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _light(rgb)
        gains = light / self._light  # of a fade or a flash
        self._cells[..., :_X] *= gains
        flow = self._flow.calc(grey, cv2.convertScaleAbs(self._grey, alpha=float(gains.mean())), None)  # type: ignore[call-overload]
        moved, sources = np.empty_like(self._cells), np.zeros((skin.shape[1], 2), np.float32)
        _move(self._cells, flow, rgb.astype(np.float32), skin, _STEPS, sources, moved)
        self._cells, self._grey, self._light = moved, grey, light


def _light(rgb: np.ndarray) -> np.ndarray:
    return np.array(cv2.mean(rgb)[:3], np.float32) + 1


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
def _move(
    cells: np.ndarray,
    flow: np.ndarray,
    rgb: np.ndarray,
    skin: np.ndarray,
    steps: np.ndarray,
    sources: np.ndarray,
    moved: np.ndarray,
) -> None:
    """`sources` is spare memory: where the last cell done in each column came from."""
    rows, columns = skin.shape
    for y in range(rows):
        for x in range(columns):
            from_x, from_y = x + flow[y, x, 0], y + flow[y, x, 1]
            u, v = _nearest(from_x, columns), _nearest(from_y, rows)
            u, v = _nearest(from_x - cells[v, u, _X], columns), _nearest(from_y - cells[v, u, _Y], rows)
            off_x, off_y = u + cells[v, u, _X] - from_x, v + cells[v, u, _Y] - from_y
            entered = max(abs(off_x), abs(off_y)) > 1 and not (0 < u < columns - 1 and 0 < v < rows - 1)
            penalty = _NOT_SKIN * skin[y, x]
            best = _difference(cells, v, u, rgb, y, x) + penalty * (1 - cells[v, u, _SKIN]) - _ALIKE
            for trial in range(-2, len(steps)):
                if trial < 0:  # what suited the cell to the left, or the one above
                    try_x, try_y = sources[max(x + trial + 1, 0), 0], sources[max(x + trial + 1, 0), 1]
                    cost = _PER_CELL * np.hypot(try_x - from_x, try_y - from_y)
                else:
                    try_x, try_y, cost = from_x + steps[trial, 0], from_y + steps[trial, 1], _PER_CELL * steps[trial, 2]
                    if cost >= best:
                        break
                try_u, try_v = _nearest(try_x, columns), _nearest(try_y, rows)
                cost += _difference(cells, try_v, try_u, rgb, y, x) + penalty * (1 - cells[try_v, try_u, _SKIN])
                if cost < best:
                    best, u, v, off_x, off_y = cost, try_u, try_v, 0.0, 0.0
            sources[x, 0], sources[x, 1] = u, v

            lost = _difference(cells, v, u, rgb, y, x) > _UNLIKE
            for channel in range(3):
                change = rgb[y, x, channel] - cells[v, u, channel]
                moved[y, x, channel] = cells[v, u, channel] + (1.0 if lost else _ADAPTATION) * change
            moved[y, x, _X], moved[y, x, _Y] = min(max(off_x, -1.0), 1.0), min(max(off_y, -1.0), 1.0)
            paint = cells[v, u, _PAINT]
            if (entered and not cells[v, u, _SKIN]) or (lost and paint != COVER):
                paint = UNPAINTED
            moved[y, x, _PAINT] = paint
            moved[y, x, _SKIN] = skin[y, x] or (cells[v, u, _SKIN] > 0 and not lost)
