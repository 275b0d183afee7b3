"""What `segment` says of its jobs: notes as they finish, and failures last."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from skinseg_cli.batch.job import Job, Outcome, Status, Totals
from skinseg_cli.batch.plan import Plan
from skinseg_cli.errors import SkinsegError
from skinseg_cli.outputs.catalogue import Output

_FORMAT = 1


class Summary:
    def __init__(self, plan: Plan, *, quiet: bool, verbose: bool, as_json: bool, dry_run: bool) -> None:
        self._plan, self._quiet, self._verbose, self._as_json, self._dry_run = plan, quiet, verbose, as_json, dry_run
        self._outcomes: dict[int, Outcome | SkinsegError] = {}
        self._note(*plan.notes)

    def add(self, job: Job, outcome: Outcome | SkinsegError) -> None:
        self._outcomes[id(job)] = outcome
        if isinstance(outcome, Outcome):
            self._note(*outcome.notes)
            if self._verbose and outcome.status is Status.WRITTEN:
                _print_note(_timing(job, outcome))

    @property
    def outcomes(self) -> list[tuple[Job, Outcome | SkinsegError]]:
        """In the order of the plan."""
        return [(job, self._outcomes[id(job)]) for job in self._plan.jobs]

    def finish(self, *later_errors: SkinsegError) -> None:
        """Print the results, and raise if any video failed, or anything after them."""
        outcomes = self.outcomes
        errors = [error for _, error in [*self._plan.failures, *outcomes] if isinstance(error, SkinsegError)]
        errors += later_errors
        counts = Counter(outcome.status.value for _, outcome in outcomes if isinstance(outcome, Outcome))
        if self._as_json:
            videos = [_entry(str(path), None, {}, error) for path, error in self._plan.failures]
            videos += [_entry(str(job.source.path), job.source.title, job.outputs, end) for job, end in outcomes]
            report = self._plan.report and str(self._plan.report)
            click.echo(json.dumps({"format": _FORMAT, "videos": videos, "report": report}, indent=2))
        elif self._dry_run:
            for job, outcome in outcomes:
                status = outcome.status if isinstance(outcome, Outcome) else "failed"
                click.echo(click.format_filename(f"{status:8}{job} -> {', '.join(map(str, job.outputs.values()))}"))
        tally = [f"{count} {status}" for status, count in sorted(counts.items())]
        if errors and self._plan.is_batch:
            heading = ", ".join([f"{len(errors)} failed", *tally])
            raise SkinsegError("\n  ".join([f"{heading}:", *map(str, errors)]))
        if errors:
            raise errors[0]
        if self._plan.is_batch and not self._dry_run:
            self._note(", ".join(tally))

    def _note(self, *lines: str) -> None:
        if not self._quiet:
            for line in lines:
                _print_note(line)


def _print_note(text: str) -> None:
    click.echo(("\r\033[K" if sys.stderr.isatty() else "") + text, err=True)  # over any progress bar


def _entry(
    path: str, title: int | None, outputs: dict[Output, Path], outcome: Outcome | SkinsegError
) -> dict[str, Any]:
    done = outcome if isinstance(outcome, Outcome) else None
    totals = done.totals if done else Totals()
    frames, without_skin = totals.frames, totals.frames_without_skin
    return {
        "input": path,
        "title": title,
        "outputs": {output.name: str(file) for output, file in outputs.items()},
        "status": done.status if done else "failed",
        "error": None if done else str(outcome),
        "frames": frames,
        "no_skin_share": without_skin / frames if frames and without_skin is not None else None,
        "shots": totals.shots,
        "confidence": totals.confidence and round(totals.confidence, 4),
        "lowest_confidence": totals.lowest_confidence and round(totals.lowest_confidence, 4),
        "notes": done.notes if done else [],
    }


def _timing(job: Job, outcome: Outcome) -> str:
    lines = [f"{job}: {outcome.totals.frames} frames; CPU time by stage"]
    for stage, seconds in outcome.cpu_seconds.items():
        lines.append(f"  {stage:16}{seconds:8.2f} s{1000 * seconds / (outcome.totals.frames or 1):9.3f} ms a frame")
    lines[-1] += "  (the codecs' and onnxruntime's own, in no stage above)"
    if outcome.key_count:
        more = " ..." if outcome.key_count > len(outcome.first_keys) else ""
        lines.append(f"  {outcome.key_count} key frames: {' '.join(map(str, outcome.first_keys))}{more}")
    return "\n".join(lines)
