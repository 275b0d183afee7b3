"""Outputs that appear only when complete, and never in place of something they should not replace."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skinseg_cli.errors import SkinsegError, UsageError


def check_output(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that would replace an input or, without `force`, anything."""
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise UsageError(f"{path}: this is an input, which is never replaced")
    if not path.is_file():
        raise UsageError(f"{path}: exists, and is not a regular file")
    if not force:
        raise SkinsegError(f"{path}: already exists; --force replaces it")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`, with the same suffix, which becomes `path` if the block succeeds."""
    partial = path.with_name(f".{path.stem[:40]}.{os.getpid()}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SkinsegError(f"{path}: {error.strerror or error}") from error
