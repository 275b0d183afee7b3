"""The names of numbered pictures: `plate.%04d.png`, `plate.####.png` or `plate.*.png`."""

import re
import string
from decimal import Decimal
from pathlib import Path

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.source import is_picture

# A letter or a digit after it makes a sign part of an ordinary name, as in `my%20dog.png` and `take #1.png`.
_PLACE = r"(?:%(?P<digits>\d{0,2})d|(?<!#)(?P<hashes>#+)(?!#)|(?P<star>\*))(?![^\W_])"
_PATTERN = re.compile(rf"(?P<head>.*){_PLACE}(?P<tail>.*)", re.DOTALL)
_TIME = r"[0-9]+(?:[-_.:T ][0-9]+)+"  # as in 1305031102.175304 or 2024-05-01_12-00-00.033


def is_pattern(path: Path) -> bool:
    """Whether the name of a picture has a place for a number."""
    return is_picture(path) and _PATTERN.fullmatch(path.name) is not None


def is_sequence(path: Path) -> bool:
    """Whether an input stands for numbered pictures. A file that really has such a name is just that file."""
    return is_pattern(path) and not path.exists()


def refuse_other_sequence(path: Path) -> None:
    """Numbered files of a kind that is not read would otherwise be called missing."""
    if _PATTERN.fullmatch(path.name) and not path.exists() and sequence_files(path):
        raise SkinsegError(f"{path}: a sequence of {path.suffix} files is not read; export it as PNG, TIFF or EXR")


def numbered(pattern: Path, number: int) -> Path:
    """The name of one picture of the sequence."""
    parts = _parts(pattern)
    digits = len(parts["hashes"] or "") or int(parts["digits"] or 0)
    return pattern.with_name(f"{parts['head']}{number:0{digits}}{parts['tail']}")


def own_number(picture: Path) -> int | None:
    """The number with which a picture's name ends."""
    digits = re.search(r"[0-9]{1,30}$", picture.stem)
    return int(digits[0]) if digits else None


def sequence_name(pattern: Path) -> str:
    """`plate`, for `plate.%04d.png`."""
    return _parts(pattern)["head"].rstrip("._- ")


def without_places(name: str) -> str:
    """A name that cannot be taken for a pattern."""
    return re.sub(_PLACE, "_", name)


def sequence_files(pattern: Path) -> list[tuple[int, Path]]:
    """The pictures that exist, with their numbers, in numeric order, however the numbers are padded."""
    found: dict[int, Path] = {}
    for digits, path in _matches(pattern, "[0-9]{1,30}"):
        if found.setdefault(int(digits), path) is not path:
            raise SkinsegError(f"{path}: has the same number as {found[int(digits)].name}")
    return sorted(found.items())


def matching_files(pattern: Path) -> list[tuple[int, Path]]:
    """As `sequence_files`, or else the pictures with a time in the number's place, numbered in its order from 0."""
    if files := sequence_files(pattern):
        return files
    timed = sorted((_time_order(time), path) for time, path in _matches(pattern, _TIME))
    return [(number, path) for number, (_, path) in enumerate(timed)]


def input_files(pattern: Path) -> list[tuple[int, Path]]:
    """As `matching_files`, but a star also covers what precedes every number: `*.png` finds `Image0001.png`."""
    if (files := matching_files(pattern)) or not (parts := _parts(pattern))["star"]:
        return files
    starts = {text.rstrip(string.digits) for text, _ in _matches(pattern, r"[^.].*[0-9]")}
    if len(starts) != 1:
        return []
    return sequence_files(pattern.with_name(f"{parts['head']}{starts.pop()}*{parts['tail']}"))


def _time_order(time: str) -> list[Decimal]:
    """Digits after a last point are a fraction of a second."""
    return [Decimal(field) for field in re.findall(r"[0-9]+(?:\.[0-9]+$)?", time)]


def _matches(pattern: Path, place: str) -> list[tuple[str, Path]]:
    """The files whose names fit, each with what stands in the number's place."""
    parts = _parts(pattern)
    name = re.compile(f"{re.escape(parts['head'])}({place}){re.escape(parts['tail'])}")
    with naming_errors(pattern.parent):
        paths = pattern.parent.iterdir() if pattern.parent.is_dir() else ()
        return [(match[1], path) for path in paths if (match := name.fullmatch(path.name))]


def _parts(pattern: Path) -> re.Match[str]:
    if not (parts := _PATTERN.fullmatch(pattern.name)):
        raise SkinsegError(f"{pattern}: has no place for a frame number, such as %04d")
    return parts
