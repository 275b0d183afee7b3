"""A disc's titles, from its IFO files: each is a list of cells, which are runs of sectors in a title set's VOBs."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.dvd.files import DiscFile, disc_files
from skinseg_cli.media.read.dvd.udf import SECTOR

Row = TypeVar("Row")
_MAX_TITLES, _MAX_CHAPTERS = 99, 999


class Cell(NamedTuple):
    first: int  # these three are sectors, counted through the title set's VOB files
    last_unit: int  # where its last unit of about half a second begins
    last: int
    interleaved: bool  # with other angles or versions
    seconds: float


class Title(NamedTuple):
    number: int
    cells: list[Cell]  # none where its IFO file is missing or damaged
    vobs: list[DiscFile]

    @property
    def seconds(self) -> float:
        return sum(cell.seconds for cell in self.cells)

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        return f"{self.number} ({minutes // 60}:{minutes % 60:02}:{seconds:02})"


def list_titles(path: Path) -> list[Title]:
    """A title whose files are missing is listed too, so that reading it says so."""
    with naming_errors(path):
        files, titles = disc_files(path), []
        for number, (title_set, number_in_set) in enumerate(_from_ifo(files, "VIDEO_TS", _title_table), 1):
            cells = _from_ifo(files, f"VTS_{title_set:02}_0", partial(_title_cells, number=number_in_set))
            names = takewhile(files.__contains__, (f"VTS_{title_set:02}_{part}.VOB" for part in count(1)))
            titles.append(Title(number, cells, [files[name] for name in names]))
    if not titles:
        raise SkinsegError(f"{path}: not a DVD-Video disc, or its VIDEO_TS.IFO is missing or damaged")
    return titles


def choose_title(path: Path, number: int | None) -> tuple[Title, list[str]]:
    """The title of that number, or else the longest, with a note that names the others."""
    titles = list_titles(path)
    if number is not None:
        if found := [title for title in titles if title.number == number]:
            return found[0], []
        raise SkinsegError(f"{path}: has no title {number}, only {', '.join(map(str, titles))}")
    longest = max(titles, key=lambda title: title.seconds)
    others = ", ".join(str(title) for title in titles if title is not longest)
    note = f"{path}: read title {longest}, the longest, and left out {others}; --title chooses"
    return longest, [note] if others else []


def _from_ifo(files: dict[str, DiscFile], stem: str, parse: Callable[[bytes], Iterator[Row]]) -> list[Row]:
    """The rows of an IFO file or, where that is damaged, of its backup."""
    for name in (f"{stem}.IFO", f"{stem}.BUP"):
        with suppress(KeyError, IndexError, struct.error):
            if (ifo := files[name].read()).startswith(b"DVDVIDEO-") and (rows := list(parse(ifo))):
                return rows
    return []


def _title_table(ifo: bytes) -> Iterator[tuple[int, int]]:
    """Each title's set, and its number within that set."""
    table = _long(ifo, 0xC4) * SECTOR
    for index in range(min(_short(ifo, table), _MAX_TITLES)):
        yield struct.unpack_from("6xBB", ifo, table + 8 + 12 * index)


def _title_cells(ifo: bytes, number: int) -> Iterator[Cell]:
    """The cells of every program chain that the title's chapters name, each chain from its first chapter on."""
    chapters, chains = _long(ifo, 0xC8) * SECTOR, _long(ifo, 0xCC) * SECTOR
    start = _long(ifo, chapters + 4 + 4 * number)
    end = _long(ifo, chapters + 8 + 4 * number) if number < _short(ifo, chapters) else _long(ifo, chapters + 4) + 1
    first_programs: dict[int, int] = {}
    for at in range(start, end - 3, 4)[:_MAX_CHAPTERS]:
        chain, program = struct.unpack_from(">HH", ifo, chapters + at)
        if 1 <= chain <= _short(ifo, chains):
            first_programs.setdefault(chain, program)
    for chain, program in first_programs.items():
        yield from _chain_cells(ifo, chains + _long(ifo, chains + 4 + 8 * chain), program)


def _chain_cells(ifo: bytes, chain: int, program: int) -> Iterator[Cell]:
    programs, cells = chain + _short(ifo, chain + 0xE6), chain + _short(ifo, chain + 0xE8)
    for index in range(max(ifo[programs + program - 1] - 1, 0), ifo[chain + 3]):
        flags, time, first, last_unit, last = struct.unpack_from(">B3x4sI4xII", ifo, cells + 24 * index)
        if flags >> 4 not in {0b1001, 0b1101}:  # the later cells of an angle block are the other angles
            yield Cell(first, last_unit, last, bool(flags & 0b100), _seconds(time))


def _seconds(time: bytes) -> float:
    """From binary-coded decimal. The top two bits of the frames state their rate."""
    hours, minutes, seconds, frames = (10 * (byte >> 4) + (byte & 15) for byte in (*time[:3], time[3] & 63))
    whole = 3600 * hours + 60 * minutes + seconds
    return whole + frames / 25 if time[3] >> 6 == 1 else (whole + frames / 30) * 1.001


def _short(data: bytes, at: int) -> int:
    return struct.unpack_from(">H", data, at)[0]


def _long(data: bytes, at: int) -> int:
    return struct.unpack_from(">I", data, at)[0]
