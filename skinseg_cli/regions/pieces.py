"""One frame's skin split into faces, hands and bodies, on the grid of the guide's parts.

Each cell of a face or hand points to its centre. Cells whose pointers lead to one place are one piece, so two that
touch come apart; where the guide points nowhere, a piece is simply all the connected skin of its kind.
"""

import math
from typing import NamedTuple

import numpy as np

from skinseg_cli.jit import kernel

_BODY, _NO_SKIN = 2, -1
_HOPS = 3  # the guide's pointers fall short, so each cell follows several in turn
_SAME_END = 1.6  # cells between the ends of two neighbours in one piece
_SAME_CENTRE = 0.75  # radii of the larger piece, between the centres of two that are one
# A piece is a sliver of one that it touches under this many cells, or this share of one of its own or another kind.
_SLIVER_CELLS, _SLIVER_ALIKE, _SLIVER_UNLIKE = 2.5, 0.12, 0.02
_WEAKEST = 0.02
_KIND, _AREA, _X, _Y, _END_X, _END_Y = range(6)  # the columns of a table of pieces; the last four are sums


class Piece(NamedTuple):
    kind: int  # its place among the guide's chances
    area: float  # in cells
    place: complex  # of its centroid, x + iy


def find_pieces(cover: np.ndarray, parts: np.ndarray) -> tuple[list[Piece], np.ndarray, np.ndarray]:
    """`cover` is the mask's share of each cell, and `parts` is as `GuideMaps.parts`.

    Gives the pieces; each cell's piece, counted from 1, or 0 without skin; and by how much each cell's kind won.
    """
    if cover.shape != parts.shape[:2]:
        raise ValueError(f"a cover of {cover.shape} for parts of {parts.shape}")
    cells, strength = np.zeros(cover.shape, np.int32), np.full(cover.shape, _WEAKEST, np.float32)
    table = _find(cover, parts, cells, strength)
    pieces = [Piece(int(kind), area, complex(x, y) / area) for kind, area, x, y, *_ in table[1:].tolist()]
    return pieces, cells, strength


def spread(cells: np.ndarray, steps: int) -> np.ndarray:
    """A copy in which the labels have grown by so many cells, over those that had none."""
    grown = cells.copy()
    _spread(grown, np.ones(cells.shape, np.float32), steps)
    return grown


@kernel
def _find(cover: np.ndarray, parts: np.ndarray, cells: np.ndarray, strength: np.ndarray) -> np.ndarray:
    skin = _cells_with_skin(cover)
    kinds = _choose_kinds(skin, parts, strength)
    ends = _follow_pointers(skin, parts, kinds)
    table = _tabulate(skin, cover, kinds, ends, cells, _flood(skin, kinds, ends, cells))
    table = _tabulate(skin, cover, kinds, ends, cells, _relabel(skin, cells, _joined(table)))
    count = _relabel(skin, cells, _without_slivers(skin, cells, table))
    table = _tabulate(skin, cover, kinds, ends, cells, count)
    _spread(cells, cover, cells.size)
    return table


@kernel
def _cells_with_skin(cover: np.ndarray) -> list[tuple[int, int]]:
    return [(y, x) for y in range(cover.shape[0]) for x in range(cover.shape[1]) if cover[y, x] > 0]


@kernel
def _choose_kinds(skin: list[tuple[int, int]], parts: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Skin of which the guide knows nothing, such as a correction's, is body."""
    kinds = np.full(strength.shape, _NO_SKIN, np.int8)
    for y, x in skin:
        face, hand, body = parts[y, x, 0], parts[y, x, 1], parts[y, x, 2]
        best, total = max(face, hand, body), face + hand + body
        second = total - best - min(face, hand, body)
        kinds[y, x] = _BODY if body == best else 0 if face == best else 1
        strength[y, x] = max((best - second) / (total + 1e-6), _WEAKEST)
    return kinds


@kernel
def _follow_pointers(skin: list[tuple[int, int]], parts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Where each cell of a face or hand leads. A pointer is followed only from skin of the same kind."""
    rows, columns = kinds.shape
    ends = np.empty((rows, columns, 2), np.float32)
    for y, x in skin:
        end_x, end_y, row, column = 0.0, 0.0, y, x
        for _ in range(0 if kinds[y, x] == _BODY else _HOPS):
            chance = parts[row, column, 0] + parts[row, column, 1] + parts[row, column, 2]
            end_x = min(max(column + parts[row, column, 3] * columns / chance, 0), columns - 1)
            end_y = min(max(row + parts[row, column, 4] * rows / chance, 0), rows - 1)
            row, column = int(end_y + 0.5), int(end_x + 0.5)
            if not (0 <= row < rows and 0 <= column < columns) or kinds[row, column] != kinds[y, x]:
                break
        ends[y, x, 0], ends[y, x, 1] = end_x, end_y
    return ends


@kernel
def _neighbours(y: int, x: int, grid: np.ndarray) -> tuple[tuple[int, int], ...]:
    """At the grid's edge, the cell itself stands in."""
    rows, columns = grid.shape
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
            for v, u in _neighbours(y, x, cells):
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
    table = np.zeros((last + 1, 6))
    for y, x in skin:
        label, area = cells[y, x], cover[y, x]
        table[label, _KIND] = kinds[y, x]
        table[label, _AREA] += area
        table[label, _X] += area * x
        table[label, _Y] += area * y
        table[label, _END_X] += area * ends[y, x, 0]
        table[label, _END_Y] += area * ends[y, x, 1]
    return table


@kernel
def _joined(table: np.ndarray) -> np.ndarray:
    """For each piece, the largest of its kind with about the same centre: fingers, or a face behind a microphone."""
    into = np.arange(len(table))
    for small in range(1, len(table)):
        of = table[small]
        for large in range(1, 0 if of[_KIND] == _BODY else len(table)):
            to = table[large]
            if to[_KIND] == of[_KIND] and (to[_AREA], large) > (table[into[small], _AREA], into[small]):
                across = to[_END_X] / to[_AREA] - of[_END_X] / of[_AREA]
                down = to[_END_Y] / to[_AREA] - of[_END_Y] / of[_AREA]
                if across**2 + down**2 < _SAME_END**2 + _SAME_CENTRE**2 * to[_AREA] / math.pi:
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
        for neighbour in _neighbours(y, x, cells):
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
def _spread(cells: np.ndarray, cover: np.ndarray, steps: int) -> None:
    """Grow the labels, a ring at a time, over the covered cells that have none."""
    waiting = [cell for cell in _cells_with_skin(cover) if not cells[cell]]
    for _ in range(steps):
        labels = np.zeros(len(waiting), np.int32)
        for index, (y, x) in enumerate(waiting):
            for neighbour in _neighbours(y, x, cells):
                labels[index] = labels[index] or cells[neighbour]
        for index, cell in enumerate(waiting):
            cells[cell] = labels[index]
        waiting = [cell for cell in waiting if not cells[cell]]
        if len(waiting) == len(labels):
            break
