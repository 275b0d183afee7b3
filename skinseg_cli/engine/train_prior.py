"""Folders of labelled pictures into a prior file."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skinseg_cli.colour.prior import BINS, Prior, save_prior
from skinseg_cli.colour.prior_training import FOLDS, Roc, count_colours, fit_prior
from skinseg_cli.engine.cores import usable_cores
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import check_output, staged
from skinseg_cli.video.images import labelled_stills, list_pictures, read_image, read_mask

MAX_THREADS = 8  # each holds one whole picture
BATCH = 128  # pictures; bounds the counts that wait to be added


class Example(NamedTuple):
    image: Path
    mask: Path | None  # None: there is no skin in the picture


def find_examples(labelled: Sequence[Path], no_skin: Sequence[Path]) -> list[Example]:
    """The pictures of folders with masks, then of folders without skin."""
    seen = set()
    for folder in (*labelled, *no_skin):
        if folder.resolve() in seen:
            raise UsageError(f"{folder}: given twice")
        seen.add(folder.resolve())
    examples = [Example(*pair) for folder in labelled for pair in labelled_stills(folder)]
    for folder in no_skin:
        if (folder / "masks").is_dir():
            raise UsageError(f"{folder}: holds masks/, which --no-skin would ignore; give it without --no-skin")
        pictures = list_pictures(folder / "images" if (folder / "images").is_dir() else folder)
        if not pictures:
            raise SkinsegError(f"{folder}: holds no pictures")
        examples += [Example(picture, None) for picture in pictures]
    return examples


def train_prior(
    examples: list[Example], output: Path, roc_path: Path | None, *, force: bool, advance: Callable[[int], object]
) -> tuple[Prior, Roc]:
    """Count, fit, and write the prior and its plot: both, or neither."""
    if roc_path and roc_path.resolve() == output.resolve():
        raise UsageError(f"{output}: named for both the prior and its ROC curve")
    if roc_path and roc_path.suffix.lower() not in {".png", ".svg", ".pdf"}:
        raise UsageError(f"{roc_path}: expected a name that ends in .png, .svg or .pdf")
    for path in filter(None, (output, roc_path)):
        check_output(path, force=force, inputs=(file for example in examples for file in example if file))
    with ExitStack() as stack:
        partial = stack.enter_context(staged(output))
        prior, roc = fit_prior(_count_folds(examples, advance))
        save_prior(prior, partial)
        if roc_path:
            from skinseg_cli.colour.roc_plot import plot_roc

            plot_roc(stack.enter_context(staged(roc_path)), roc, prior.K)
    return prior, roc


def _count_folds(examples: list[Example], advance: Callable[[int], object]) -> np.ndarray:
    """Pictures with skin are dealt to the folds apart from those without, so that two are enough to hold one out."""
    folds = np.zeros((FOLDS, 2, BINS, BINS, BINS))
    dealt = [0, 0]
    pool = ThreadPoolExecutor(min(usable_cores(), MAX_THREADS))
    try:
        for first in range(0, len(examples), BATCH):
            for counts in pool.map(_count, examples[first : first + BATCH]):
                has_skin = bool(counts[0].any())
                folds[dealt[has_skin] % FOLDS] += counts
                dealt[has_skin] += 1
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    for name, folds_with in zip(("skin (255)", "background (0)"), folds.any(axis=(2, 3, 4)).sum(axis=0), strict=True):
        if folds_with < 2:
            masks = ", ".join(sorted({str(mask.parent) for _, mask in examples if mask}))
            raise SkinsegError(f"{masks}: too few masks mark {name}; two are needed, so that one can be held out")
    return folds


def _count(example: Example) -> np.ndarray:
    rgb = read_image(example.image)
    mask = read_mask(example.mask) if example.mask else None
    if mask is not None and mask.shape != rgb.shape[:2]:
        sizes = [f"{array.shape[1]}×{array.shape[0]}" for array in (mask, rgb)]
        raise SkinsegError(f"{example.mask}: is {sizes[0]}, but its picture is {sizes[1]}")
    return count_colours(rgb, mask)
