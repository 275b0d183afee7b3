"""Measure the matte and corrections, and rewrite the tables of docs/matte.md.

python -m scripts.matte_results DATA/test
"""

import argparse
import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from msgspec.structs import replace

from scripts.guide_results import CLOSE_UPS
from scripts.pages import DOCS, replace_table
from skinseg_cli import Config, segment
from skinseg_cli.media.labels import read_label
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.counts import Counts
from skinseg_cli.scoring.evaluation import evaluate

PAGE = DOCS / "matte.md"
POOR_F1 = 0.8


def jump(grey: np.ndarray, matte: np.ndarray, last_grey: np.ndarray, last_matte: np.ndarray) -> float | None:
    """How far the edge lies, in pixels, from where the picture's motion takes the last one. None without an edge."""
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = dis.calc(grey, last_grey, None)  # type: ignore[call-overload]
    ys, xs = np.indices(grey.shape, np.float32)
    levels, last = matte.astype(np.float32), last_matte.astype(np.float32)
    moved = cv2.remap(last, xs + flow[..., 0], ys + flow[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    length = np.hypot(*np.gradient(levels)).sum()
    return float(np.abs(levels - moved).sum() / length) if length else None


def jumps(clip: Clip, config: Config) -> Iterator[float]:
    results = segment(clip.path, config, soft=True, light=False)
    greys = ((result, cv2.cvtColor(result.rgb(), cv2.COLOR_RGB2GRAY)) for result in results)
    for (last, last_grey), (now, grey) in pairwise(greys):
        assert now.matte is not None
        assert last.matte is not None
        if not now.metrics.cut and (found := jump(grey, now.matte, last_grey, last.matte)) is not None:
            yield found


def mattes(test: Path, base: Config) -> None:
    stills = find_clips([test / "stills"])
    close_ups = [clip for clip in find_clips([test / "wild"]) if clip.name.startswith(CLOSE_UPS)]
    rows = []
    for config in (base, replace(base, quality="best")):
        outline = evaluate(stills, config).scores.mean["outline_f1"]
        worst = np.percentile([found for clip in close_ups for found in jumps(clip, config)], 95)
        rows.append([f"`{config.quality}`", f"{outline:.3f}", f"{worst:.2f}"])
    replace_table(PAGE, "mattes", ["`--quality`", "`stills`: outline F1", "Close-ups: jump"], rows)


def corrected_f1(clip: Clip, config: Config) -> float | None:
    """On the clip's last label, with its first as a correction. None if a cut lies between them."""
    first, last = min(clip.labels), max(clip.labels)
    with TemporaryDirectory() as folder:
        shutil.copy(clip.labels[first], folder)
        for result in segment(clip.path, config, corrections=folder, light=False):
            if result.frame > first and result.metrics.cut:
                break
            if result.frame == last:
                return Counts.of(result.mask, read_label(clip.labels[last])).f1
    return None


def corrections(test: Path, config: Config) -> None:
    clips = find_clips([test / "wild"])
    scores = evaluate(clips, config).scores
    rows, errors_left = [], []
    for clip, score in zip(clips, scores.clips, strict=True):
        first, last = score.labelled[0], score.labelled[-1]
        if (score.figures["f1"] or 0) < POOR_F1 and (after := corrected_f1(clip, config)) is not None:
            before = last.counts.f1 or 0
            errors_left.append((1 - after) / (1 - before))
            figures = f"{before:.3f}", f"{after:.3f}", f"{errors_left[-1]:.0%}"
            rows.append([f"`{clip.name}`", str(last.number - first.number), *figures])
    rows.append(["Mean", "", "", "", f"{fmean(errors_left):.0%}" if errors_left else ""])
    replace_table(PAGE, "corrections", ["Clip", "Frames later", "F1", "F1, corrected", "Error left"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("--network", help="an ONNX file, in place of the bundled guide")
    args = parser.parse_args()
    config = Config(network=args.network)
    mattes(args.test, config)
    corrections(args.test, config)


if __name__ == "__main__":
    main()
