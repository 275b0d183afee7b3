"""The names of numbered pictures: `plate.%04d.png`, `plate.####.png` or `plate.*.png`."""

import re
from pathlib import Path

from skinseg_cli.errors import SkinsegError
from skinseg_cli.media.source import is_picture

# A letter or a digit after it makes a sign part of an ordinary name, as in `my%20dog.png` and `take #1.png`.
_PLACE = r"(?:%(?P<digits>\d{0,2})d|(?<!#)(?P<hashes>#+)(?!#)|\*)(?![^\W_])"
_PATTERN = re.compile(rf"(?P<head>.*){_PLACE}(?P<tail>.*)", re.DOTALL)


def is_pattern(path: Path) -> bool:
    """Whether the name of a picture has a place for a number."""
    return is_picture(path) and _PATTERN.fullmatch(path.name) is not None


def is_sequence(path: Path) -> bool:
    """Whether an input stands for numbered pictures. A file that really has such a name is just that file."""
    return is_pattern(path) and not path.exists()


def refuse_other_sequence(path: Path) -> None:
    """DPX and EXR plates hold log or linear light, which their files do not reliably describe."""
    if _PATTERN.fullmatch(path.name) and not path.exists() and sequence_files(path):
        raise SkinsegError(f"{path}: a sequence of {path.suffix} files is not read; export it as PNG, TIFF or JPEG")


def numbered(pattern: Path, number: int) -> Path:
    """The name of one picture of the sequence."""
    parts = _parts(pattern)
    digits = len(parts["hashes"] or "") or int(parts["digits"] or 0)
    return pattern.with_name(f"{parts['head']}{number:0{digits}}{parts['tail']}")


def own_number(picture: Path) -> int | None:
    """The number with which a picture's name ends."""
    digits = re.search(r"[0-9]{1,18}$", picture.stem)
    return int(digits[0]) if digits else None


def sequence_name(pattern: Path) -> str:
    """`plate`, for `plate.%04d.png`."""
    return _parts(pattern)["head"].rstrip("._- ")


def without_places(name: str) -> str:
    """A name that cannot be taken for a pattern."""
    return re.sub(_PLACE, "_", name)


def sequence_files(pattern: Path) -> list[tuple[int, Path]]:
    """The pictures that exist, with their numbers, in numeric order, however the numbers are padded."""
    parts = _parts(pattern)
    name = re.compile(rf"{re.escape(parts['head'])}([0-9]{{1,18}}){re.escape(parts['tail'])}")
    found: dict[int, Path] = {}
    try:
        for path in pattern.parent.iterdir() if pattern.parent.is_dir() else ():
            if (match := name.fullmatch(path.name)) and found.setdefault(int(match[1]), path) is not path:
                raise SkinsegError(f"{path}: has the same number as {found[int(match[1])].name}")
    except OSError as error:
        raise SkinsegError(f"{pattern.parent}: {error.strerror}") from error
    return sorted(found.items())


def _parts(pattern: Path) -> re.Match[str]:
    if not (parts := _PATTERN.fullmatch(pattern.name)):
        raise SkinsegError(f"{pattern}: has no place for a frame number, such as %04d")
    return parts
