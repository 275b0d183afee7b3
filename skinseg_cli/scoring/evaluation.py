"""Scoring a method, or another tool's masks, on a set of clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from skinseg_cli.config import Config
from skinseg_cli.errors import SkinsegError
from skinseg_cli.scoring.clip_scoring import ClipPass, score_clip
from skinseg_cli.scoring.clip_workers import Workers
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.plot_data import PlotData
from skinseg_cli.scoring.score_names import JSON_VERSION
from skinseg_cli.scoring.scores import Scores


@dataclass(frozen=True)
class Evaluation:
    config: Config | None
    scores: Scores
    against: Scores | None
    plot_data: Sequence[PlotData]  # for each clip, if it was kept

    def as_json(self) -> dict[str, Any]:
        document = {"format_version": JSON_VERSION, "settings": asdict(self.config) if self.config else None}
        document |= self.scores.as_json()
        if self.against:
            wins = {metric: self.scores.wins(self.against, metric)._asdict() for metric in ("trace", "f1")}
            document |= {"against": self.against.as_json(), "wins": wins}
        return document


def evaluate(
    clips: Sequence[Clip],
    config: Config | None,
    *,
    against: Config | None = None,
    keep_plot_data: bool = False,
    workers: Workers | None = None,
) -> Evaluation:
    """Score `config` or, where it is None, the clips' files of masks, and beside it `against`."""
    passes = []
    for clip in clips:
        passes.append(ClipPass(clip, [config] if config else [], keep_plot_data))
        if against:
            passes.append(ClipPass(clip, [against]))
    results = (workers or Workers()).run(score_clip, passes)
    scores = [score for score, _ in results]
    evaluation = Evaluation(
        config,
        Scores(config.method if config else "masks", scores[::2] if against else scores),
        Scores(against.method, scores[1::2]) if against else None,
        [plot_data for _, plot_data in results if plot_data],
    )
    _check_legends(clips, evaluation.scores)
    return evaluation


def _check_legends(clips: Sequence[Clip], scores: Scores) -> None:
    """A mistyped colour matches nothing, which must not pass for a result."""
    has_skin = scores.mean["f1"] is not None
    if any(clip.legend.skin for clip in clips) and not has_skin:
        raise SkinsegError("no label has the colour that --skin-colour names")
    if any(clip.mask_legend.skin for clip in clips) and has_skin and not scores.mean["marked"]:
        raise SkinsegError("no mask has the colour that --mask-colour names")
