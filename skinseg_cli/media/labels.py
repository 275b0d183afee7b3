"""Labels and masks, however they were saved."""

from pathlib import Path

import numpy as np
from PIL import Image

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.read.images import deep_grey, list_pictures, open_image
from skinseg_cli.records import DONT_CARE

_MID_GREY = (116, 140)  # what compression leaves of it
_LOSSY_FORMATS = {"JPEG", "MPO", "WEBP", "AVIF"}


def read_mask(path: Path) -> np.ndarray:
    """(height, width) uint8 of 0, 255 and `DONT_CARE`, turned upright."""
    with open_image(path) as image:
        levels = _levels(image, path)
        lossy = image.format in _LOSSY_FORMATS
    if np.count_nonzero(levels) == np.count_nonzero(levels == 255):  # only black and white
        return levels.copy()
    if (top := levels.max()) < _MID_GREY[0]:  # nothing is white or mid-grey, as in a mask of 0 and 1
        if np.any((levels > 0) & (levels < top)):
            raise SkinsegError(f"{path}: has several levels from 0 to {top}; a mask is white on black")
        return (levels > 0) * np.uint8(255)
    if not lossy and _has_class_one(levels):
        if top == 255:  # in many data sets 1 is the class and 255 is left out, which is not what 255 means here
            raise SkinsegError(f"{path}: has several levels, 1 and 255; expected 255 for skin and 128 for don't care")
        return np.where(levels > 1, np.uint8(DONT_CARE), levels * np.uint8(255))
    mask = (levels >= 128) * np.uint8(255)
    grey = _between(levels, 96, 160)
    if grey.any():
        mask[_dont_care(levels, grey, lossy)] = DONT_CARE
    return mask


def labelled_stills(folder: Path) -> list[tuple[Path, Path]]:
    """Each picture in `folder/images` with the mask of the same stem in `folder/masks`."""
    images, masks = (_by_stem(folder / name) for name in ("images", "masks"))
    if not images:
        raise SkinsegError(f"{folder / 'images'}: holds no pictures")
    if unmasked := images.keys() - masks.keys():
        raise SkinsegError(f"{images[min(unmasked)]}: has no mask of the same name in {folder / 'masks'}")
    if strays := masks.keys() - images.keys():
        raise SkinsegError(f"{masks[min(strays)]}: has no picture of the same name in {folder / 'images'}")
    return [(image, masks[stem]) for stem, image in images.items()]


def _by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in list_pictures(folder):
        if found.setdefault(path.stem, path) is not path:
            raise SkinsegError(f"{path}: has the same name as {found[path.stem].name}; keep one of them")
    return found


def _levels(image: Image.Image, path: Path) -> np.ndarray:
    """How strongly each pixel is marked, from 0 to 255."""
    if image.mode.startswith(("I", "F")):
        return deep_grey(image)
    if image.mode in {"1", "L"} and not image.has_transparency_data:
        return np.asarray(image.convert("L"))
    red, green, blue, alpha = np.moveaxis(np.asarray(image.convert("RGBA")), -1, 0)
    levels = np.maximum(np.maximum(red, green), blue)
    coloured = levels - np.minimum(np.minimum(red, green), blue) > 48
    grey = ~coloured & _between(levels, *_MID_GREY)
    if not alpha.any() and np.ptp(levels) == 0:  # a clear layer with nothing painted on it
        return alpha
    if alpha.min() < alpha.max():
        solid = alpha > alpha.max() // 2
        paint = levels[solid & ~grey]
        if paint.size and np.ptp(paint) == 0:  # one paint on a clear layer, and perhaps mid-grey
            return np.where(grey, np.uint8(DONT_CARE), np.uint8(255)) * solid
        return solid * (np.uint8(255) if coloured[solid].any() else levels)  # with colours, it is a cut-out
    if not coloured.any():
        return levels
    # Labelling tools paint a class in a colour of their own, often the dark red (128, 0, 0).
    hues = np.stack([red[coloured], green[coloured], blue[coloured]]) / levels[coloured]
    strays = np.abs(hues - np.median(hues, axis=1, keepdims=True)).max(axis=0) > 0.4
    if strays.mean() > 0.05 or 2 * np.count_nonzero(levels < 48) < np.count_nonzero(~coloured):
        raise SkinsegError(f"{path}: has several colours; a mask is white, or one colour, on black")
    brightness = np.asarray(image.convert("L"))  # which JPEG stores more finely than colour
    return np.where(grey, levels, (brightness > np.median(brightness[coloured]) / 2) * np.uint8(255))


def _has_class_one(levels: np.ndarray) -> bool:
    """Whether level 1 is a class, and not the faint end of a soft edge or of compression's ringing."""
    return bool((levels == 1).any() and not (_between(levels, 2, 126) | _between(levels, 129, 254)).any())


def _between(levels: np.ndarray, low: int, high: int) -> np.ndarray:
    return levels - np.uint8(low) <= high - low  # the subtraction wraps


def _dont_care(levels: np.ndarray, grey: np.ndarray, lossy: bool) -> np.ndarray:
    """Which of the mid-grey pixels were meant as such, and are not an edge blurred by compression or a soft brush."""
    exact = _between(levels, 127, 128)
    if not lossy and np.array_equal(exact, _between(levels, 1, 254)):
        return exact
    # A blurred edge crosses mid-grey in a line. An area meant as grey holds a whole 2x2 block of nearly one level.
    near = _between(levels, *_MID_GREY)
    blocks = near[:-1, :-1] & near[1:, :-1] & near[:-1, 1:] & near[1:, 1:]
    reach = np.pad(blocks, 3)
    height, width = levels.shape
    beside = np.logical_or.reduce([reach[y : y + height, x : x + width] for y in range(6) for x in range(6)])
    return beside & _between(levels, 64, 191)
