"""Measure the `paper` method beside the paper's claims, and rewrite the tables of docs/paper-results.md.

    python -m scripts.paper_results DATA/test [--only guide]

The folder holds `real` and `relit`, each with clips/ and labels/. All the settings share one decoding of each clip.
After a change to the guide, `--only guide` rewrites the tables that use it.
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from msgspec.structs import replace

from scripts.pages import DOCS, replace_table
from skinseg_cli.config import Config, load_config
from skinseg_cli.scoring.clip_scoring import ClipPass, score_configs
from skinseg_cli.scoring.clip_workers import Workers
from skinseg_cli.scoring.clips import find_clips
from skinseg_cli.scoring.scores import Figures

PAGE = DOCS / "paper-results.md"
SETS = ("real", "relit")
METRICS = {"trace": "trace", "f1": "F1"}
STATIC, FROM_GUIDE = Config(method="static"), Config(method="paper")
TRACKERS = {
    "as published": load_config(DOCS.parent / "configs" / "paper.yaml"),
    "with safeguards": Config(method="paper", init="prior"),
}
ABLATIONS: dict[str, dict[str, float]] = {
    "No rotation": {"rotation": False},
    "No prediction": {"prediction": False},
    "No adaptation": {"a_fg": 0.0, "a_bg": 0.0},
}
LOCUS_ALONE = {"locus": True, "ellipse": False}
CONSTRAINTS: dict[str, dict[str, bool]] = {
    "Neither": {"locus": False, "ellipse": False},
    "The ellipse alone": {"locus": False, "ellipse": True},
    "Both": {"locus": True, "ellipse": True},
}
GUIDE_CHANGES = {"The locus alone": LOCUS_ALONE, "No safeguards": {"safeguards": False}}
ALPHAS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
SWEEPS = {  # as in section 7
    f"{title}, {name}": [replace(config, **held, **{key: alpha}) for alpha in ALPHAS]
    for name, config in TRACKERS.items()
    for title, key, held in (("a_fg with a_bg = 0", "a_fg", {"a_bg": 0.0}), ("a_bg with a_fg = 0.8", "a_bg", {}))
}


def explicit(config: Config) -> Config:
    """With the constraints spelt out, so that configs which mean the same are run once."""
    return replace(config, locus=config.uses_locus, ellipse=config.uses_ellipse)


class Results:
    """Every setting's figures on the clips of one folder."""

    def __init__(self, folder: Path, configs: Iterable[Config], workers: Workers) -> None:
        clips, configs = find_clips([folder]), list(dict.fromkeys(map(explicit, configs)))
        by_clip = workers.run(score_configs, [ClipPass(clip, configs) for clip in clips])
        self.names = [clip.name for clip in clips]
        self._figures: dict[Config, Sequence[Figures]] = dict(zip(configs, zip(*by_clip, strict=True), strict=True))

    def each(self, config: Config, metric: str = "trace") -> list[float]:
        return [figures[metric] or 0.0 for figures in self._figures[explicit(config)]]

    def mean(self, config: Config, metric: str = "trace") -> float:
        return fmean(self.each(config, metric))

    def gains(self, config: Config, over: Config = STATIC, metric: str = "trace") -> list[float]:
        return [ours - theirs for ours, theirs in zip(self.each(config, metric), self.each(over, metric), strict=True)]


def write_means(sets: dict[str, Results], table: str, configs: dict[str, Config]) -> None:
    rows = (
        [title, *(f"{results.mean(config, metric):.3f}" for results in sets.values() for metric in METRICS)]
        for title, config in configs.items()
    )
    replace_table(PAGE, table, ["", *(f"{name}, {title}" for name in sets for title in METRICS.values())], rows)


