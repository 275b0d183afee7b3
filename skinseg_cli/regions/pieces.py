"""One frame's skin split into faces, hands and bodies, on the grid of the guide's parts.

Each cell of a face or hand points to its centre. Cells whose pointers lead to one place are one piece, so two that
touch come apart; where the guide points nowhere, a piece is simply all the connected skin of its kind.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skinseg_cli.jit import kernel

FACE, HAND, BODY, _NO_SKIN = 0, 1, 2, -1  # as the guide orders its chances
# The guide takes a fist or a blurred hand mostly for an arm, with only a low peak in the chance of a hand. So a hand
# begins at a share of the highest smoothed chance nearby, if that is not too low.
_PEAK_SHARE, _LOWEST_PEAK, _NEARBY = 0.7, 0.2, np.ones((9, 9), np.uint8)
_HOPS = 3  # the guide's pointers fall short, so each cell follows several in turn
_SAME_END = 1.3  # cells between the ends of two neighbours in one piece
# Two pieces are one if their centres lie within so many of the larger's radii, less so many of the smaller's, plus
# the scatter of the larger's ends. That is wide in a close-up, whose centre the guide cannot see from its edge.
_LARGER_RADII, _SMALLER_RADII = 1.3, 0.6
_FACES_APART = 0.9  # at least, in radii of a disc of their joint area. Hands may overlap further.
# A piece is a sliver of one that it touches, under this many cells or this share of it.
_SLIVER_CELLS, _SLIVER_ALIKE, _SLIVER_UNLIKE = 2.0, 0.25, 0.03
_WEAKEST = 0.02  # strength
_AROUND = np.ones((3, 3), np.uint8)
_KNOWN = 0.003  # the chance of a kind from which its pointer is followed
# The columns of a table of pieces: the cells' mean place and its variance, then the same of their ends.
_KIND, _AREA, _X, _Y, _VARIANCE, _END_X, _END_Y, _END_VARIANCE = range(8)


class Piece(NamedTuple):
    kind: int
    area: float  # in cells
    place: complex  # of its centroid, x + iy


def find_pieces(cover: np.ndarray, parts: np.ndarray) -> tuple[list[Piece], np.ndarray, np.ndarray]:
    """`cover` is the mask's share of each cell, and `parts` is as `GuideMaps.parts`.

    Gives the pieces; each cell's piece, counted from 1, or 0 without skin; and by how much each cell's kind won.
    """
    if cover.shape != parts.shape[:2]:
        raise ValueError(f"a cover of {cover.shape} for parts of {parts.shape}")
    cells, strength = np.zeros(cover.shape, np.int32), np.full(cover.shape, _WEAKEST, np.float32)
    peaks = cv2.dilate(cv2.blur(cover * parts[..., HAND], (3, 3)), _NEARBY)
    table, kept = _find(cover, parts, peaks, cells, strength)
    if (stranded := (cover > 0) & (cells == 0)).any():  # a part of a sliver that touches nothing
        cells[stranded] = spread(cells, max(cells.shape))[stranded]
    pieces = [Piece(int(kind), area, complex(x, y)) for kind, area, x, y, *_ in table[kept > 0].tolist()]
    return pieces, cells, strength


def spread(cells: np.ndarray, steps: int) -> np.ndarray:
    """A copy in which the labels have grown by so many cells, over those that had none."""
    grown = cells.copy()
    for _ in range(steps):
        np.copyto(grown, cv2.dilate(grown.astype(np.float32), _AROUND), "unsafe", where=grown == 0)
    return grown


@kernel
def _find(
    cover: np.ndarray, parts: np.ndarray, peaks: np.ndarray, cells: np.ndarray, strength: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    skin = _cells_with_skin(cover)
    kinds = _choose_kinds(skin, parts, peaks, strength)
    ends = _follow_pointers(skin, parts, kinds)
    table = _tabulate(skin, cover, kinds, ends, cells, _flood(skin, kinds, ends, cells))
    while True:  # what was joined is larger, and so reaches further
        last = _relabel(skin, cells, _joined(table))
        if last == len(table) - 1:
            break
        table = _tabulate(skin, cover, kinds, ends, cells, last)
    kept = _without_slivers(skin, cells, table)
    _relabel(skin, cells, kept)
    _fill(skin, cells)
    return table, kept


@kernel
def _cells_with_skin(cover: np.ndarray) -> list[tuple[int, int]]:
    return [(y, x) for y in range(cover.shape[0]) for x in range(cover.shape[1]) if cover[y, x] > 0]


@kernel
def _choose_kinds(
    skin: list[tuple[int, int]], parts: np.ndarray, peaks: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    """Skin of which the guide knows nothing, such as a correction's, is body."""
    kinds = np.full(strength.shape, _NO_SKIN, np.int8)
    for y, x in skin:
        face, hand, body = parts[y, x, FACE], parts[y, x, HAND], parts[y, x, BODY]
        if peaks[y, x] >= _LOWEST_PEAK:
            limb, favoured = hand + body, hand * (1 / (_PEAK_SHARE * peaks[y, x]) - 1)
            hand = limb * favoured / (favoured + body + 1e-6)
            body = limb - hand
        best, total = max(face, hand, body), face + hand + body
        second = total - best - min(face, hand, body)
        kinds[y, x] = BODY if body == best else FACE if face == best else HAND
        strength[y, x] = max((best - second) / (total + 1e-6), _WEAKEST)
    return kinds


