"""Labelled pictures in, a prior out."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from skinseg_cli.colour.prior import BINS, Prior
from skinseg_cli.cores import usable_cores
from skinseg_cli.errors import SkinsegError
from skinseg_cli.fitting.prior_fit import FOLDS, Roc, count_colours, fit_prior
from skinseg_cli.fitting.training_pictures import TrainingPicture
from skinseg_cli.media.label_colours import NO_LEGEND, Legend
from skinseg_cli.media.labels import LabelReader
from skinseg_cli.media.read.images import read_image

MAX_THREADS = 8  # each holds one whole picture
PICTURES_AT_ONCE = 128  # bounds the counts that wait to be added


def train_prior(
    pictures: Sequence[TrainingPicture], legend: Legend = NO_LEGEND, advance: Callable[[int], object] = lambda _: None
) -> tuple[Prior, Roc]:
    """Pictures with skin are dealt to the folds apart from those without, so that two are enough to hold one out."""
    folds = np.zeros((FOLDS, 2, BINS, BINS, BINS))
    dealt = [0, 0]
    count = functools.partial(_count, LabelReader(legend))
    with ThreadPoolExecutor(min(usable_cores(), MAX_THREADS)) as pool:
        for first in range(0, len(pictures), PICTURES_AT_ONCE):
            for counts in pool.map(count, pictures[first : first + PICTURES_AT_ONCE]):
                has_skin = bool(counts[0].any())
                folds[dealt[has_skin] % FOLDS] += counts
                dealt[has_skin] += 1
                advance(1)
    for name, folds_with in zip(("skin", "background"), folds.any(axis=(2, 3, 4)).sum(axis=0), strict=True):
        if folds_with < 2:
            folders = ", ".join(sorted({str(label.parent) for _, label in pictures if label}))
            raise SkinsegError(f"{folders}: too few masks mark {name}; two are needed, so that one can be held out")
    return fit_prior(folds)


def _count(reader: LabelReader, picture: TrainingPicture) -> np.ndarray:
    rgb = read_image(picture.image)
    return count_colours(rgb, reader.read(picture.label, rgb.shape, of=picture.image) if picture.label else None)
