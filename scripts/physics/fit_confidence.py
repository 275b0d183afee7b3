"""Fit the confidence on labelled clips, save it, score it on other sets, and rewrite its tables in docs/physics.md.

    python -m scripts.physics.fit_confidence CLIPS DATA/test/real DATA/test/relit

`fitting_clips` makes CLIPS, which can be kept. Run this again whenever the guide or a method changes.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.measures.confidence import MODELS_FILE, Cues, Logistic, Models
from skinseg_cli.measures.light import LightMeter
from skinseg_cli.media.labels import read_label
from skinseg_cli.media.source import Source
from skinseg_cli.pixels import summarise
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.counts import Counts

PAGE = DOCS / "physics.md"
GOOD_F1 = 0.7
RIDGE = 5.0  # on the weights of standardised cues
PHYSICS = ("match", "nearness")
METHODS = {
    "guided": Config(),
    "paper": Config(method="paper"),
    "paper --init prior": Config(method="paper", init="prior"),
    "static": Config(method="static"),
}

Example = tuple[Cues, bool]  # a labelled frame's cues, and whether its mask is good


def examples(clips: Iterable[Clip]) -> dict[str, list[Example]]:
    """For each method, the labelled frames with any mask. An empty mask has no confidence."""
    found = defaultdict(list)
    for clip in clips:
        meters = [LightMeter() for _ in METHODS]
        with closing(segment_frames(Source(clip.path), list(METHODS.values()))) as frames:
            for frame, segmentations in frames:
                label = read_label(clip.labels[frame.number]) if frame.number in clip.labels else None
                for method, meter, segmentation in zip(METHODS, meters, segmentations, strict=True):
                    _, cues = meter.inspect(frame.picture, segmentation, summarise(frame.picture, segmentation.mask))
                    if cues and label is not None:
                        found[method].append((cues, (Counts.of(segmentation.mask, label).f1 or 0) >= GOOD_F1))
                if frame.number == max(clip.labels):
                    break
    return found


def cue_table(frames: list[Example]) -> np.ma.MaskedArray:
    return np.ma.masked_invalid(np.array([cues for cues, _ in frames], float))


def fit(frames: list[Example], without: Iterable[str] = ()) -> Logistic:
    """Ridge logistic regression, by Newton's method. A cue that would count against a better mask is dropped."""
    cues, good = cue_table(frames), [good for _, good in frames]
    means, scales = cues.mean(axis=0).filled(0), cues.std(axis=0).filled(1)
    design = np.column_stack([((cues - means) / scales).filled(0), np.ones(len(frames))])
    design[:, [Cues._fields.index(name) for name in without]] = 0
    ridge = np.diag([RIDGE] * len(means) + [0])
    while True:
        fitted = np.zeros(design.shape[1])
        for _ in range(25):
            chance = 1 / (1 + np.exp(-design @ fitted))
            curvature = (design.T * chance * (1 - chance)) @ design + ridge
            fitted -= np.linalg.solve(curvature, design.T @ (chance - good) + ridge @ fitted)
        weights, bias = fitted[:-1] / scales, fitted[-1]
        if weights.min() >= 0:
            return Logistic(bias.round(4).item(), weights.round(4).tolist(), means.round(4).tolist())
        design[:, fitted[:-1].argmin()] = 0


def auc(scores: list[float], good: np.ndarray) -> float:
    """The chance that a bad frame scores below a good one."""
    values = np.array(scores)
    return float(np.sign(values[good][:, None] - values[~good]).mean() + 1) / 2


def scores(models: Models, without_physics: Models, frames: list[Example]) -> list[str]:
    cues, good = [cues for cues, _ in frames], np.array([good for _, good in frames])
    confidence = list(map(models, cues))
    rankings = confidence, list(map(without_physics, cues)), [each.match or 0 for each in cues]
    means = f"{np.mean(confidence, where=good):.2f}, {np.mean(confidence, where=~good):.2f}"
    return [str(len(frames)), str((~good).sum()), *(f"{auc(ranking, good):.2f}" for ranking in rankings), means]


def influence(model: Logistic, frames: list[Example]) -> list[str]:
    """The log odds that one standard deviation of each cue adds."""
    return [
        "" if value is None else f"{value:.2f}" for value in (cue_table(frames).std(axis=0) * model.weights).tolist()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, help="the labelled set to fit on")
    parser.add_argument("tests", type=Path, nargs="+", help="the labelled sets to score on")
    arguments = parser.parse_args()

    fitting = examples(find_clips([arguments.clips]))
    guided = fitting.pop("guided")
    colour = [frame for frames in fitting.values() for frame in frames]
    models, without_physics = (Models(1, fit(guided, without), fit(colour, without)) for without in ((), PHYSICS))
    MODELS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(models)) + b"\n")
    rows = [["`guided`", *influence(models.guided, guided)], ["`paper`, `static`", *influence(models.colour, colour)]]
    replace_table(PAGE, "influence", ["Method", *map(str.capitalize, Cues._fields)], rows)

    tests = examples(find_clips(arguments.tests))
    header = ["Method", "Frames", "Bad", "AUC", "Refitted without physics", "The match alone", "Mean: good, bad"]
    rows = [[f"`{name}`", *scores(models, without_physics, tests[name])] for name in METHODS]
    replace_table(PAGE, "confidence", header, rows)


if __name__ == "__main__":
    main()
