"""Which of a label's colours is which class: by the plain rule, or as the user declares.

The rule takes one colour on black, with mid-grey for don't care. Any other colour may only be a blend of those, as on
a soft edge or in JPEG's ringing. One that fills an area is another class, and only the user knows what it means.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from skinseg_cli.records import BACKGROUND, DONT_CARE, SKIN

Colour = tuple[int, ...]  # R, G and B; in a legend, also a palette's index or a grey level alone

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
MID_GREY = (116, 140)  # as paint programs offer it, and as compression leaves it

_FEW_COLOURS = 32  # with more, a picture has soft edges or noise
_MAX_CHROMA = 12  # of a grey
_NOISE = 32  # how far compression moves a colour
_MAX_OFF_COLOUR = 0.1  # of the painted pixels: JPEG keeps less of colour than of brightness


class Legend(NamedTuple):
    """The colours declared as skin and as don't care. All others are background."""

    skin: tuple[Colour, ...] = ()
    dont_care: tuple[Colour, ...] = ()


NO_LEGEND = Legend()


@dataclass
class LabelImage:
    """A label as it was stored: uint8 `pixels`, grey (height, width) or RGB, and its palette's `indices`, if any."""

    pixels: np.ndarray
    lossy: bool = False
    indices: np.ndarray | None = None

    @cached_property
    def colours(self) -> list[Colour] | None:
        """Every colour, commonest first, if there are few."""
        counted = Image.fromarray(self.pixels).getcolors(_FEW_COLOURS)
        return [_as_rgb(colour) for _, colour in sorted(counted, reverse=True)] if counted else None

    @property
    def exact(self) -> bool:
        """Whether each colour was meant as it is."""
        return self.colours is not None and not self.lossy

    @cached_property
    def rgb(self) -> np.ndarray:
        return self.pixels if self.pixels.ndim == 3 else cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB)

    @cached_property
    def level(self) -> np.ndarray:
        """The brightest channel."""
        return self.pixels if self.pixels.ndim == 2 else np.maximum.reduce(cv2.split(self.pixels))

    @cached_property
    def neutral(self) -> np.ndarray:
        lowest = self.pixels if self.pixels.ndim == 2 else np.minimum.reduce(cv2.split(self.pixels))
        return self.level - lowest <= _MAX_CHROMA

    @cached_property
    def mid_grey(self) -> np.ndarray:
        return self.neutral & (self.level >= MID_GREY[0]) & (self.level <= MID_GREY[1])

    @cached_property
    def coloured(self) -> np.ndarray:
        return ~self.neutral & (self.level >= 2 * _NOISE)

    def near(self, colour: Colour, tolerance: int = 0) -> np.ndarray:
        low, high = np.subtract(colour, tolerance), np.add(colour, tolerance)
        bounds = (low, high) if self.pixels.ndim == 3 else (low.max(keepdims=True), high.min(keepdims=True))
        return cv2.inRange(self.pixels, *(bound.astype(float) for bound in bounds)) != 0

    def area_colours(self, within: np.ndarray | bool = True) -> dict[Colour, int]:
        """The colours that fill areas, where a blend only crosses them: each with its pixels, commonest first."""
        side, tolerance = 2 if self.exact else 3, 6 if self.lossy else 0
        spread = cv2.morphologyEx(self.rgb, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
        flat = (np.maximum.reduce(cv2.split(spread)) <= tolerance) & within
        flat[0] = flat[:, 0] = False  # where the window is cut short
        codes, counts = np.unique(self.rgb[flat] @ [1 << 16, 1 << 8, 1], return_counts=True)
        colours = codes[:, None] >> [16, 8, 0] & 255
        found: dict[Colour, int] = {}
        while counts.any() and len(found) < _FEW_COLOURS:
            commonest = colours[counts.argmax()]
            alike = np.abs(colours - commonest).max(axis=1) <= tolerance
            found[tuple(commonest.tolist())] = int(counts[alike].sum())
            counts[alike] = 0
        return found

    def describe_colours(self) -> str:
        """The commonest colours, spelled as a legend takes them."""
        colours = self.colours if self.exact and self.colours else list(self.area_colours())
        names = []
        for colour in colours[:12]:
            name = spell(colour)
            if self.indices is not None:
                name = f"index {self.indices[self.near(colour)][0]} ({','.join(map(str, colour))})"
            names.append(name)
        return (
            "; ".join(names + ["and more"] * (not self.exact or len(colours) > 12)) if names else "none fills an area"
        )


def spell(colour: Colour) -> str:
    return str(colour[0]) if len(set(colour)) == 1 else ",".join(map(str, colour))


def classify_by_legend(image: LabelImage, legend: Legend) -> np.ndarray:
    classes = dict.fromkeys(legend.dont_care, DONT_CARE) | dict.fromkeys(legend.skin, SKIN)
    if not image.exact and image.indices is None:
        return _nearest_class(image, {_as_rgb(colour): value for colour, value in classes.items()})
    label = np.full(image.pixels.shape[:2], BACKGROUND, np.uint8)
    for colour, value in classes.items():
        is_index = image.indices is not None and len(colour) == 1
        label[image.indices == colour[0] if is_index else image.near(_as_rgb(colour))] = value
    return label


def classify_by_rule(image: LabelImage) -> tuple[np.ndarray, Colour | None] | None:
    """The label, and the colour of its skin if it has just one. None for a picture that the rule does not cover."""
    if image.colours:
        greys = [colour for colour in image.colours if _is_mid_grey(colour)]
        paints = [colour for colour in image.colours if colour != BLACK and colour not in greys]
        if len(paints) <= 1:
            exact = LabelImage(image.pixels)
            return classify_by_legend(exact, Legend(tuple(paints), tuple(greys))), next(iter(paints), None)
    if image.coloured.any():
        strong = image.coloured & (image.level >= image.level[image.coloured].max() // 2)
        paint = tuple(np.median(image.rgb[strong], axis=0).astype(int).tolist())
        if _has_off_colours(image, paint):
            return None
        brightness = cv2.cvtColor(image.rgb, cv2.COLOR_RGB2GRAY)  # which JPEG stores more finely than colour
        skin = brightness > np.median(brightness[strong]) / 2
    elif image.level.max() >= MID_GREY[0]:
        paint, skin = WHITE, image.level >= 128
    else:
        return None
    if _has_other_class(image, paint):
        return None
    label = skin * np.uint8(SKIN)
    if (areas := _grey_areas(image)).any():
        label[image.neutral & (image.level < 64)] = BACKGROUND
        label[_fading_from(areas, image)] = DONT_CARE
    return label, None


def _nearest_class(image: LabelImage, declared: dict[Colour, int]) -> np.ndarray:
    """Each pixel goes with the nearest colour, declared or not. Dark colours may be indices, so they are not merged."""
    others = [
        colour
        for colour in [BLACK, *(image.colours or image.area_colours())]
        if all(np.abs(np.subtract(colour, known)).max() > max(known) // 8 for known in declared)
    ]
    label, nearest = np.empty(image.level.shape, np.uint8), np.full(image.level.shape, np.inf, np.float32)
    for colour, value in (dict.fromkeys(others, BACKGROUND) | declared).items():
        distance = np.square(image.rgb - np.array(colour, np.float32)).sum(axis=2)
        label[distance < nearest] = value
        np.minimum(nearest, distance, out=nearest)
    return label


def _has_off_colours(image: LabelImage, paint: Colour) -> bool:
    """Whether too many pixels are neither a shade of the paint nor a dark grey, as in a photograph."""
    painted = image.rgb[(image.level > _NOISE) & ~(image.neutral & (image.level <= MID_GREY[1]))].astype(np.float32)
    direction = np.divide(paint, np.linalg.norm(paint), dtype=np.float32)
    off = np.abs(painted - np.outer(painted @ direction, direction)).max(axis=1)
    if image.exact:
        return bool((off > _MAX_CHROMA).any())
    return bool((off > (2 * _NOISE if image.lossy else _NOISE)).mean() > _MAX_OFF_COLOUR)


def _has_other_class(image: LabelImage, paint: Colour) -> bool:
    """A blend spreads thinly over many colours, so one colour that holds much of what is left over is a class."""
    tolerance = 0 if image.exact else _NOISE
    left_over = ~(image.near(BLACK, tolerance) | image.near(paint, tolerance) | image.mid_grey)
    if left_over.mean() > 0.5:
        return True
    share = 0 if image.exact else 0.25 if image.lossy else 0.08
    return max(image.area_colours(left_over).values(), default=0) > share * int(np.count_nonzero(left_over))


def _grey_areas(image: LabelImage) -> np.ndarray:
    """A soft edge between black and white crosses mid-grey in a line. An area holds a 2×2 block of nearly one level."""
    block = np.ones((2, 2), np.uint8)
    spread = cv2.morphologyEx(image.level, cv2.MORPH_GRADIENT, block)
    inside = cv2.erode(image.mid_grey.view(np.uint8), block, borderValue=0).view(bool)
    return inside if image.lossy else inside & (spread <= 12)


def _fading_from(areas: np.ndarray, image: LabelImage) -> np.ndarray:
    """The grey areas out to the middle of their own soft edges, but not along the edges between black and skin."""
    black = image.level < 64
    skin = ~black & (~image.neutral | (image.level >= 192))
    to_grey, to_black, to_skin = (
        cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_C, 3) for region in (areas, black, skin)
    )
    return ~black & ~skin & (to_grey <= np.maximum(to_black, to_skin) + 1)


def _is_mid_grey(colour: Colour) -> bool:
    return MID_GREY[0] <= max(colour) <= MID_GREY[1] and max(colour) - min(colour) <= 2


def _as_rgb(colour: object) -> Colour:
    return tuple(np.broadcast_to(np.array(colour), 3).tolist())
