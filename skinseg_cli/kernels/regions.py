"""The size and hole filters of Sigal 2004, section 4.2, on runs of pixels: a mask has far fewer of those."""

import numpy as np

from skinseg_cli.kernels.jit import kernel

_START, _PARENT, _AREA, _SKIN = range(4)  # the columns of the table of runs
_DROPPED = -1
_OPEN = 1 << 30  # the area given to background that reaches the border, and so is no hole


class RegionFilter:
    """Drops skin regions (8-connected), then fills holes (4-connected), under the given shares of the frame."""

    def __init__(self, min_region: float, max_hole: float) -> None:
        self._min_region, self._max_hole = min_region, max_hole
        self._runs = np.empty((0, 4), np.int32)

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        """The mask, 0 or 255, of the pixels whose evidence is 128 or more, filtered."""
        if len(self._runs) < evidence.size:
            self._runs = np.empty((evidence.size + 1, 4), np.int32)  # only the part in use is ever paged in
        rows, mask = np.empty(len(evidence) + 1, np.int64), np.zeros(evidence.shape, np.uint8)
        changes = np.zeros(evidence.shape[1] // 8 + 1, np.uint64)
        _find_runs(evidence, changes, changes.view(np.uint8), rows, self._runs)
        _filter(rows, self._runs, self._min_region * evidence.size, self._max_hole * evidence.size, mask)
        return mask


def agree_with(mask: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """The evidence, made certain wherever the filters overruled it."""
    agreed = np.empty_like(mask)
    _agree(mask.ravel(), evidence.ravel(), agreed.ravel())
    return agreed


@kernel
def _agree(mask: np.ndarray, evidence: np.ndarray, agreed: np.ndarray) -> None:
    for index in range(len(mask)):
        agreed[index] = mask[index] if (mask[index] ^ evidence[index]) & 128 else evidence[index]


@kernel
def _find_runs(
    evidence: np.ndarray, words: np.ndarray, changes: np.ndarray, rows: np.ndarray, runs: np.ndarray
) -> None:
    """List the runs of both kinds; row y's are `rows[y]` up to `rows[y + 1]`. `words` and `changes` share memory."""
    height, width = evidence.shape
    count = 0
    for y in range(height):
        row, following, marks = evidence[y], evidence[y, 1:], changes[1:]
        for x in range(width - 1):
            marks[x] = (row[x] ^ following[x]) >> 7
        rows[y], runs[count, _START] = count, 0
        count += 1
        for word in range(len(words)):
            if words[word]:
                for x in range(8 * word, 8 * word + 8):
                    runs[np.uint64(count), _START] = x
                    count += changes[np.uint64(x)]
        for run in range(rows[y], count):
            runs[run, _PARENT], runs[run, _SKIN] = run, (row[0] >> 7) + run - rows[y] & 1
            runs[run, _AREA] = (runs[run + 1, _START] if run + 1 < count else width) - runs[run, _START]
    rows[height] = count


@kernel
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, _PARENT] != run:
        runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        run = runs[run, _PARENT]
    return run


@kernel
def _filter(rows: np.ndarray, runs: np.ndarray, min_region: float, max_hole: float, mask: np.ndarray) -> None:
    height, width = mask.shape
    # Join touching runs. A region's root is its first run, so the run before that belongs to what surrounds it.
    for y in range(height):
        above = rows[max(y - 1, 0)]
        for run in range(rows[y], rows[y + 1]):
            start, skin = runs[run, _START], runs[run, _SKIN]
            stop = start + runs[run, _AREA]
            if not skin and (start == 0 or stop == width or y == 0 or y == height - 1):
                runs[run, _AREA] = _OPEN
            while above + 1 < rows[y] and runs[above + 1, _START] <= start - skin:
                above += 1
            other = above if runs[above, _SKIN] == skin else above + 1
            while other < rows[y] and runs[other, _START] < stop + skin:
                one, another = _root(runs, run), _root(runs, other)
                if one != another:
                    first, second = min(one, another), max(one, another)
                    runs[second, _PARENT] = first
                    runs[first, _AREA] = min(runs[first, _AREA] + runs[second, _AREA], _OPEN)
                other += 2

    # A dropped region adds itself, and its own holes, to the background around it.
    for skin in range(1, -1, -1):
        for run in range(rows[height]):
            if runs[run, _PARENT] != run or runs[run, _SKIN] != skin:
                continue
            area = runs[run, _AREA]
            if area < min_region if skin else area < _OPEN and runs[_root(runs, run - 1), _SKIN] == _DROPPED:
                runs[run, _SKIN] = _DROPPED
    for run in range(rows[height]):
        if runs[run, _SKIN] == _DROPPED and runs[run, _START] > 0:
            around = runs[run, _PARENT] = _root(runs, run - 1)
            runs[around, _AREA] = min(runs[around, _AREA] + runs[run, _AREA], _OPEN)
        elif runs[run, _SKIN] == _DROPPED:
            runs[run, _SKIN], runs[run, _AREA] = 0, _OPEN

    for y in range(height):
        for run in range(rows[y], rows[y + 1]):
            region = _root(runs, run)
            if runs[region, _SKIN] or runs[region, _AREA] < max_hole:
                stretch = mask[y, runs[run, _START] : runs[run + 1, _START] if run + 1 < rows[y + 1] else width]
                for x in range(len(stretch)):
                    stretch[x] = 255