def write_claims(sets: dict[str, Results]) -> None:
    columns = {
        "Against `static`": [
            "Clips with a higher trace",
            "Clips with a higher skin rate",
            "Largest gain in trace",
            "Largest loss in trace",
            "Deviation of the trace over time",
        ],
        "The paper": ["17 of 21", "20 of 21", "+24%", "about -10%", "0.53×"],
    }
    for name, results in sets.items():
        for tracker, config in TRACKERS.items():
            shares = [gain / trace for gain, trace in zip(results.gains(config), results.each(STATIC), strict=True)]
            wins = (sum(gain > 0 for gain in results.gains(config, metric=key)) for key in ("trace", "skin_rate"))
            columns[f"{name}, {tracker}"] = [
                *(f"{count} of {len(shares)}" for count in wins),
                f"{max(shares):+.0%}",
                f"{min(shares):+.0%}" if min(shares) < 0 else "none",
                f"{results.mean(config, 'trace_std') / results.mean(STATIC, 'trace_std'):.2f}×",
            ]
    replace_table(PAGE, "claims", list(columns), zip(*columns.values(), strict=True))


def write_changes(
    sets: dict[str, Results], table: str, trackers: dict[str, Config], changes: dict[str, dict], base: dict[str, Any]
) -> None:
    """What each of `changes` gains over the settings in `base`: the mean over all clips, and its standard error."""

    def gain(config: Config, settings: dict[str, Any], metric: str) -> str:
        changed, unchanged = replace(config, **settings), replace(config, **base)
        gains = [gain for results in sets.values() for gain in results.gains(changed, unchanged, metric)]
        return f"{fmean(gains):+.3f} ± {stdev(gains) / len(gains) ** 0.5:.3f}"

    rows = (
        [title, *(gain(config, settings, metric) for config in trackers.values() for metric in METRICS)]
        for title, settings in changes.items()
    )
    replace_table(PAGE, table, ["", *(f"{title}, {name}" for name in trackers for title in METRICS.values())], rows)


def write_lights(relit: Results) -> None:
    columns = {"`static`": STATIC} | TRACKERS
    light_of = [name.rpartition("_")[0] for name in relit.names]

    def trace(config: Config, light: str) -> str:
        return f"{fmean(trace for trace, its in zip(relit.each(config), light_of, strict=True) if its == light):.3f}"

    rows = ([light, *(trace(config, light) for config in columns.values())] for light in dict.fromkeys(light_of))
    replace_table(PAGE, "lights", ["Light", *columns], rows)


def write_sweeps(relit: Results) -> None:
    def row(configs: list[Config]) -> list[str]:
        traces = [relit.mean(config) for config in configs]
        return [f"**{trace:.3f}**" if trace == max(traces) else f"{trace:.3f}" for trace in traces]

    rows = ([title, *row(configs)] for title, configs in SWEEPS.items())
    replace_table(PAGE, "sweeps", ["", *(f"{alpha:g}" for alpha in ALPHAS)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test", type=Path)
    parser.add_argument("--jobs", type=int, help="clips at a time")
    parser.add_argument("--only", choices=["prior", "guide"], help="the tables whose tracker starts from this")
    args = parser.parse_args()

    configs, swept = [], []
    if args.only != "prior":
        configs += [replace(FROM_GUIDE, **settings) for settings in ({}, *GUIDE_CHANGES.values())]
    if args.only != "guide":
        changes: list[dict] = [{}, *ABLATIONS.values(), LOCUS_ALONE, *CONSTRAINTS.values()]
        configs += [STATIC, *(replace(config, **settings) for config in TRACKERS.values() for settings in changes)]
        swept = [config for sweep in SWEEPS.values() for config in sweep]
    workers = Workers(args.jobs)
    sets = {name: Results(args.test / name, configs + (swept if name == "relit" else []), workers) for name in SETS}

    if args.only != "prior":
        write_means(sets, "guide", {"`paper --init guide`": FROM_GUIDE})
        write_changes(sets, "guide-changes", {"from the guide": FROM_GUIDE}, GUIDE_CHANGES, {})
    if args.only != "guide":
        write_means(sets, "means", {"`static`": STATIC} | {f"`paper` {name}": each for name, each in TRACKERS.items()})
        write_claims(sets)
        write_lights(sets["relit"])
        write_changes(sets, "ablations", TRACKERS, ABLATIONS, {})
        write_changes(sets, "constraints", TRACKERS, CONSTRAINTS, LOCUS_ALONE)
        write_sweeps(sets["relit"])


if __name__ == "__main__":
    main()
