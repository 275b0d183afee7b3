"""Errors that name their file, and the check that an output replaces nothing that it should not."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skinseg_cli.errors import SkinsegError, UsageError


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Turn the system's errors into one that names `path`."""
    try:
        yield
    except OSError as error:
        raise SkinsegError(f"{path}: {error.strerror or error}") from error


def check_outputs(paths: Iterable[Path], *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that would replace an input or, without `force`, anything."""
    existing = [path for path in paths if os.path.lexists(path)]
    protected = {identity(source) for source in inputs} - {None} if existing else set()
    for path in existing:
        if identity(path) in protected:
            raise UsageError(f"{path}: this is an input, which is never replaced")
        if identity(path) is None or not path.is_file():
            raise UsageError(f"{path}: exists, and is not a regular file")
    if existing and not force:
        raise SkinsegError(f"{existing[0]}: already exists; --force replaces it")


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file, links included. None where there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
