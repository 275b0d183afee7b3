"""Another tool's masks, read beside the clip that they were made from."""

from collections.abc import Generator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from skinseg_cli.errors import SkinsegError
from skinseg_cli.kernels.pixels import to_rgb
from skinseg_cli.records import Frame, Picture
from skinseg_cli.video.images import read_mask
from skinseg_cli.video.reader import open_video
from skinseg_cli.video.source import Source, is_picture


def read_masks(clip: Path, masks: Path) -> Generator[tuple[Frame, np.ndarray], None, None]:
    """Each frame with its 0/255 mask. A mask too many or too few would put the rest out of step, and is an error."""
    with open_video(Source(clip)) as video, open_video(Source(masks)) as mask_video:
        ours, theirs = (f"{opened.info.width}x{opened.info.height}" for opened in (video, mask_video))
        if ours != theirs:
            raise SkinsegError(f"{masks}: the masks are {theirs}, but {clip} is {ours}")
        for count, (frame, drawn) in enumerate(zip_longest(video, mask_video)):
            if frame is None:
                raise SkinsegError(f"{masks}: has more frames than the {count} of {clip}")
            if drawn is None:
                raise SkinsegError(f"{masks}: has only {count} frames, fewer than {clip}")
            levels = read_mask(masks) if is_picture(masks) else _brightest(drawn.picture)
            yield frame, (levels >= 128) * np.uint8(255)


def _brightest(picture: Picture) -> np.ndarray:
    red, green, blue = np.moveaxis(to_rgb(picture), -1, 0)
    return np.maximum(np.maximum(red, green), blue)
