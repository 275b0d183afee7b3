"""Moving a video's outputs into place, all or none."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skinseg_cli.batch.job import Job, Kind
from skinseg_cli.batch.listing import output_files
from skinseg_cli.batch.receipts import is_ours, needs_receipt, receipt_for, receipt_path
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import Move, blaming, check_outputs, move_together, workshop


@contextmanager
def published(job: Job, tags: dict[Kind, str]) -> Iterator[dict[Kind, Path]]:
    """Yield a hidden place to write each output. If the block succeeds, they all take their real names."""
    with ExitStack() as workshops:
        drafts = {kind: workshops.enter_context(workshop(path)) / path.name for kind, path in job.outputs.items()}
        try:
            yield drafts
        except SkinsegError as error:
            message = str(error)
            for kind, draft in drafts.items():  # the user has never heard of the hidden folder
                real = job.outputs[kind]
                message = message.replace(f"{draft.parent}{os.sep}", str(real).removesuffix(real.name))
            raise type(error)(message) from error
        move_together([move for kind, draft in drafts.items() for move in _moves(job, kind, draft, tags[kind])])


def _moves(job: Job, kind: Kind, draft: Path, tag: str) -> list[Move]:
    """What is replaced goes aside first, so that it can be put back, and so that old and new are never mixed."""
    output, aside = job.outputs[kind], draft.parent.with_name("old")
    with blaming(output):
        written = sorted(file.name for file in draft.parent.iterdir())
        replaced = _replaced(job, output, set(written))
        check_outputs(replaced, force=job.force)  # something may have appeared since the run began
        aside.mkdir()
        if job.resumable and needs_receipt(output):
            receipt_path(draft).write_bytes(receipt_for(draft.parent, written, tag))
            written.insert(0, receipt_path(output).name)
            replaced += output_files(receipt_path(output))
    return [Move(output.parent, aside, [file.name for file in replaced]), Move(draft.parent, output.parent, written)]


def _replaced(job: Job, output: Path, names: set[str]) -> list[Path]:
    """A sequence also loses the frames of a longer, earlier one of ours, unless only a part is being redone."""
    if job.resumable:
        return output_files(output)
    whole = job.force and job.source.start is None and job.source.end is None
    return [file for file in output_files(output) if file.name in names or (whole and is_ours(file))]
