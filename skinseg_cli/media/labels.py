"""Finding label files and reading them, however they were saved."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.label_colours import (
    NO_LEGEND,
    WHITE,
    Colour,
    LabelImage,
    Legend,
    classify_by_legend,
    classify_by_rule,
    spell,
)
from skinseg_cli.media.read.images import deep_grey, list_pictures, open_image
from skinseg_cli.records import BACKGROUND, DONT_CARE, SKIN, Corrections

CVAT_CLASSES = "SegmentationClass"  # the folder of its exports that holds the labels

_FRAME_NAME = re.compile(r"(?:frame_(?=\d{6}))?(\d+)")  # frame_0001 is likelier ffmpeg's, which counts from 1
_LOSSY_FORMATS = {"JPEG", "MPO", "WEBP", "AVIF"}
_DARK, _LIGHT = 64, 224  # the levels of paint that pass for black and for white

_REPAINT = "paint the skin white, all else black, and what is doubtful mid-grey"
_REPAINT_CORRECTION = "save the paint without the picture: white for skin, black for none, on clear or on grey 128"
_DECLARE = "say which is skin with --skin-colour, and which is don't care with --dont-care-colour"


def read_label(path: Path) -> np.ndarray:
    """(height, width) uint8 of `SKIN`, `BACKGROUND` and `DONT_CARE`, upright, from a file that needs no legend."""
    return LabelReader(NO_LEGEND, _REPAINT).classify(load_label_image(path), path)


def read_correction(path: Path) -> np.ndarray:
    """As a label, but clear is unpainted, and a colour that is nearly black or a wrong grey is not taken for skin."""
    image = load_label_image(path, transparent=DONT_CARE)
    dark, light = image.level < _DARK, image.neutral & (image.level >= _LIGHT)
    if image.level.max() > 1:  # or it holds a class's index
        pixels = image.pixels.copy()
        pixels[dark], pixels[light] = 0, 255
        image = LabelImage(pixels, image.lossy, image.indices)
    label = LabelReader(NO_LEGEND, _REPAINT_CORRECTION).classify(image, path)
    if np.mean((label == SKIN) & image.neutral & ~dark & ~light) > 0.5:
        raise SkinsegError(f"{path}: is mostly a grey that is not mid-grey. To go on, {_REPAINT_CORRECTION}")
    return label


class LabelReader:
    """Reads a set of labels. `advice` tells the user what to do about colours that the rule does not cover."""

    def __init__(self, legend: Legend, advice: str = _DECLARE) -> None:
        self._legend, self._advice = legend, advice
        self._first_paint: dict[Path, tuple[Colour, Path]] = {}  # by folder

    def read(self, path: Path, shape: tuple[int, ...], of: Path) -> np.ndarray:
        """The label of a picture in the file `of`, whose height and width are `shape`."""
        image = load_label_image(path)
        check_shape(f"{path}: the label", image.pixels.shape, of, shape)
        return self.classify(image, path)

    def classify(self, image: LabelImage, path: Path) -> np.ndarray:
        if self._legend.skin:
            return classify_by_legend(image, self._legend)
        if (found := classify_by_rule(image)) is None:
            raise SkinsegError(f"{path}: has several colours: {image.describe_colours()}. To go on, {self._advice}")
        label, paint = found
        if paint and paint not in (WHITE, (1, 1, 1)) and image.exact:  # a frame may show just another class
            first, first_path = self._first_paint.setdefault(path.parent, (paint, path))
            if paint != first:
                colours = f"{spell(paint)}, but {first_path.name} in {spell(first)}"
                raise SkinsegError(f"{path}: is painted in the colour {colours}. To go on, {self._advice}")
        return label


def check_shape(name: str, shape: tuple[int, ...], of: Path | str, expected: tuple[int, ...]) -> None:
    if shape[:2] != expected[:2]:
        raise SkinsegError(f"{name} is {shape[1]}x{shape[0]}, but {of} is {expected[1]}x{expected[0]}")


def load_label_image(path: Path, transparent: int = BACKGROUND) -> LabelImage:
    with open_image(path) as image:
        lossy = image.format in _LOSSY_FORMATS
        if image.mode == "F":
            return LabelImage(deep_grey(image))
        if image.mode.startswith("I"):  # scaling to 8 bits must not turn a low index into black
            return LabelImage(np.maximum(deep_grey(image), np.asarray(image) > 0))
        indices = np.asarray(image) if image.mode == "P" else None
        if image.has_transparency_data:
            return LabelImage(_flattened(image, transparent, path), lossy, indices)
        return LabelImage(np.asarray(image.convert("L" if image.mode in {"1", "L"} else "RGB")), lossy, indices)


def _flattened(image: Image.Image, transparent: int, path: Path) -> np.ndarray:
    rgba = np.asarray(image.convert("RGBA"))
    rgb, alpha = rgba[..., :3].copy(), rgba[..., 3]
    unused = not alpha.any() and np.ptp(rgb, axis=(0, 1)).any()  # some programs leave the fourth channel at zero
    if unused and transparent == DONT_CARE:  # but an eraser leaves the same
        raise SkinsegError(f"{path}: is wholly clear, but hides a picture. Save it without alpha, or remove it")
    if alpha.min() > alpha.max() // 2 or unused:
        return rgb
    solid = alpha > alpha.max() // 2
    if transparent == BACKGROUND and solid.any():
        paint = solid & ~LabelImage(rgb).mid_grey
        counts = np.unique(rgb[solid] @ [1 << 16, 1 << 8, 1], return_counts=True)[1]
        if counts.max() < counts.sum() / 10:  # a cut-out of the photograph
            rgb[solid] = WHITE
        elif not rgb[paint].any():  # black is the only paint
            rgb[paint] = WHITE
    rgb[~solid] = transparent
    return rgb


def numbered_labels(folder: Path) -> dict[int, Path]:
    """A clip's label files by frame number: `FRAME.png`, or CVAT's export, unzipped."""
    if (folder / CVAT_CLASSES).is_dir():
        folder /= CVAT_CLASSES
    found: dict[int, Path] = {}
    for path in list_pictures(folder):
        if not (name := _FRAME_NAME.fullmatch(path.stem)):
            raise SkinsegError(f"{path}: a label is named by its frame's number from 0, as 42.png or frame_000042.png")
        if found.setdefault(int(name[1]), path) is not path:
            raise SkinsegError(f"{path}: labels the same frame as {found[int(name[1])].name}")
    for path in sorted(folder.iterdir()):  # such as an editor's 000042.xcf
        if (name := _FRAME_NAME.fullmatch(path.stem)) and int(name[1]) not in found and path.is_file():
            raise SkinsegError(f"{path}: cannot be read as a label; export it as {path.stem}.png")
    return found


def find_corrections(folder: Path) -> Corrections:
    """One video's painted frames, which are named as labels are."""
    return tuple(sorted(numbered_labels(folder).items()))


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
