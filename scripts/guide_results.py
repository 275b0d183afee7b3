"""Measure the guided method, and rewrite the tables of docs/guided.md and docs/model-card.md.

python -m scripts.guide_results DATA/test qualities groups parts
"""

import argparse
from pathlib import Path
from typing import Any

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import PRESETS, Config, Preset
from skinseg_cli.scoring.clips import find_clips
from skinseg_cli.scoring.evaluation import evaluate
from skinseg_cli.scoring.scores import Scores, mean

GUIDED, CARD = DOCS / "guided.md", DOCS / "model-card.md"
SETS = ("wild", "real", "relit", "stills")
MODES: dict[str, dict[str, Any]] = {f"`{quality}`": {"quality": quality} for quality in PRESETS}
MODES["`balanced`, `lookahead: 0`"] = {"lookahead": 0}
PARTS: dict[str, dict[str, Any]] = {
    "The default": {},
    "Key frames by count, one in eight": {"key_interval": 8, "key_change": 100.0},
    "No added key frames": {"key_change": 100.0},
    "No closer look": {"closer_look": "none"},
    "No motion": {"motion": False},
    "No colour": {"colour_weight": 0.0},
    "No adaptation": {"a_fg": 0.0, "a_bg": 0.0},
    "No size and hole filters": {"min_region": 0.0, "max_hole": 0.0},
}
# Model-labelled, as are the clips whose names say that their skin is dark.
CLOSE_UPS = ("beard_", "dark_press", "dark_southasian", "dark_woman_fade", "old_southasian", "webcam_")


class Results:
    def __init__(self, test: Path) -> None:
        self._test = test
        self._scores: dict[tuple[str, Config], Scores] = {}

    def __call__(self, folder: str, settings: dict[str, Any]) -> Scores:
        key = folder, Config(**settings)
        if key not in self._scores:
            self._scores[key] = evaluate(find_clips([self._test / folder]), key[1]).scores
        return self._scores[key]

    def f1(self, folder: str, settings: dict[str, Any]) -> str:
        return f"{self(folder, settings).mean['f1']:.3f}"


def qualities(results: Results) -> None:
    presets = [[f"`{name}`", *(str(value).lower() for value in preset)] for name, preset in PRESETS.items()]
    replace_table(GUIDED, "presets", [f"`{key}`" for key in ("--quality", *Preset._fields)], presets)
    rows = []
    for name, settings in MODES.items():
        worst_clip = max(clip.marked or 0 for clip in results("no_skin_clips", settings).clips)
        shares = f"{worst_clip:.2%}", f"{results('no_skin_stills', settings).mean['marked']:.2%}"
        rows.append([name, *(results.f1(folder, settings) for folder in SETS), *shares])
    header = ["", *(f"`{folder}`" for folder in SETS), "Marked, worst skinless clip", "Marked, skinless stills"]
    replace_table(GUIDED, "qualities", header, rows)


def parts(results: Results) -> None:
    rows = []
    for name, settings in PARTS.items():
        wild = results("wild", settings).mean
        f1s = (results.f1(folder, settings) for folder in ("wild", "relit"))
        rows.append([name, *f1s, f"{wild['flicker']:.3%}", f"{wild['key_frames']:.0%}"])
    replace_table(GUIDED, "parts", ["", "`wild`", "`relit`", "Flicker, `wild`", "Key frames, `wild`"], rows)


def groups(results: Results) -> None:
    """By skin tone, framing and light. Each is a set, the beginnings of its clips' names, and a figure."""
    others = tuple(clip.name for clip in results("wild", {}).clips if not clip.name.startswith("dark_"))
    chosen = {
        "F1, `wild`, dark skin": ("wild", ("dark_",), "f1"),
        "F1, `wild`, the rest": ("wild", others, "f1"),
        "Eyes and mouths marked, `wild`'s close-ups": ("wild", CLOSE_UPS, "holes_marked"),
        "Recall, the same close-ups": ("wild", CLOSE_UPS, "recall"),
    }
    for light in dict.fromkeys(clip.name.rpartition("_")[0] for clip in results("relit", {}).clips):
        chosen[f"F1, `relit`, {light}"] = "relit", (light,), "f1"
    rows = []
    for title, (folder, names, figure) in chosen.items():
        scored = [results(folder, {"quality": quality}).clips for quality in PRESETS]
        figures = [[clip.figures[figure] for clip in clips if clip.name.startswith(names)] for clips in scored]
        rows.append([title, str(len(figures[0])), *(f"{mean(values):.3f}" for values in figures)])
    replace_table(CARD, "groups", ["", "Clips", *(f"`{quality}`" for quality in PRESETS)], rows)


def main() -> None:
    tables = {table.__name__: table for table in (qualities, groups, parts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    args = parser.parse_args()
    results = Results(args.test)
    for name in args.tables:
        tables[name](results)


if __name__ == "__main__":
    main()
