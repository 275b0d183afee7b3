"""Doing what is left of a job."""

from __future__ import annotations

import csv
from dataclasses import replace
from typing import TYPE_CHECKING

from skinseg_cli.batch.fingerprint import MAKER, fingerprints
from skinseg_cli.batch.job import Job, Outcome, Status
from skinseg_cli.batch.listing import output_files, source_files
from skinseg_cli.batch.receipts import is_finished, is_incomplete
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.reader import open_video
from skinseg_cli.media.source import Source
from skinseg_cli.outputs.catalogue import MASKS, METRICS, Output
from skinseg_cli.staging import clear_abandoned

if TYPE_CHECKING:
    from skinseg_cli.batch.render import Progress


def complete(job: Job, *, dry_run: bool = False, recount: bool = False, progress: Progress | None = None) -> Outcome:
    """Write the outputs that are not yet finished. `recount` reads the counts back from those that all are."""
    tags, left = dict.fromkeys(job.outputs, MAKER), job
    begun = any(map(output_files, job.outputs.values()))
    if job.resumable and (begun or not dry_run):  # a fingerprint costs a reading of the whole source
        tags = fingerprints(job)
        left = _unfinished(job, tags)
    if dry_run:
        with naming_errors(job.source.path):
            for file in source_files(job.source):
                file.stat()
        return Outcome(Status.PLANNED if left.outputs else Status.SKIPPED)
    for path in job.outputs.values():
        clear_abandoned(path)
    if not left.outputs:
        return _recount(job) if recount else Outcome(Status.SKIPPED)
    from skinseg_cli.batch.render import render  # only now are the methods needed

    return render(left, tags, progress)


def _unfinished(job: Job, tags: dict[Output, str]) -> Job:
    outputs, force = {}, job.force
    # What was finished without --partial came from a whole source, to which that option makes no difference.
    whole = fingerprints(replace(job, source=replace(job.source, partial=False))) if job.source.partial else tags
    for output, path in job.outputs.items():
        if output_files(path):
            if any(is_finished(path, tag) for tag in {tags[output], whole[output]}):
                continue
            if not job.force and not is_incomplete(path, tags[output]):
                raise SkinsegError(f"{path}: exists, but is not from {job} with these settings; --force replaces it")
            force = True
        outputs[output] = path
    return replace(job, outputs=outputs, force=force)


def _recount(job: Job) -> Outcome:
    frames = without_skin = 0
    if path := job.outputs.get(METRICS):
        with naming_errors(path), path.open(encoding="ascii", newline="") as file:
            for row in csv.DictReader(file):
                frames += 1
                without_skin += not row["bbox_w"]
    elif path := job.outputs.get(MASKS):
        with open_video(Source(path)) as masks:
            for frame in masks:
                frames += 1
                without_skin += int(frame.picture.planes[0][: masks.info.height, : masks.info.width].max() < 126)
    else:
        return Outcome(Status.SKIPPED)
    return Outcome(Status.SKIPPED, frames, without_skin)
