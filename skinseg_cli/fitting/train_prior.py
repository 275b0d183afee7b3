"""Folders of labelled pictures into a prior file."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from skinseg_cli.colour.prior import BINS, Prior, save_prior
from skinseg_cli.cores import keep_freed_memory, usable_cores
from skinseg_cli.errors import SkinsegError
from skinseg_cli.fitting.examples import Example
from skinseg_cli.fitting.plotted import check_output_and_plot
from skinseg_cli.fitting.prior_training import FOLDS, Roc, count_colours, fit_prior
from skinseg_cli.media.labels import read_mask
from skinseg_cli.media.read.images import read_image
from skinseg_cli.staging import staged

MAX_THREADS = 8  # each holds one whole picture
BATCH = 128  # pictures; bounds the counts that wait to be added


def train_prior(
    examples: list[Example], output: Path, roc_path: Path | None, *, force: bool, advance: Callable[[int], object]
) -> tuple[Prior, Roc]:
    """Count, fit, and write the prior and its plot: both, or neither."""
    inputs = (file for example in examples for file in example if file)
    check_output_and_plot(output, roc_path, force=force, inputs=inputs)
    with ExitStack() as stack:
        partial = stack.enter_context(staged(output))
        prior, roc = fit_prior(_count_folds(examples, advance))
        save_prior(prior, partial)
        if roc_path:
            from skinseg_cli.fitting.roc_plot import plot_roc

            plot_roc(stack.enter_context(staged(roc_path)), roc, prior.K)
    return prior, roc


def _count_folds(examples: list[Example], advance: Callable[[int], object]) -> np.ndarray:
    """Pictures with skin are dealt to the folds apart from those without, so that two are enough to hold one out."""
    folds = np.zeros((FOLDS, 2, BINS, BINS, BINS))
    dealt = [0, 0]
    keep_freed_memory()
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
