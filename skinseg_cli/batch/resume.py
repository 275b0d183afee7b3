"""Doing what is left of a job."""

from dataclasses import replace

from skinseg_cli.batch.fingerprint import PLAIN_TAG, fingerprints
from skinseg_cli.batch.job import Job, Outcome, Progress, Status
from skinseg_cli.batch.listing import output_files, source_files
from skinseg_cli.batch.receipts import is_finished, is_replaceable
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.staging import clear_abandoned


def complete(job: Job, *, dry_run: bool = False, count: bool = False, progress: Progress | None = None) -> Outcome:
    """Write the outputs that are not yet finished. `count` asks for all the totals, even if none is left."""
    tags, left = dict.fromkeys(job.outputs, PLAIN_TAG), job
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
    if not (left.outputs or count):
        return Outcome(Status.SKIPPED)
    # Imported late, so that neither a batch's own process nor a finished job loads Numba and the methods.
    from skinseg_cli.batch.recount import recount
    from skinseg_cli.batch.render import render

    if not left.outputs:
        return Outcome(Status.SKIPPED, recount(job))
    return render(left, tags, progress, count=count)


def _unfinished(job: Job, tags: dict[Output, str]) -> Job:
    # What was finished without --partial came from a whole source, to which that option makes no difference.
    whole = fingerprints(replace(job, source=replace(job.source, partial=False))) if job.source.partial else tags
    outputs = {}
    for output, path in job.outputs.items():
        if output_files(path):
            if any(is_finished(path, tag) for tag in {tags[output], whole[output]}):
                continue
            if not job.force and not is_replaceable(path, tags[output]):
                raise SkinsegError(
                    f"{path}: exists, but is not from {job} with these settings and this version; --force replaces it"
                )
        outputs[output] = path
    return replace(job, outputs=outputs)
