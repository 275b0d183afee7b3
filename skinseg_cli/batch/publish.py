"""Moving a video's outputs into place, all or none."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skinseg_cli.batch.job import Job
from skinseg_cli.batch.listing import output_files
from skinseg_cli.batch.receipts import is_ours, is_replaceable, needs_receipt, receipt_path, write_receipt
from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import check_outputs, naming_errors
from skinseg_cli.media.sequence import is_sequence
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
        moves = [_moves(job, drafts[output], path, tags[output]) for output, path in job.outputs.items()]
        move_together([move for pair in moves for move in pair])


def _moves(job: Job, draft: Path, path: Path, tag: str) -> tuple[Move, Move]:
    """What is replaced goes aside first, so that it can be put back, and so that old and new are never mixed."""
    aside = draft.parent.with_name("old")
    with naming_errors(path):
        written = sorted(file.name for file in draft.parent.iterdir())
        replaced = [file for name in written if os.path.lexists(file := path.with_name(name))]
        # Again, as something may have appeared since the run began.
        check_outputs(replaced, force=job.force or is_replaceable(path, tag))
        replaced += _surplus_frames(job, path, set(written))
        if job.resumable and needs_receipt(path):
            write_receipt(draft, written, tag)
            written.insert(0, receipt_path(path).name)
            replaced += output_files(receipt_path(path))
        aside.mkdir()
    return Move(path.parent, aside, [file.name for file in replaced]), Move(draft.parent, path.parent, written)


def _surplus_frames(job: Job, path: Path, written: set[str]) -> list[Path]:
    """Forcing a whole video removes what is left of a longer sequence that we wrote. Nothing else is ever removed.

    Numbered pictures may be any part of a shot, such as the few frames that were graded again.
    """
    source = job.source
    is_part = source.start is not None or source.end is not None or source.partial or is_sequence(source.path)
    if is_part or not job.force:
        return []
    return [file for file in output_files(path) if file.name not in written and is_ours(file)]
