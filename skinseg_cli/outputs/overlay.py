"""A picture with its skin, or each of its regions, tinted and outlined in the picture's own planes."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from skinseg_cli.jit import kernel
from skinseg_cli.measures.frame_metrics import MeasuredFrame
from skinseg_cli.measures.region_rows import Region
from skinseg_cli.media.write.writer import Writer
from skinseg_cli.outputs.sink import Draft, Sink
from skinseg_cli.records import Encoding, Kind, Picture

Colour = tuple[int, int, int]

_GREEN = (0, 255, 64)  # far from every skin tone, and bright enough for dim scenes
_BLACK = (0, 0, 0)
# Regions take these in turn. Each is bright enough to carry a black number.
REGION_COLOURS = (
    _GREEN,
    (0, 200, 255),
    (255, 80, 255),
    (255, 240, 0),
    (130, 130, 255),
    (255, 255, 255),
    (255, 70, 70),
    (0, 190, 150),
    (255, 150, 0),
    (170, 255, 200),
    (200, 170, 255),
)
_LINES_PER_OUTLINE_PIXEL = 540
_LINES_PER_DIGIT = 36
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class OverlaySink(Sink):
    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._writer = self.enter_context(Writer(draft.path, draft.info, tag=draft.tag, threads=draft.threads))
        self._by_region = draft.options.regions

    def write(self, measured: MeasuredFrame) -> None:
        picture, regions = measured.frame.picture, measured.regions if self._by_region else None
        drawn = draw_overlay(picture, measured.found.mask) if regions is None else draw_regions(picture, regions)
        self._writer.write(measured.frame, drawn)


def draw_overlay(picture: Picture, mask: np.ndarray) -> Picture:
    """Skin becomes three eighths green, inside a solid green line. `mask` is (height, width) uint8, 0 or 255."""
    drawn = _copy(picture)
    _tint(drawn, mask, 0, 0, _GREEN)
    return drawn


def draw_regions(picture: Picture, regions: list[Region]) -> Picture:
    """As `draw_overlay`, but each region has its own colour, and its number."""
    drawn, margin = _copy(picture), _line_width(picture)
    colours = [REGION_COLOURS[(region.region - 1) % len(REGION_COLOURS)] for region in regions]
    for region, colour in zip(regions, colours, strict=True):
        x, y, width, height = region.bbox
        left, top = max(x - margin, 0) & ~1, max(y - margin, 0) & ~1
        right, bottom = min(x + width + margin, picture.width), min(y + height + margin, picture.height)
        _tint(drawn, region.mask_in(left, top, right - left, bottom - top), left, top, colour)
    for region, colour in zip(regions, colours, strict=True):
        _write_number(drawn, region, colour)
    return drawn


def _copy(picture: Picture) -> Picture:
    first, second, third = (plane.copy() for plane in picture.planes)
    return replace(picture, planes=(first, second, third))


def _line_width(picture: Picture) -> int:
    return 2 * max(1, round(picture.height / _LINES_PER_OUTLINE_PIXEL / 2))


@cache
def _ink(encoding: Encoding, colour: Colour) -> list[np.uint8]:
    values = np.linalg.solve(encoding.to_rgb[:, :3], colour - encoding.to_rgb[:, 3])
    return list(values.round().clip(0, 255).astype(np.uint8))


def _tint(picture: Picture, mask: np.ndarray, left: int, top: int, colour: Colour) -> None:
    """The mask's corner lies at `left` and `top`, which are even."""
    shift, line = picture.chroma_shift, _line_width(picture)
    coarse = np.ascontiguousarray(mask[:: 1 << shift, :: 1 << shift])
    inks = _ink(picture.encoding, colour)
    for plane, marks, ink, by in zip(picture.planes, (mask, coarse, coarse), inks, (0, shift, shift), strict=True):
        rows, width = plane[top >> by :], min(marks.shape[1], plane.shape[1] - (left >> by))
        _paint_rows(rows, marks[: len(rows)], left >> by, width, ink, line >> by)


def _write_number(picture: Picture, region: Region, colour: Colour) -> None:
    text, tall = str(region.region), max(picture.height // _LINES_PER_DIGIT, 8)
    stroke, edge = max(tall // 8, 1), tall // 4
    scale = cv2.getFontScaleFromHeight(_FONT, tall, stroke)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, stroke)
    digits = np.zeros((height + 2 * edge, width + 2 * edge), np.uint8)
    cv2.putText(digits, text, (edge, edge + height), _FONT, scale, (255,), stroke, cv2.LINE_AA)
    left = max(min(round(region.x - digits.shape[1] / 2), picture.width - digits.shape[1]), 0) & ~1
    is_small = region.area < 4 * digits.size  # and would be hidden by it
    # Above a face and below the rest, or a neck's number would seem to be its face's.
    beside = region.bbox[1] - len(digits) if region.kind is Kind.FACE else region.bbox[1] + region.bbox[3]
    top = max(min(beside if is_small else round(region.y - len(digits) / 2), picture.height - len(digits)), 0) & ~1
    inks = zip(_ink(picture.encoding, colour), _ink(picture.encoding, _BLACK), strict=True)
    for plane, (paper, pen), by in zip(picture.planes, inks, (0, *[picture.chroma_shift] * 2), strict=True):
        darkness = digits[:: 1 << by, :: 1 << by] / 255
        tag = plane[top >> by :, left >> by :][: len(darkness), : darkness.shape[1]]
        tag[:] = (paper + darkness * (int(pen) - int(paper)))[: len(tag), : tag.shape[1]]


@kernel
def _paint_rows(plane: np.ndarray, mask: np.ndarray, left: int, width: int, ink: np.uint8, line: int) -> None:
    height = mask.shape[0]
    for y in range(height):
        row, here = plane[y, left:], mask[y]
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
