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
def _root(runs: np.ndarray, run: np.uint64) -> np.uint64:
    while np.uint64(runs[run, _PARENT]) != run:
        runs[run, _PARENT] = runs[np.uint64(runs[run, _PARENT]), _PARENT]
        run = np.uint64(runs[run, _PARENT])
    return run


@kernel
def _filter(rows: np.ndarray, runs: np.ndarray, min_region: float, max_hole: float, mask: np.ndarray) -> None:
    height, width = mask.shape
    one = np.uint64(1)  # unsigned indices spare Numba its test for negative ones
    # Join touching runs. A region's root is its first run, so the run before that belongs to what surrounds it.
    for y in range(height):
        first, above, edge = np.uint64(rows[y]), np.uint64(rows[max(y - 1, 0)]), y == 0 or y == height - 1
        for run in range(first, np.uint64(rows[y + 1])):
            start, skin = runs[run, _START], runs[run, _SKIN]
            stop = start + runs[run, _AREA]
            area = _OPEN if (skin == 0) & ((start == 0) | (stop == width) | edge) else runs[run, _AREA]
            while above + one < first and runs[above + one, _START] <= start - skin:
                above += one
            other, region = above + np.uint64(runs[above, _SKIN] != skin), run
            while other < first and runs[other, _START] < stop + skin:
                touched = _root(runs, other)
                if touched != region:
                    area = min(area + runs[touched, _AREA], _OPEN)
                    runs[max(touched, region), _PARENT] = min(touched, region)
                    region = min(touched, region)
                other += one + one
            runs[region, _AREA] = area

    # A dropped region adds itself, and its own holes, to the background around it.
    for run in range(np.uint64(rows[height])):
        parent, area = np.uint64(runs[run, _PARENT]), runs[run, _AREA]
        runs[run, _PARENT] = runs[parent, _PARENT]
        if parent == run and (
            area < min_region
            if runs[run, _SKIN]
            else area < _OPEN and runs[runs[run - one, _PARENT], _SKIN] == _DROPPED
        ):
            runs[run, _SKIN] = _DROPPED
    for run in range(np.uint64(rows[height])):
        if runs[run, _SKIN] == _DROPPED and runs[run, _START] > 0:
            around = runs[run, _PARENT] = _root(runs, run - one)
            runs[around, _AREA] = min(runs[around, _AREA] + runs[run, _AREA], _OPEN)
        elif runs[run, _SKIN] == _DROPPED:
            runs[run, _SKIN], runs[run, _AREA] = 0, _OPEN

    for y in range(height):
        row, inside, begin = mask[y], False, np.uint64(0)
        for run in range(np.uint64(rows[y]), np.uint64(rows[y + 1])):
            region = np.uint64(runs[np.uint64(runs[run, _PARENT]), _PARENT])
            if inside != (runs[region, _SKIN] != 0) | (runs[region, _AREA] < max_hole):
                if inside:
                    for x in range(begin, np.uint64(runs[run, _START])):
                        row[x] = 255
                inside, begin = not inside, np.uint64(runs[run, _START])
        if inside:
            for x in range(begin, np.uint64(width)):
                row[x] = 255
