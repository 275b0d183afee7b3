"""Outputs that appear only when complete."""

import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock

from skinseg_cli import signals
from skinseg_cli.files import naming_errors

_LOCK_TAKEN = "locked"  # an empty file, made once a run holds its folder's lock


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a hidden place to write, which becomes `path` if the block succeeds."""
    with staging_dir(path) as folder, naming_errors(path):
        yield folder / path.name
        signals.defer()
        (folder / path.name).replace(path)


@contextmanager
def staging_dir(path: Path) -> Iterator[Path]:
    """Yield an empty hidden folder beside `path`. It goes afterwards, with any folders made for it that stay empty."""
    signals.resume()
    clear_abandoned(path)
    own = _all_runs(path) / os.urandom(6).hex()
    missing = [folder for folder in own.parents if not os.path.lexists(folder)]

    def clean() -> None:
        shutil.rmtree(own, ignore_errors=True)
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        clear_abandoned(path)

    try:
        with ExitStack() as held:
            with naming_errors(path):
                _make_folder(own / "new")
            with suppress(OSError):  # some network drives have no locks: there, no other run will ever clear it
                held.enter_context(_lock(own))
                (own / _LOCK_TAKEN).touch()
            yield own / "new"
    finally:
        try:
            clean()
        except BaseException:  # a signal can land here too, but only once
            clean()
            raise


def clear_abandoned(path: Path) -> None:
    """Remove what killed runs left half written for `path`: the folders whose lock was taken, and is now free."""
    for mark in list(_all_runs(path).glob(f"*/{_LOCK_TAKEN}")):
        with suppress(OSError):
            with _lock(mark.parent):
                pass
            shutil.rmtree(mark.parent)
    with suppress(OSError):
        _all_runs(path).rmdir()


class Move(NamedTuple):
    """Files to go from one folder to another. They are bare names because a film's sequence has very many."""

    source: Path
    target: Path
    names: Sequence[str]


def move_together(moves: Sequence[Move]) -> None:
    """Make every move, in order, or else undo those already made."""
    signals.defer()
    try:
        for source, target, names in moves:
            for name in names:
                with naming_errors(target / name):
                    (source / name).replace(target / name)
    except BaseException:
        for source, target, names in reversed(moves):
            for name in names:
                if not os.path.lexists(source / name):
                    with suppress(OSError):
                        (target / name).replace(source / name)
        raise


def _all_runs(path: Path) -> Path:
    """The folder that holds each run's own."""
    return path.parent / f".skinseg-{zlib.crc32(os.fsencode(path.name)):08x}.part"


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True)
    except FileNotFoundError:  # a neighbouring job failed just then, and removed the empty parent
        folder.mkdir(parents=True)


def _lock(folder: Path) -> BaseFileLock:
    """Entering it raises OSError unless the system grants a lock, which it frees however its holder ends."""
    return FileLock(folder / "lock", blocking=False, fallback_to_soft=False)
