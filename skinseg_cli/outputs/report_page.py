"""The report as a file: the viewer in data/report/, the numbers as one line of JSON, and then the thumbnails.

The thumbnails come last so that a large page can be used while they load. A batch makes its page from its videos' own
pages, so they can be read back too.
"""

import json  # unlike msgspec's, it can hold a file name that is not UTF-8
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from string import Template
from typing import TextIO

import msgspec

from skinseg_cli.files import naming_errors

DOUBTFUL = 0.5  # a confidence under this

_VIEWER = Path(__file__).parent.parent / "data" / "report"
_CONTENTS = '<script type="application/json" id="contents">\n'
_THUMBNAILS = '<script type="text/plain" class="thumbnails">\n'
_END = "</script>\n"
_BATCH_HEAD = '<!doctype html>\n<html lang="en" class="skinseg-batch">\n'
_VIDEO_HEAD = '<!doctype html>\n<html lang="en">\n'


class Card(msgspec.Struct, array_like=True):
    """A shot, stored as a list in this order, which the viewer follows. Its times are on a player's clock."""

    first_frame: int
    frames: int
    first_time_s: float
    last_time_s: float
    shown_frame: int
    mean_skin_fraction: float
    faces: int | None
    hands: int | None
    face_height: float | None
    mean_confidence: float
    lowest_confidence: float
    lowest_time_s: float


class VideoReport(msgspec.Struct):
    name: str
    skin: list[tuple[float, float]]  # time and skin fraction
    shots: list[Card]


class Failure(msgspec.Struct):
    name: str
    cause: str


class Contents(msgspec.Struct):
    videos: list[VideoReport]
    failures: list[Failure] = []
    doubtful: float = DOUBTFUL


def write_page(path: Path, contents: Contents, thumbnails: Iterable[Iterable[str]], *, of_batch: bool = False) -> None:
    """`thumbnails` has, for each video, one for each shot."""
    layout, style, script = ((_VIEWER / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    # No name can end the element, or begin a comment, without a "<".
    text = json.dumps(msgspec.to_builtins(contents), separators=(",", ":")).replace("<", "\\u003c")
    with path.open("w", encoding="utf-8", newline="\n") as page:
        page.write(_BATCH_HEAD if of_batch else _VIDEO_HEAD)
        page.write(Template(layout).substitute(style=style, contents=f"{_CONTENTS}{text}\n{_END}", script=script))
        for of_video in thumbnails:
            page.writelines([_THUMBNAILS, *(f"{thumbnail}\n" for thumbnail in of_video), _END])


def is_batch_page(path: Path) -> bool:
    with path.open("rb") as page:
        return page.read(len(_BATCH_HEAD)) == _BATCH_HEAD.encode()


def read_video(path: Path) -> VideoReport:
    """From the page of one video."""
    with naming_errors(path), path.open(encoding="utf-8") as page:
        return msgspec.convert(json.loads("".join(_element(page, _CONTENTS))), Contents).videos[0]


def read_thumbnails(path: Path) -> list[str]:
    """From the page of one video."""
    with naming_errors(path), path.open(encoding="utf-8") as page:
        return [line.rstrip() for line in _element(page, _THUMBNAILS)]


def _element(page: TextIO, opening: str) -> Iterator[str]:
    for line in page:
        if line == opening:
            break
    return takewhile(lambda line: line != _END, page)
