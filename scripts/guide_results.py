"""Measure the guided method, and rewrite the tables of docs/guided.md and docs/model-card.md.

    python -m scripts.guide_results DATA/test WORK

WORK holds the benchmark's footage, on which each part is timed. Run nothing else meanwhile.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from scripts.benchmarks.commands import segment
from scripts.benchmarks.footage import Footage
from scripts.benchmarks.timing import Timer
from scripts.pages import DOCS, replace_table
from skinseg_cli.config import PRESETS, Config
from skinseg_cli.scoring.clips import find_clips
from skinseg_cli.scoring.evaluation import evaluate
from skinseg_cli.scoring.scores import Scores, mean

GUIDED, CARD = DOCS / "guided.md", DOCS / "model-card.md"
CLIP_SETS = ("real", "relit")
DARK_SKIN = {"dark_skin_outdoors", "stage_speaker_cuts", "tears_of_steel"}
EVERY_FRAME = "The guide on every frame"
PARTS: dict[str, dict[str, Any]] = {
    "The default": {},
    "No guide": {"method": "paper", "init": "prior"},
    "The guide only after cuts": {"key_interval": 1000, "key_share": 0.0},
    "Key frames by count, one in five": {"key_interval": 5, "key_share": 0.0},
    EVERY_FRAME: {"key_interval": 1},
    "Both networks": {"network": "both"},
    "No motion": {"motion": False},
    "No colour": {"colour_weight": 0.0},
    "No adaptation": {"a_fg": 0.0, "a_bg": 0.0},
    "No size and hole filters": {"min_region": 0.0, "max_hole": 0.0},
    "With the locus": {"locus": True},
}


class Results:
    def __init__(self, test: Path) -> None:
        self._test = test
        self._scores: dict[tuple[str, Config], Scores] = {}

    def __call__(self, folder: str, **settings: Any) -> Scores:
        key = folder, Config(**settings)
        if key not in self._scores:
            self._scores[key] = evaluate(find_clips([self._test / folder]), key[1]).scores
        return self._scores[key]

    def f1s(self, folders: Iterable[str] = CLIP_SETS, **settings: Any) -> list[str]:
        return [f"{self(folder, **settings).mean['f1']:.3f}" for folder in folders]


def qualities(results: Results) -> None:
    rows = []
    for quality in PRESETS:
        worst_clip = max(clip.marked or 0 for clip in results("no_skin_clips", quality=quality).clips)
        stills, real = results("no_skin_stills", quality=quality).mean, results("real", quality=quality).mean
        shares = f"{worst_clip:.2%}", f"{stills['marked']:.2%}", f"{real['key_frames']:.0%}"
        rows.append([f"`{quality}`", *results.f1s((*CLIP_SETS, "stills"), quality=quality), *shares])
    header = ["`--quality`", "`real`", "`relit`", "`stills`", "Marked, worst skinless clip", "Marked, skinless stills"]
    replace_table(GUIDED, "qualities", [*header, "Key frames, `real`"], rows)


def key_frames(results: Results) -> None:
    """The same frames are scored under the guide on every frame, since key frames fall on the hard ones."""
    pairs = [
        (ours.key_age, ours.counts.f1, every.counts.f1)
        for folder in CLIP_SETS
        for ours, every in zip(results(folder).labelled, results(folder, **PARTS[EVERY_FRAME]).labelled, strict=True)
        if ours.counts.skin
    ]
    rows = []
    for first, last in ((0, 0), (1, 1), (2, 2), (3, 4), (5, PRESETS["balanced"].key_interval - 1)):
        ours, every = zip(*(f1s for age, *f1s in pairs if age is not None and first <= age <= last), strict=True)
        ages = str(first) if first == last else f"{first} to {last}"
        rows.append([ages, str(len(ours)), f"{fmean(ours):.3f}", f"{fmean(every):.3f}"])
    replace_table(GUIDED, "ages", ["Frames since a key frame", "Labelled frames", "F1", EVERY_FRAME], rows)


def parts(results: Results, clip: Path) -> None:
    runs = {}
    for number, (name, settings) in enumerate(PARTS.items()):
        config = clip.with_name(f"part-{number}.yaml")
        config.write_bytes(msgspec.yaml.encode(settings))
        runs[name] = segment(clip, "-c", config)
    costs = Timer(repeats=2)(runs)
    rows = [
        [
            name,
            *results.f1s(**settings),
            f"{results('real', **settings).mean['flicker']:.3%}",
            f"{costs[name].wall / costs['The default'].wall:.2f}",
        ]
        for name, settings in PARTS.items()
    ]
    replace_table(GUIDED, "parts", ["", "`real`", "`relit`", "Flicker, `real`", "Time over the default's"], rows)


def groups(results: Results) -> None:
    """By skin tone, which is model-labelled, and by light."""
    real, relit = ([clip.name for clip in results(folder).clips] for folder in CLIP_SETS)
    chosen = {"`real`, dark skin": ("real", DARK_SKIN), "`real`, the rest": ("real", set(real) - DARK_SKIN)}
    for light in dict.fromkeys(name.rpartition("_")[0] for name in relit):
        chosen[f"`relit`, {light}"] = "relit", {name for name in relit if name.startswith(light)}
    rows = []
    for title, (folder, names) in chosen.items():
        scores = (results(folder, quality=quality).clips for quality in PRESETS)
        means = (mean(clip.figures["f1"] for clip in clips if clip.name in names) for clips in scores)
        rows.append([title, str(len(names)), *(f"{f1:.3f}" for f1 in means)])
    replace_table(CARD, "groups", ["", "Clips", *(f"`{quality}`" for quality in PRESETS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    results = Results(args.test)
    qualities(results)
    groups(results)
    key_frames(results)
    parts(results, Footage(args.test, args.work.resolve()).clip("DVD", 60))


if __name__ == "__main__":
    main()
