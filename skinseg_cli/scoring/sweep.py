"""The search for the best settings: Sigal 2004, section 7."""

import math
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from skinseg_cli.colour.prior import load_prior
from skinseg_cli.config import Config, load_config
from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.scoring.clip_scoring import ClipPass, score_configs
from skinseg_cli.scoring.clip_workers import Workers
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.score_names import ALPHA_STEP, MIN_ALPHA_STEP, TITLES
from skinseg_cli.scoring.scores import Figures, difference
from skinseg_cli.scoring.sweep_results import Curve, Trial, Tuning

Grid = Mapping[str, Sequence[float]]  # the values of each key, in the order that the keys are swept

MOST_PER_PASS = 24  # each config holds its own histograms, so this bounds the memory
FEWEST_PER_PASS = 8  # with more workers than clips, this many configs pay for decoding a clip once more
WINDOWS = (4, 6, 8, 10, 15, 20, 30, 45, 60)


def make_grid(config: Config, sweep: str = "alpha", step: float | None = None, values: Sequence[float] = ()) -> Grid:
    """`sweep` is alpha, for a_fg and then a_bg, or K or n. `values` replace the usual ones."""
    if step is not None and (values or sweep != "alpha"):
        raise UsageError("--step spaces a_fg and a_bg; for K, n or chosen values, give --values alone")
    keys = ("a_fg", "a_bg") if sweep == "alpha" else (sweep,)
    if values:
        return {key: sorted({getattr(load_config(None, **{key: value}), key) for value in values}) for key in keys}
    if sweep == "n":
        return {"n": sorted({*WINDOWS, config.n})}
    if sweep == "K":
        middle = _threshold(config)
        around = (float(f"{middle * 2 ** (halves / 2):.3g}") for halves in range(-8, 9) if halves)
        return make_grid(config, "K", values=[middle, *around])
    step = ALPHA_STEP if step is None else step
    if not MIN_ALPHA_STEP <= step <= 1:
        raise UsageError(f"--step is {step:g}; expected {MIN_ALPHA_STEP} to 1")
    steps = sorted({min(1.0, round(place * step, 9)) for place in range(math.ceil(1 / step) + 1)})
    return dict.fromkeys(keys, steps)


def default_metric(config: Config, grid: Grid) -> str:
    """The paper's trace, but not where it would make the masks worse.

    It weighs the two classes alike, however little skin there is, so it rewards marking too much. K and the guided
    method's histograms are free to do that.
    """
    return "f1" if config.method == "guided" or "K" in grid else "trace"


def tune(
    clips: Sequence[Clip], config: Config, grid: Grid, metric: str | None = None, workers: Workers | None = None
) -> Tuning:
    """Sweep each key in turn, keeping the best of those before. `config` holds the defaults to beat."""
    metric = metric or default_metric(config, grid)
    runner = _Runner([clip for clip in clips if clip.labels], workers or Workers())
    if not runner.clips:
        raise SkinsegError("there are no labels to tune on; --labels names their folder")
    defaults = replace(config, K=_threshold(config)) if "K" in grid else config
    current = replace(defaults, a_bg=0.0) if "a_bg" in grid else defaults
    curves = []
    for key, values in grid.items():
        configs = [replace(current, **{key: value}) for value in values]
        baseline, *trials = runner.trials([defaults, *configs])
        if baseline.mean[metric] is None:
            raise SkinsegError(f"no label holds the classes that the {TITLES[metric]} needs, so it cannot be tuned for")
        curves.append(Curve(key, trials, metric, getattr(defaults, key)))
        current = curves[-1].best.config
    return Tuning(curves, baseline, _held_out_gains(runner, curves, baseline, metric))


def _held_out_gains(runner: "_Runner", curves: Sequence[Curve], baseline: Trial, metric: str) -> dict[str, float]:
    """Score each clip under the values that the other clips choose from each curve."""
    scored = [clip for clip in runner.clips if baseline.clips[clip.name][metric] is not None]
    if len(scored) < 2:
        return {}
    chosen = {
        clip.name: replace(baseline.config, **{c.key: getattr(c.choose(clip.name).config, c.key) for c in curves})
        for clip in scored
    }
    runner.run([(clip, [chosen[clip.name]]) for clip in scored])
    pairs = {name: (runner.figures(name, config), baseline.clips[name]) for name, config in chosen.items()}
    return {name: difference(tuned[metric], plain[metric]) or 0.0 for name, (tuned, plain) in pairs.items()}


class _Runner:
    """Runs each config on each clip at most once."""

    def __init__(self, clips: Sequence[Clip], workers: Workers) -> None:
        self.clips, self._workers = clips, workers
        self._known: dict[tuple[str, Config], Figures] = {}

    def figures(self, clip: str, config: Config) -> Figures:
        return self._known[clip, _in_effect(config)]

    def trials(self, configs: Sequence[Config]) -> list[Trial]:
        self.run([(clip, configs) for clip in self.clips])
        names = [clip.name for clip in self.clips]
        return [Trial(config, {name: self.figures(name, config) for name in names}) for config in configs]

    def run(self, wanted: Sequence[tuple[Clip, Sequence[Config]]]) -> None:
        passes, per_clip = [], self._workers.local // len(wanted)
        for clip, configs in wanted:
            distinct = dict.fromkeys(map(_in_effect, configs))
            new = [config for config in distinct if (clip.name, config) not in self._known]
            count = max(math.ceil(len(new) / MOST_PER_PASS), min(per_clip, len(new) // FEWEST_PER_PASS))
            passes += [ClipPass(clip, new[first::count]) for first in range(count)]
        for done, results in zip(passes, self._workers.run(score_configs, passes), strict=True):
            self._known |= {(done.clip.name, config): got for config, got in zip(done.configs, results, strict=True)}


def _in_effect(config: Config) -> Config:
    """The same for configs that give the same masks: only `paper` predicts, and a refined edge needs no histograms."""
    if config.method == "paper":
        return config
    adapts = config.method == "guided" and not config.preset.refine_edge
    return replace(config, n=Config().n) if adapts else replace(config, a_fg=0.0, a_bg=0.0, n=Config().n)


def _threshold(config: Config) -> float:
    return config.K or load_prior(config.prior).K
