"""Fit the confidence on labelled clips, save it, score it on other sets, and rewrite its tables in docs/physics.md.

    python -m scripts.physics.fit_confidence CLIPS DATA/test/wild DATA/test/real DATA/test/relit

`fitting_clips` makes CLIPS, which can be kept. Run this again whenever the guide or a method changes.
"""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec
import numpy as np

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.measures.confidence import (
    MODELS_FILE,
    Case,
    Cues,
    EmptyCues,
    Logistic,
    MarkedCues,
    Models,
    case_of,
    confidence,
)
from skinseg_cli.measures.light import LightMeter
from skinseg_cli.media.labels import read_label
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.report_page import DOUBTFUL
from skinseg_cli.pixels import summarise
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.counts import Counts

PAGE = DOCS / "physics.md"
GOOD_F1 = 0.7
RIDGE = 5.0  # on the weights of standardised cues
PHYSICS = ("match",)
MISSED_RECALL, PLAIN_SHARE = 0.1, 0.01  # under so much was found, of skin that covers over so much of the frame
METHODS = {
    "guided": {},
    "paper": {"method": "paper"},
    "paper --init prior": {"method": "paper", "init": "prior"},
    "static": {"method": "static"},
}


class Example(NamedTuple):
    """A labelled frame."""

    method: str
    cues: Cues
    good: bool
    missed: bool  # plain skin, altogether


def examples(clip: Clip, configs: dict[str, Config]) -> Iterator[Example]:
    """Where the label has no skin, only an empty mask is good."""
    meters = [LightMeter() for _ in configs]
    with closing(segment_frames(Source(clip.path), list(configs.values()))) as frames:
        for frame, segmentations in frames:
            label = read_label(clip.labels[frame.number]) if frame.number in clip.labels else None
            for method, meter, found in zip(configs, meters, segmentations, strict=True):
                _, cues = meter.inspect(frame.picture, found, summarise(frame.picture, found.mask))
                if label is not None:
                    counts = Counts.of(found.mask, label)
                    good = not counts.false_skin if counts.f1 is None else counts.f1 >= GOOD_F1
                    missed = counts.skin > PLAIN_SHARE * label.size and counts.true_skin < MISSED_RECALL * counts.skin
                    yield Example(method, cues, good, missed)
            if frame.number == max(clip.labels):
                break


def fitting_examples(clips: Iterable[Clip], configs: dict[str, Config]) -> dict[Case, list[Example]]:
    """The methods that go by colour share their models, so they take the clips in turn."""
    by_case: dict[Case, list[Example]] = {case: [] for case in get_args(Case)}
    guided, *others = configs
    for number, clip in enumerate(clips):
        for example in examples(clip, {name: configs[name] for name in (guided, others[number % len(others)])}):
            by_case[case_of(example.cues)].append(example)
    return by_case


def cue_table(frames: list[Example]) -> np.ma.MaskedArray:
    return np.ma.masked_invalid(np.array([frame.cues for frame in frames], float))


def fit(frames: list[Example], without: tuple[str, ...] = ()) -> Logistic:
    """Ridge logistic regression, by Newton's method. A cue that would count against a better mask is dropped."""
    cues, good = cue_table(frames), np.array([frame.good for frame in frames])
    means, scales = cues.mean(axis=0).filled(0), cues.std(axis=0).filled(1)
    design = np.column_stack([((cues - means) / scales).filled(0), np.ones(len(frames))])
    design[:, [index for index, name in enumerate(frames[0].cues._fields) if name in without]] = 0
    # However seldom an empty mask is wrong, it must not look safe: its misses count as much as its successes.
    bad_weight = max(good.sum() / (~good).sum(), 1) if isinstance(frames[0].cues, EmptyCues) else 1
    ridge = np.diag([RIDGE] * len(means) + [0])
    while True:
        fitted, weighted = np.zeros(design.shape[1]), design.T * np.where(good, 1, bad_weight)
        for _ in range(25):
            chance = 1 / (1 + np.exp(-design @ fitted))
            curvature = (weighted * chance * (1 - chance)) @ design + ridge
            fitted -= np.linalg.solve(curvature, weighted @ (chance - good) + ridge @ fitted)
        weights, bias = fitted[:-1] / scales, fitted[-1]
        if weights.min() >= 0:
            return Logistic(bias.round(4).item(), weights.round(4).tolist(), means.round(4).tolist())
        design[:, fitted[:-1].argmin()] = 0


def auc(models: Models, frames: list[Example]) -> str:
    """The chance that a bad frame scores below a good one."""
    good, bad = (np.array([confidence(f.cues, models) for f in frames if f.good == which]) for which in (True, False))
    return f"{(np.sign(good[:, None] - bad).mean() + 1) / 2:.2f}" if len(good) and len(bad) else ""


def scores(models: Models, without_physics: Models, sets: list[list[Example]]) -> list[str]:
    frames = [frame for of_set in sets for frame in of_set]
    values, good = np.array([confidence(f.cues, models) for f in frames]), np.array([f.good for f in frames])
    means = f"{values[good].mean():.2f}, {values[~good].mean():.2f}"
    aucs = auc(models, frames), *(auc(models, of_set) for of_set in sets), auc(without_physics, frames)
    missed = values[[f.missed for f in frames]]
    return [f"{(~good).sum()} of {len(frames)}", *aucs, means, f"{(missed < DOUBTFUL).sum()} of {len(missed)}"]


def influence(model: Logistic, frames: list[Example]) -> list[str]:
    """The log odds that one standard deviation of each cue adds."""
    return [
        "" if value is None else f"{value:.2f}" for value in (cue_table(frames).std(axis=0) * model.weights).tolist()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, help="the labelled set to fit on")
    parser.add_argument("tests", type=Path, nargs="+", help="the labelled sets to score on")
    parser.add_argument("--network", help="a guide's ONNX file, in place of the bundled one")
    arguments = parser.parse_args()
    configs = {name: msgspec.convert({"network": arguments.network, **keys}, Config) for name, keys in METHODS.items()}

    fitting = fitting_examples(find_clips([arguments.clips]), configs)
    models, without_physics = ({case: fit(fitting[case], without) for case in fitting} for without in ((), PHYSICS))
    MODELS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(models)) + b"\n")
    for table, cues in (("marked", MarkedCues), ("empty", EmptyCues)):
        cases = [case for case, frames in fitting.items() if isinstance(frames[0].cues, cues)]
        rows = [[case.capitalize(), *influence(models[case], fitting[case])] for case in cases]
        replace_table(PAGE, table, ["Mask", *(name.replace("_", " ").capitalize() for name in cues._fields)], rows)

    tests = [[each for clip in find_clips([path]) for each in examples(clip, configs)] for path in arguments.tests]
    names = [f"`{path.name}`" for path in arguments.tests]
    rows = [
        [f"`{name}`", *scores(models, without_physics, [[f for f in test if f.method == name] for test in tests])]
        for name in METHODS
    ]
    header = ["Method", "Bad", "AUC", *names, "Without physics", "Mean: good, bad", "Misses doubted"]
    replace_table(PAGE, "confidence", header, rows)


if __name__ == "__main__":
    main()
