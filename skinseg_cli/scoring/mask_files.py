"""Another tool's masks, read beside the clip that they were made from."""

from collections.abc import Generator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.labels import read_mask
from skinseg_cli.media.read.images import list_pictures
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source, is_picture
from skinseg_cli.pixels import to_rgb
from skinseg_cli.records import Frame


def read_masks(clip: Path, masks: Path) -> Generator[tuple[Frame, np.ndarray], None, None]:
    """Each frame with its 0/255 mask. A mask too many or too few would put the rest out of step, and is an error."""
    with open_video(Source(clip)) as video, closing(_levels(masks)) as drawn:
        width, height = video.info.width, video.info.height
        for count, (frame, levels) in enumerate(zip_longest(video, drawn)):
            if frame is None:
                raise SkinsegError(f"{masks}: has more masks than the {count} frames of {clip}")
            if levels is None:
                raise SkinsegError(f"{masks}: has only {count} masks, fewer than the frames of {clip}")
            if levels.shape != (height, width):
                sizes = f"{levels.shape[1]}x{levels.shape[0]}, but {clip} is {width}x{height}"
                raise SkinsegError(f"{masks}: the mask of frame {frame.number} is {sizes}")
            yield frame, (levels >= 128) * np.uint8(255)


def _levels(masks: Path) -> Generator[np.ndarray, None, None]:
    """From a folder of numbered pictures, one picture, or a video, whose masks may be of any pure, bright colour."""
    if masks.is_dir():
        yield from map(read_mask, sorted(list_pictures(masks), key=lambda file: (len(file.stem), file.stem)))
    elif is_picture(masks) and masks.exists():
        yield read_mask(masks)
    else:
        with open_video(Source(masks)) as video:
            for frame in video:
                red, green, blue = np.moveaxis(to_rgb(frame.picture), -1, 0)
                high, low = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
                if np.count_nonzero((low > 32) & (high - low > 24)) > high.size / 10:  # neither grey nor pure
                    raise SkinsegError(f"{masks}: frame {frame.number} is a colour picture, not a mask")
                yield high
