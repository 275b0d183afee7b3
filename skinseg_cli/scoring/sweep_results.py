"""What a sweep found, and whether to believe it."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skinseg_cli.config import Config
from skinseg_cli.scoring.score_names import JSON_VERSION, METRICS
from skinseg_cli.scoring.scores import Figures, mean, mean_figures

FLAT = 0.005  # a smaller change in a metric is not worth a change of settings


@dataclass(frozen=True)
class Trial:
    """One setting's figures, by clip."""

    config: Config
    clips: Mapping[str, Figures]

    @cached_property
    def mean(self) -> Figures:
        return mean_figures(list(self.clips.values()))

    def score(self, metric: str, without: str | None = None) -> float:
        """The mean over the clips that have this figure. There must be one."""
        values = (figures[metric] for name, figures in self.clips.items() if name != without)
        return statistics.fmean(value for value in values if value is not None)

    def as_json(self) -> dict[str, Any]:
        settings = {key: getattr(self.config, key) for key in ("a_fg", "a_bg", "K", "n")}
        return settings | {name: self.mean[name] for name in METRICS}


@dataclass(frozen=True)
class Curve:
    """The trials along one key."""

    key: str
    trials: Sequence[Trial]
    metric: str
    default: float

    @property
    def title(self) -> str:
        other = {"a_fg": "a_bg", "a_bg": "a_fg"}.get(self.key)
        return f"{self.key} with {other} = {getattr(self.trials[0].config, other):g}" if other else self.key

    @cached_property
    def best(self) -> Trial:
        return self.choose()

    @property
    def flat(self) -> bool:
        scores = [trial.score(self.metric) for trial in self.trials]
        return len(scores) > 1 and max(scores) - min(scores) < FLAT

    def choose(self, without: str | None = None) -> Trial:
        """The best trial, with one clip left out if named. Ties go to the value nearest the default."""

        def merit(trial: Trial) -> tuple[float, float]:
            distance = abs(getattr(trial.config, self.key) - self.default)
            return round(trial.score(self.metric, without), 12), -round(distance, 12)

        return max(self.trials, key=merit)


@dataclass(frozen=True)
class Tuning:
    """`held_out` is each clip's gain over the defaults, under the settings that the other clips choose."""

    curves: Sequence[Curve]
    defaults: Trial
    held_out: Mapping[str, float]

    @property
    def metric(self) -> str:
        return self.curves[-1].metric

    @property
    def best(self) -> Trial:
        return self.curves[-1].best

    @property
    def standard_error(self) -> float | None:
        gains = list(self.held_out.values())
        return statistics.stdev(gains) / math.sqrt(len(gains)) if gains else None

    @property
    def worthwhile(self) -> bool:
        """Whether the gain on clips left out is both large enough to matter and twice its standard error."""
        gain, error = mean(self.held_out.values()), self.standard_error
        return gain is not None and error is not None and gain >= max(FLAT, 2 * error)

    def as_json(self) -> dict[str, Any]:
        held_out = {"gain": mean(self.held_out.values()), "standard_error": self.standard_error, "clips": self.held_out}
        return {
            "format_version": JSON_VERSION,
            "method": self.best.config.method,
            "metric": self.metric,
            "best": self.best.as_json(),
            "defaults": self.defaults.as_json(),
            "held_out": held_out,
            "worthwhile": self.worthwhile,
            "flat": {curve.key: curve.flat for curve in self.curves},
            "trials": [{"swept": curve.key} | trial.as_json() for curve in self.curves for trial in curve.trials],
        }
