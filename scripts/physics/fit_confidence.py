"""Fit the confidence on clips made from held-out training pictures, save it, and score it on the test clips.

    python -m scripts.physics.fit_confidence DATA

It rewrites its table in docs/physics.md. Run it again whenever the guide or a method changes.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from scripts.pages import DOCS, replace_table
from scripts.physics.fitting_clips import write_fitting_clips
from skinseg_cli.config import Config
from skinseg_cli.engine.pipeline import segment_frames
from skinseg_cli.measures.confidence import MODELS_FILE, Cues, Logistic, Models
from skinseg_cli.measures.light import LightMeter
from skinseg_cli.media.labels import read_label
from skinseg_cli.media.source import Source
from skinseg_cli.pixels import summarise
from skinseg_cli.scoring.clips import Clip, find_clips
from skinseg_cli.scoring.counts import Counts

GOOD_F1 = 0.7
MISALIGNED = "warm_08"  # its published labels lie beside the skin, so a right mask scores as a bad one
RIDGE = 5.0  # on the weights of standardised cues
# No better cue may lower the confidence. The match always counts: these clips never hand the mask to another
# person or object of the same size, which only the match can notice.
LEAST_WEIGHTS = np.array(Cues(match=2.0, nearness=0.0, smoothness=0.0, steadiness=0.0, certainty=0.0))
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
        for frame, segmentations in segment_frames(Source(clip.path), list(METHODS.values())):
            label = read_label(clip.labels[frame.number]) if frame.number in clip.labels else None
            for method, meter, segmentation in zip(METHODS, meters, segmentations, strict=True):
                _, cues = meter.inspect(frame.picture, segmentation, summarise(frame.picture, segmentation.mask))
                if cues and label is not None:
                    found[method].append((cues, (Counts.of(segmentation.mask, label).f1 or 0) >= GOOD_F1))
    return found


def fit(frames: list[Example]) -> Logistic:
    """Newton's method, for what each weight adds to its least value. One that would take away is held there."""
    cues, good = np.ma.masked_invalid(np.array([cues for cues, _ in frames], float)), [good for _, good in frames]
    means, scales = cues.mean(axis=0).filled(0), cues.std(axis=0).filled(1)
    fixed = (cues - means).filled(0) @ LEAST_WEIGHTS
    design = np.column_stack([((cues - means) / scales).filled(0), np.ones(len(frames))])
    ridge = np.diag([RIDGE] * len(means) + [0])
    while True:
        added = np.zeros(design.shape[1])
        for _ in range(25):
            chance = 1 / (1 + np.exp(-fixed - design @ added))
            curvature = (design.T * chance * (1 - chance)) @ design + ridge
            added -= np.linalg.solve(curvature, design.T @ (chance - good) + ridge @ added)
        if added[:-1].min() >= 0:
            weights = LEAST_WEIGHTS + added[:-1] / scales
            return Logistic(added[-1].round(4).item(), weights.round(4).tolist(), means.round(4).tolist())
        design[:, added[:-1].argmin()] = 0


def auc(scores: list[float], good: np.ndarray) -> float:
    """The chance that a bad frame scores below a good one."""
    values = np.array(scores)
    return float(np.sign(values[good][:, None] - values[~good]).mean() + 1) / 2


def scores(models: Models, frames: list[Example]) -> list[str]:
    good = np.array([good for _, good in frames])
    confidence, matches = [models(cues) for cues, _ in frames], [cues.match or 0 for cues, _ in frames]
    means = f"{np.mean(confidence, where=good):.2f}, {np.mean(confidence, where=~good):.2f}"
    return [str(len(frames)), str((~good).sum()), f"{auc(confidence, good):.2f}", f"{auc(matches, good):.2f}", means]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="holds train/, test/real and test/relit")
    data = parser.parse_args().data

    with tempfile.TemporaryDirectory() as folder:
        write_fitting_clips(data / "train", Path(folder))
        fitting = examples(find_clips([Path(folder)]))
    guided = fitting.pop("guided")
    models = Models(1, fit(guided), fit([frame for frames in fitting.values() for frame in frames]))
    MODELS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(models)) + b"\n")
    print(f"Fitted on {len(guided)} frames a method. Weights for {', '.join(Cues._fields)}:")
    print(f"  guided {models.guided.weights}\n  colour {models.colour.weights}\n")

    clips = find_clips([data / "test" / name for name in ("real", "relit")])
    sound, rest = (examples(clip for clip in clips if (clip.name == MISALIGNED) == wanted) for wanted in (False, True))
    header = ["Method", "Frames", "Bad", "AUC", "AUC of the match alone", "Mean confidence: good, bad"]
    header += [f"Bad, without `{MISALIGNED}`", "AUC, without it"]
    rows = (
        [f"`{name}`", *scores(models, sound[name] + rest[name]), *scores(models, sound[name])[1:3]] for name in METHODS
    )
    replace_table(DOCS / "physics.md", "confidence", header, rows)


if __name__ == "__main__":
    main()