@kernel
def _follow_pointers(skin: list[tuple[int, int]], parts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Where each cell of a face or hand leads, by the pointers of its own kind, which go on through eyes and shadow."""
    rows, columns = kinds.shape
    ends = np.empty((rows, columns, 2), np.float32)
    for y, x in skin:
        end_x, end_y, row, column = 0.0, 0.0, y, x
        for _ in range(0 if kinds[y, x] == BODY else _HOPS):
            chance = parts[row, column, FACE] + parts[row, column, HAND] + parts[row, column, BODY]
            end_x = min(max(column + parts[row, column, 3] * columns / chance, 0), columns - 1)
            end_y = min(max(row + parts[row, column, 4] * rows / chance, 0), rows - 1)
            row, column = int(end_y + 0.5), int(end_x + 0.5)
            if not (0 <= row < rows and 0 <= column < columns) or parts[row, column, kinds[y, x]] < _KNOWN:
                break
            if kinds[row, column] != kinds[y, x] and kinds[row, column] != _NO_SKIN:
                break
        ends[y, x, 0], ends[y, x, 1] = end_x, end_y
    return ends


@kernel
def _neighbours(y: int, x: int, rows: int, columns: int) -> tuple[tuple[int, int], ...]:
    """At the grid's edge, the cell itself stands in."""
    return (max(y - 1, 0), x), (y, max(x - 1, 0)), (y, min(x + 1, columns - 1)), (min(y + 1, rows - 1), x)


@kernel
def _flood(skin: list[tuple[int, int]], kinds: np.ndarray, ends: np.ndarray, cells: np.ndarray) -> int:
    """Label the connected cells of one kind whose ends lie together. Gives the last label."""
    count, waiting = 0, skin[:0]
    for first in skin:
        if not cells[first]:
            count += 1
            cells[first] = count
            waiting.append(first)
        while waiting:
            y, x = waiting.pop()
            for v, u in _neighbours(y, x, *cells.shape):
                if not cells[v, u] and kinds[v, u] == kinds[y, x]:
                    gap = (ends[v, u, 0] - ends[y, x, 0]) ** 2 + (ends[v, u, 1] - ends[y, x, 1]) ** 2
                    if gap < _SAME_END**2:
                        cells[v, u] = count
                        waiting.append((v, u))
    return count


@kernel
def _tabulate(
    skin: list[tuple[int, int]], cover: np.ndarray, kinds: np.ndarray, ends: np.ndarray, cells: np.ndarray, last: int
) -> np.ndarray:
    table = np.zeros((last + 1, 8))
    for y, x in skin:
        label, end_x, end_y = cells[y, x], np.float64(ends[y, x, 0]), np.float64(ends[y, x, 1])
        table[label, _KIND] = kinds[y, x]
        values = (1.0, float(x), float(y), float(x * x + y * y), end_x, end_y, end_x**2 + end_y**2)
        for index in range(len(values)):
            table[label, _AREA + index] += cover[y, x] * values[index]
    for of in table[1:]:
        for column in range(_X, len(of)):
            of[column] /= of[_AREA]
        of[_VARIANCE] = max(of[_VARIANCE] - of[_X] ** 2 - of[_Y] ** 2, 0.0)
        of[_END_VARIANCE] = max(of[_END_VARIANCE] - of[_END_X] ** 2 - of[_END_Y] ** 2, 0.0)
    return table


@kernel
def _joined(table: np.ndarray) -> np.ndarray:
    """For each piece, the largest of its kind with about the same centre: fingers, or a face behind a microphone."""
    into = np.arange(len(table))
    for small in range(1, len(table)):
        of = table[small]
        for large in range(1, 0 if of[_KIND] == BODY else len(table)):
            to = table[large]
            if to[_KIND] == of[_KIND] and (to[_AREA], large) > (table[into[small], _AREA], into[small]):
                radii = _LARGER_RADII * math.sqrt(2 * to[_VARIANCE]) - _SMALLER_RADII * math.sqrt(of[_AREA] / math.pi)
                reach = max(radii + math.sqrt(to[_END_VARIANCE]), _SAME_END)
                gap = math.hypot(to[_END_X] - of[_END_X], to[_END_Y] - of[_END_Y])
                if of[_KIND] == FACE:  # where two touch, the guide's pointers lean towards the other
                    gap = (gap + math.hypot(to[_X] - of[_X], to[_Y] - of[_Y])) / 2
                    reach = max(reach, _FACES_APART * math.sqrt((to[_AREA] + of[_AREA]) / math.pi))
                if gap < reach:
                    into[small] = large
    for piece in range(len(table)):
        while into[into[piece]] != into[piece]:
            into[piece] = into[into[piece]]
    return into


@kernel
def _without_slivers(skin: list[tuple[int, int]], cells: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each piece itself, or 0 for a sliver."""
    into = np.arange(len(table))
    for y, x in skin:
        own = cells[y, x]
        for neighbour in _neighbours(y, x, *cells.shape):
            other = cells[neighbour]
            if table[other, _AREA] > table[own, _AREA]:
                share = _SLIVER_ALIKE if table[other, _KIND] == table[own, _KIND] else _SLIVER_UNLIKE
                if table[own, _AREA] < max(_SLIVER_CELLS, share * table[other, _AREA]):
                    into[own] = 0
    return into


@kernel
def _relabel(skin: list[tuple[int, int]], cells: np.ndarray, into: np.ndarray) -> int:
    """Put each piece `into` another, and count those that are left from 1. Gives the last label."""
    count, labels = 0, np.zeros(len(into), np.int32)
    for piece in range(1, len(into)):
        if into[piece] == piece:
            count += 1
            labels[piece] = count
    for cell in skin:
        cells[cell] = labels[into[cells[cell]]]
    return count


@kernel
def _fill(skin: list[tuple[int, int]], cells: np.ndarray) -> None:
    """Grow the labels, a ring at a time, over the slivers."""
    waiting = [cell for cell in skin if not cells[cell]]
    while waiting:
        labels = np.zeros(len(waiting), np.int32)
        for index, (y, x) in enumerate(waiting):
            for neighbour in _neighbours(y, x, *cells.shape):
                labels[index] = labels[index] or cells[neighbour]
        for index, cell in enumerate(waiting):
            cells[cell] = labels[index]
        waiting = [cell for cell in waiting if not cells[cell]]
        if len(waiting) == len(labels):
            break
