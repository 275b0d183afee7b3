"""Scoring a method, or another tool's masks, on a set of clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict

from skinseg_cli.config import Config
from skinseg_cli.scoring.clips import Clip
from skinseg_cli.scoring.evidence import Evidence
from skinseg_cli.scoring.figures import JSON_VERSION
from skinseg_cli.scoring.scores import Scores
from skinseg_cli.scoring.tally import Job, Workers, score_clip


@dataclass(frozen=True)
class Evaluation:
    config: Config | None
    scores: Scores
    against: Scores | None
    evidence: Sequence[Evidence]  # for each clip, if it was kept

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
    keep_evidence: bool = False,
    workers: Workers | None = None,
) -> Evaluation:
    """Score `config` or, where it is None, the clips' files of masks, and beside it `against`."""
    jobs = []
    for clip in clips:
        jobs.append(Job(clip, [config] if config else [], keep_evidence))
        if against:
            jobs.append(Job(clip, [against]))
    results = (workers or Workers()).run(score_clip, jobs)
    scores = [score for score, _ in results]
    return Evaluation(
        config,
        Scores(config.method if config else "masks", scores[::2] if against else scores),
        Scores(against.method, scores[1::2]) if against else None,
        [evidence for _, evidence in results if evidence],
    )
