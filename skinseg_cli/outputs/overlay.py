"""A picture with its skin tinted and outlined, drawn in the picture's own planes."""

from dataclasses import replace
from functools import cache

import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.media.write.writer import Writer
from skinseg_cli.outputs.sink import Draft, Sink
from skinseg_cli.records import Encoding, Picture

_GREEN = (0, 255, 64)  # far from every skin tone, and bright enough for dim scenes
_LINES_PER_OUTLINE_PIXEL = 540


class OverlaySink(Sink):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._writer = self.enter_context(Writer(draft.path, draft.info, tag=draft.tag, threads=draft.threads))

    def write(self, measured: MeasuredFrame) -> None:
        self._writer.write(measured.frame, draw_overlay(measured.frame.picture, measured.found.mask))


def draw_overlay(picture: Picture, mask: np.ndarray) -> Picture:
    """Skin becomes three eighths green, inside a solid green line. `mask` is (height, width) uint8, 0 or 255."""
    step = 1 << picture.chroma_shift
    coarse = np.ascontiguousarray(mask[::step, ::step])
    line = 2 * max(1, round(picture.height / _LINES_PER_OUTLINE_PIXEL / 2))
    masks, lines = (mask, coarse, coarse), (line, line // step, line // step)
    first, second, third = map(_paint, picture.planes, masks, _ink(picture.encoding), lines)
    return replace(picture, planes=(first, second, third))


@cache
def _ink(encoding: Encoding) -> list[np.uint8]:
    values = np.linalg.solve(encoding.to_rgb[:, :3], _GREEN - encoding.to_rgb[:, 3])
    return list(values.round().clip(0, 255).astype(np.uint8))


def _paint(plane: np.ndarray, mask: np.ndarray, ink: np.uint8, line: int) -> np.ndarray:
    painted = plane.copy()
    _paint_rows(painted, mask[: plane.shape[0]], min(mask.shape[1], plane.shape[1]), ink, line)
    return painted


@kernel
def _paint_rows(plane: np.ndarray, mask: np.ndarray, width: int, ink: np.uint8, line: int) -> None:
    height = mask.shape[0]
    for y in range(height):
        row, here = plane[y], mask[y]
        above, below = mask[max(y - line, 0)], mask[min(y + line, height - 1)]
        for x in range(width):
            tinted = np.uint8((5 * row[x] + 3 * ink) >> 3) if above[x] & below[x] else ink
            row[x] = tinted if here[x] else row[x]
        # The line's upright strokes. Shifted views keep the loops free of bounds tests, so that they vectorise.
        right, row_right = here[line:], row[line:]
        for x in range(width - line):
            row[x] = ink if here[x] > right[x] else row[x]
        for x in range(width - line):
            row_right[x] = ink if right[x] > here[x] else row_right[x]
