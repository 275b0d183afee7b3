"""Outputs that appear only when complete."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from skinseg_cli.files import naming_errors


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a hidden place to write, which becomes `path` if the block succeeds."""
    with staging_dir(path) as folder, naming_errors(path):
        yield folder / path.name
        (folder / path.name).replace(path)


@contextmanager
def staging_dir(path: Path) -> Iterator[Path]:
    """Yield an empty hidden folder beside `path`. It goes afterwards, with any folders made for it that stay empty."""
    clear_abandoned(path)
    own = _staging_root(path) / os.urandom(6).hex()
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
                _lock(held.enter_context((own / "lock").open("ab")))
            yield own / "new"
    finally:
        try:
            clean()
        except BaseException:  # a signal can land here too, but only once
            clean()
            raise


def clear_abandoned(path: Path) -> None:
    """Remove what killed runs left half written for `path`. A live run's folder is locked, and stays."""
    with suppress(OSError):
        for folder in list(_staging_root(path).iterdir()):
            with (folder / "lock").open("ab") as lock:
                abandoned = _lock(lock)
            if abandoned:
                shutil.rmtree(folder)
        _staging_root(path).rmdir()


class Move(NamedTuple):
    """Files to go from one folder to another. They are bare names because a film's sequence has very many."""

    source: Path
    target: Path
    names: Sequence[str]


def move_together(moves: Sequence[Move]) -> None:
    """Make every move, in order, or else undo those already made."""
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


def _staging_root(path: Path) -> Path:
    return path.parent / f".skinseg-{zlib.crc32(os.fsencode(path.name)):08x}.part"


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True)
    except FileNotFoundError:  # a neighbouring job failed just then, and removed the empty parent
        folder.mkdir(parents=True)


def _lock(file: IO[bytes]) -> bool:
    """False if another process holds the file. The system lets go of a lock however its holder ends."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)  # some network drives have no locks
    return True
