"""The tag by which a batch knows its own finished outputs: a digest of the source's bytes and of the settings.

No path and no date goes into it, so sources, priors and outputs can all be moved or copied.
"""

import dataclasses
import hashlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from skinseg_cli.batch.job import Job
from skinseg_cli.batch.listing import source_files
from skinseg_cli.engine.settings import named_files
from skinseg_cli.files import naming_errors
from skinseg_cli.media.sequence import is_sequence, sequence_files
from skinseg_cli.outputs.catalogue import Output

MAKER = "skinseg"  # how the tag in every one of our outputs begins
_FORMAT = 1


def fingerprints(job: Job) -> dict[Output, str]:
    """A tag for each of the job's outputs, from just the settings that bear on it."""
    source, config = job.source, job.config
    settings = msgspec.structs.asdict(config) | {key: digest([path]) for key, path in named_files(config).items()}
    settings |= dataclasses.asdict(job.options)
    span = [repr(value) for value in (source.title, source.rate, source.start, source.end, source.partial)]
    numbers = [number for number, _ in sequence_files(source.path)] if is_sequence(source.path) else None
    shared = [digest(source_files(source)), numbers, span, list(config.pace)]
    tags = {}
    for output in job.outputs:
        own = {key: value for key, value in settings.items() if key not in output.ignores}
        content = msgspec.json.encode([output.name, own, shared])
        tags[output] = f"{MAKER} {_FORMAT} {hashlib.sha256(content).hexdigest()[:32]}"
    return tags


def digest(paths: Iterable[Path]) -> str:
    """Of every byte: a sample would take a disc for its second rip with one sector mended."""
    whole = hashlib.sha256()
    for path in paths:
        with naming_errors(path):
            status = path.stat()
            whole.update(_file_digest(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
    return whole.hexdigest()


@lru_cache(maxsize=256)  # a disc is read once for all its titles
def _file_digest(path: Path, version: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
