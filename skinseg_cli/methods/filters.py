"""The size and hole filters of Sigal 2004, section 4.2, on runs of pixels: a mask has far fewer of those.

The mask is packed into one stream of bits, with background added above, below and after each row. So even runs are
background and odd ones skin, and all background that reaches the border joins run 0. Counting bits then finds the
run under any pixel without a search, whose branches a speckled mask would make unpredictable.
"""

import numpy as np

from skinseg_cli.jit import kernel

_START, _PARENT, _AREA, _REGIONS = range(4)  # the columns of the table of runs; the last lists the regions' roots
_BITS, _EDGES, _RUNS_BEFORE = range(3)  # the columns of the table of words
_ONE = np.uint64(1)


class RegionFilter:
    """Drops skin regions (8-connected), then fills holes (4-connected), under the given shares of the frame."""

    def __init__(self, min_region: float, max_hole: float) -> None:
        self._min_region, self._max_hole = min_region, max_hole
        self._shape: tuple[int, ...] = ()

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        """The mask, 0 or 255, of the pixels whose evidence is 128 or more, filtered."""
        height, width = evidence.shape
        row_words = width // 64 + 1
        if evidence.shape != self._shape:
            self._shape = evidence.shape
            self._row = np.zeros(8 * row_words, np.uint64)
            self._words = np.zeros(((height + 2) * row_words, 3), np.uint64)
            self._runs = np.empty((height * (width + 1) + 2, 4), np.uint32)  # only the part in use is ever paged in
        mask = np.zeros(evidence.shape, np.uint8)
        _pack(evidence, self._row, self._row.view(np.uint8), self._words)
        count = _join_runs(self._words, row_words, self._runs)
        _filter(self._runs, count, self._min_region * mask.size, self._max_hole * mask.size, 64 * row_words, mask)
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
def _pack(evidence: np.ndarray, row: np.ndarray, row_bytes: np.ndarray, words: np.ndarray) -> None:
    """Gather each byte's top bit. `row` and `row_bytes` are the same spare memory."""
    row_words = len(row) // 8
    for y in range(len(evidence)):
        values = evidence[y]
        for x in range(len(values)):
            row_bytes[x] = values[x]
        for word in range(row_words):
            bits = np.uint64(0)
            for part in range(8):
                tops = row[8 * word + part] & np.uint64(0x8080808080808080)
                bits |= tops * np.uint64(0x0002040810204081) >> np.uint64(56) << np.uint64(8 * part)
            words[(y + 1) * row_words + word, _BITS] = bits


@kernel
def _ones(bits: np.uint64) -> np.uint64:
    """The number of bits set, in the form that the compiler turns into one instruction."""
    bits -= bits >> _ONE & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return bits * np.uint64(0x0101010101010101) >> np.uint64(56)


@kernel
def _root(runs: np.ndarray, run: np.uint64) -> np.uint32:
    root = runs[runs[run, _PARENT], _PARENT]  # nearly always far enough
    while runs[root, _PARENT] != root:
        runs[root, _PARENT] = runs[runs[root, _PARENT], _PARENT]
        root = runs[root, _PARENT]
    runs[run, _PARENT] = root
    return root


@kernel
def _join_runs(words: np.ndarray, row_words: int, runs: np.ndarray) -> int:
    """List the runs, join those that touch under the first of them, and return their number."""
    last = carried = np.uint64(0)
    runs[0, _START] = runs[0, _PARENT] = 0
    for word in range(row_words, len(words)):
        bits = words[word, _BITS]
        edges = bits ^ (bits << _ONE | carried)
        carried, before = bits >> np.uint64(63), last
        words[word, _EDGES], words[word, _RUNS_BEFORE] = edges, before
        edges_above, before_above = words[word - row_words, _EDGES], words[word - row_words, _RUNS_BEFORE]
        places = edges | edges_above
        while places:
            up_to = places ^ (places - _ONE)
            places &= places - _ONE
            runs[last + _ONE, _START] = np.uint64(64 * word - 1) + _ones(up_to)  # kept only if a run begins here
            runs[last + _ONE, _PARENT] = last + _ONE
            last, other = before + _ones(edges & up_to), before_above + _ones(edges_above & up_to)
            # Unlike runs touch nothing here, unless both begin here: then two runs of skin meet at a corner.
            unlike, corner = (last ^ other) & _ONE, np.uint64(edges & edges_above & (up_to ^ up_to >> _ONE) != 0)
            one = _root(runs, last - (unlike & corner & ~last))
            another = _root(runs, other - (unlike & corner & ~other))
            another = another if corner >= unlike else one
            runs[max(one, another), _PARENT] = min(one, another)
    runs[last + _ONE, _START] = 64 * len(words)
    return int(last) + 1


@kernel
def _filter(runs: np.ndarray, count: int, min_region: float, max_hole: float, stride: int, mask: np.ndarray) -> None:
    regions = np.uint64(0)
    for run in range(count):
        root = runs[run, _PARENT] = runs[runs[run, _PARENT], _PARENT]
        runs[run, _AREA], runs[regions, _REGIONS] = 0, run
        runs[root, _AREA] += runs[run + 1, _START] - runs[run, _START]
        regions += np.uint64(root == run)

    # The run before a region's first belongs to what surrounds it. Small skin joins that, and so do its own holes.
    for index in range(1, int(regions)):
        root = runs[index, _REGIONS]
        around = runs[runs[root - 1, _PARENT], _PARENT]
        if runs[root, _AREA] < min_region if root & 1 else around & 1 == 0:
            runs[root, _PARENT] = around
            runs[around, _AREA] += runs[root, _AREA]

    ends = np.uint64(0)  # of the stretches to paint, which take the place of the runs' starts
    for run in range(1, count):
        root = runs[runs[run, _PARENT], _PARENT]
        painted = np.uint64((root & 1 == 1) | (root != 0) & (runs[root, _AREA] < max_hole))
        runs[ends, _START] = runs[run, _START]
        ends += painted ^ ends & _ONE
    for end in range(0, int(ends), 2):
        y, left = divmod(int(runs[end, _START]), stride)
        stretch = mask[y - 1, left : left + runs[end + 1, _START] - runs[end, _START]]
        for x in range(len(stretch)):
            stretch[x] = 255
