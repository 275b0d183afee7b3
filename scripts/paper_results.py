"""Measure the `paper` method beside the paper's claims, and rewrite the tables of docs/paper-results.md.

    python scripts/paper_results.py DATA/test

The folder holds `real` and `relit`, each with clips/ and labels/. All the settings share one decoding of each clip.
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev

from msgspec.structs import replace
from pages import DOCS, replace_table

from skinseg_cli.config import Config
from skinseg_cli.scoring.clip_scoring import ClipPass, score_configs
from skinseg_cli.scoring.clips import find_clips
from skinseg_cli.scoring.scores import Figures
from skinseg_cli.scoring.workers import Workers

PAGE = DOCS / "paper-results.md"
SETS = ("real", "relit")
STATIC = Config(method="static")
STARTS = {f"`--init {init}`": Config(method="paper", init=init) for init in ("prior", "guide")}
ABLATIONS = {
    "`rotation: false`": {"rotation": False},
    "`prediction: false`": {"prediction": False},
    "No adaptation: `a_fg` and `a_bg` 0": {"a_fg": 0.0, "a_bg": 0.0},
    "`locus: false`": {"locus": False},
}
ALPHAS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
SWEEPS = {  # as in section 7
    f"{start}, {title}": [replace(config, **held, **{key: alpha}) for alpha in ALPHAS]
    for start, config in STARTS.items()
    for title, key, held in (("a_fg with a_bg = 0", "a_fg", {"a_bg": 0.0}), ("a_bg with a_fg = 0.8", "a_bg", {}))
}


class Results:
    """Every setting's figures on the clips of one folder."""

    def __init__(self, folder: Path, configs: Iterable[Config], workers: Workers) -> None:
        clips, configs = find_clips([folder]), list(dict.fromkeys(configs))
        by_clip = workers.run(score_configs, [ClipPass(clip, configs) for clip in clips])
        self.names = [clip.name for clip in clips]
        self._figures: dict[Config, Sequence[Figures]] = dict(zip(configs, zip(*by_clip, strict=True), strict=True))

    def each(self, config: Config, metric: str = "trace") -> list[float]:
        return [figures[metric] for figures in self._figures[config]]

    def mean(self, config: Config, metric: str = "trace") -> float:
        return fmean(self.each(config, metric))

    def gains(self, config: Config, over: Config = STATIC, metric: str = "trace") -> list[float]:
        return [ours - theirs for ours, theirs in zip(self.each(config, metric), self.each(over, metric), strict=True)]


def write_means(sets: dict[str, Results]) -> None:
    columns = [(name, metric, title) for name in sets for metric, title in (("trace", "trace"), ("f1", "F1"))]
    rows = (
        [method, *(f"{sets[name].mean(config, metric):.3f}" for name, metric, _ in columns)]
        for method, config in ({"`static`": STATIC} | STARTS).items()
    )
    replace_table(PAGE, "means", ["", *(f"{name}, {title}" for name, _, title in columns)], rows)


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
        for start, config in STARTS.items():
            shares = [gain / trace for gain, trace in zip(results.gains(config), results.each(STATIC), strict=True)]
            wins = (sum(gain > 0 for gain in results.gains(config, metric=key)) for key in ("trace", "skin_rate"))
            columns[f"{name}, {start}"] = [
                *(f"{count} of {len(shares)}" for count in wins),
                f"{max(shares):+.0%}",
                f"{min(shares):+.0%}" if min(shares) < 0 else "none",
                f"{results.mean(config, 'trace_std') / results.mean(STATIC, 'trace_std'):.2f}×",
            ]
    replace_table(PAGE, "claims", list(columns), zip(*columns.values(), strict=True))


def write_ablations(sets: dict[str, Results]) -> None:
    def change(config: Config, settings: dict[str, float], metric: str) -> str:
        gains = [gain for clips in sets.values() for gain in clips.gains(replace(config, **settings), config, metric)]
        return f"{fmean(gains):+.3f} ± {stdev(gains) / len(gains) ** 0.5:.3f}"

    rows = (
        [title, *(change(config, settings, metric) for config in STARTS.values() for metric in ("trace", "f1"))]
        for title, settings in ABLATIONS.items()
    )
    header = ["", *(f"{start}, {metric}" for start in STARTS for metric in ("trace", "F1"))]
    replace_table(PAGE, "ablations", header, rows)


def write_lights(relit: Results) -> None:
    columns = {"`static`": STATIC}
    for start, config in STARTS.items():
        columns |= {start: config, f"{start}, no locus": replace(config, locus=False)}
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
    args = parser.parse_args()
    ablated = [replace(config, **settings) for config in STARTS.values() for settings in ({}, *ABLATIONS.values())]
    swept = [config for configs in SWEEPS.values() for config in configs]
    sets = {
        name: Results(args.test / name, [STATIC, *ablated, *(swept if name == "relit" else [])], Workers(args.jobs))
        for name in SETS
    }
    write_means(sets)
    write_claims(sets)
    write_ablations(sets)
    write_lights(sets["relit"])
    write_sweeps(sets["relit"])


if __name__ == "__main__":
    main()
