"""Finding the pictures that a prior learns from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skinseg_cli.errors import SkinsegError, UsageError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.labels import labelled_stills
from skinseg_cli.media.read.images import list_pictures


class TrainingPicture(NamedTuple):
    image: Path
    label: Path | None  # None: there is no skin in the picture


def find_training_pictures(labelled: Sequence[Path], no_skin: Sequence[Path]) -> list[TrainingPicture]:
    """The pictures with masks, then those without skin. Each folder is searched to any depth."""
    pictures: list[TrainingPicture] = []
    seen: set[Path] = set()
    for folders, search in ((labelled, _with_masks), (no_skin, _without_skin)):
        for folder in folders:
            found = list(search(folder, seen))
            if not found:
                raise SkinsegError(f"{folder}: holds no pictures")
            pictures += found
    return pictures


def _with_masks(folder: Path, seen: set[Path]) -> Iterator[TrainingPicture]:
    inner = _enter(folder, seen)
    if (folder / "masks").is_dir():
        yield from (TrainingPicture(*pair) for pair in labelled_stills(folder))
    elif (folder / "images").is_dir() or (not inner and list_pictures(folder)):
        raise SkinsegError(f"{folder}: expected images/ and masks/; each folder without skin needs its own --no-skin")
    else:
        for each in inner:
            yield from _with_masks(each, seen)


def _without_skin(folder: Path, seen: set[Path]) -> Iterator[TrainingPicture]:
    inner = _enter(folder, seen)
    if (folder / "masks").is_dir():
        raise UsageError(f"{folder}: holds masks/, which --no-skin would ignore; give it without --no-skin")
    yield from (TrainingPicture(picture, None) for picture in list_pictures(folder))
    for each in inner:
        yield from _without_skin(each, seen)


def _enter(folder: Path, seen: set[Path]) -> list[Path]:
    """The folders in a folder that has not been read before."""
    with naming_errors(folder):
        inner = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.is_dir())
    if folder.resolve() in seen:
        raise UsageError(f"{folder}: given twice")
    seen.add(folder.resolve())
    return inner
