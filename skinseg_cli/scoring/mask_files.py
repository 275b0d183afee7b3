"""Another tool's masks, read beside the clip that they were made from."""

from collections.abc import Generator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.label_colours import LabelImage, Legend
from skinseg_cli.media.labels import LabelReader, check_shape, load_label_image
from skinseg_cli.media.read.images import list_pictures
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source, is_picture
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import SKIN, Frame

THRESHOLD = 128  # a grey mask may be a matte or a map of probabilities
MAX_INDEX = 31  # areas no brighter than this are classes by number, not shades of a matte

_ADVICE = "say which is skin with --mask-colour"


def read_masks(clip: Path, masks: Path, legend: Legend) -> Generator[tuple[Frame, np.ndarray], None, None]:
    """Each frame with its mask. A mask too many or too few would put the rest out of step, and is an error."""
    read = _from_pictures if masks.is_dir() or (is_picture(masks) and masks.exists()) else _from_video
    with open_video(Source(clip)) as video, closing(read(masks, legend)) as levels_by_frame:
        for count, (frame, levels) in enumerate(zip_longest(video, levels_by_frame)):
            if frame is None:
                raise SkinsegError(f"{masks}: has more masks than the {count} frames of {clip}")
            if levels is None:
                raise SkinsegError(f"{masks}: has only {count} masks, fewer than the frames of {clip}")
            shape = (video.info.height, video.info.width)
            check_shape(f"{masks}: the mask of frame {frame.number}", levels.shape, clip, shape)
            yield frame, (levels >= THRESHOLD) * np.uint8(SKIN)


def _from_pictures(masks: Path, legend: Legend) -> Generator[np.ndarray, None, None]:
    reader, paths = LabelReader(legend, _ADVICE), list_pictures(masks) if masks.is_dir() else [masks]
    for path in sorted(paths, key=lambda file: (len(file.stem), file.stem)):
        image = load_label_image(path)
        is_matte = not legend.skin and not image.coloured.any() and not _holds_indices(image)
        yield image.level if is_matte else reader.classify(image, path)


def _from_video(masks: Path, legend: Legend) -> Generator[np.ndarray, None, None]:
    """Compression leaves faint noise in an empty mask, so only the whole video shows that its levels are indices."""
    reader, brightest = LabelReader(legend, _ADVICE), 0
    with open_video(Source(masks)) as video:
        for frame in video:
            image = LabelImage(to_rgb(frame.picture), lossy=True)
            levels = reader.classify(image, masks) if legend.skin or image.coloured.any() else image.level
            brightest = max(brightest, int(levels.max()))
            yield levels
    if 0 < brightest <= MAX_INDEX:
        raise SkinsegError(f"{masks}: has no level above {brightest}. To go on, {_ADVICE}")


def _holds_indices(image: LabelImage) -> bool:
    if not image.exact or not image.colours:
        return False
    levels = [max(colour) for colour in image.colours]
    if max(levels) < THRESHOLD:
        return True
    faint = any(0 < level <= MAX_INDEX for level in levels)  # quicker to rule out than to find the areas
    return faint and any(0 < max(colour) <= MAX_INDEX for colour in image.area_colours())
