"""Moving a video's outputs into place, all or none."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skinseg_cli.batch.job import Job
from skinseg_cli.batch.listing import output_files
from skinseg_cli.batch.receipts import is_ours, needs_receipt, receipt_for, receipt_path
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import check_outputs, naming_errors
from skinseg_cli.outputs.catalogue import Output
from skinseg_cli.staging import Move, move_together, staging_dir


@contextmanager
def published(job: Job, tags: dict[Output, str]) -> Iterator[dict[Output, Path]]:
    """Yield a hidden place to write each output. If the block succeeds, they all take their real names."""
    with ExitStack() as staging:
        drafts = {output: staging.enter_context(staging_dir(path)) / path.name for output, path in job.outputs.items()}
        try:
            yield drafts
        except SkinsegError as error:
            message = str(error)
            for output, draft in drafts.items():  # the user has never heard of the hidden folder
                real = job.outputs[output]
                message = message.replace(f"{draft.parent}{os.sep}", str(real).removesuffix(real.name))
            raise type(error)(message) from error
        move_together([move for output, draft in drafts.items() for move in _moves(job, output, draft, tags[output])])


def _moves(job: Job, output: Output, draft: Path, tag: str) -> list[Move]:
    """What is replaced goes aside first, so that it can be put back, and so that old and new are never mixed."""
    path, aside = job.outputs[output], draft.parent.with_name("old")
    with naming_errors(path):
        written = sorted(file.name for file in draft.parent.iterdir())
        replaced = _replaced(job, path, set(written))
        check_outputs(replaced, force=job.force)  # something may have appeared since the run began
        aside.mkdir()
        if job.resumable and needs_receipt(path):
            receipt_path(draft).write_bytes(receipt_for(draft.parent, written, tag))
            written.insert(0, receipt_path(path).name)
            replaced += output_files(receipt_path(path))
    return [Move(path.parent, aside, [file.name for file in replaced]), Move(draft.parent, path.parent, written)]


def _replaced(job: Job, path: Path, names: set[str]) -> list[Path]:
    """A sequence also loses the frames of a longer, earlier one of ours, unless only a part is being redone."""
    if job.resumable:
        return output_files(path)
    whole = job.force and job.source.start is None and job.source.end is None
    return [file for file in output_files(path) if file.name in names or (whole and is_ours(file))]
