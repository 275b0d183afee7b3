"""A disc's titles, from its IFO files: each is a list of cells, which are runs of sectors in a title set's VOBs."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.dvd.disc import DiscFile, disc_files
from skinseg_cli.media.read.dvd.udf import SECTOR

Parsed = TypeVar("Parsed")
_MAX_TITLES, _MAX_CHAPTERS = 99, 999
_TITLE_TABLE = 0xC4  # a field of VIDEO_TS.IFO
_CHAPTER_TABLE, _CHAIN_TABLE, _VIDEO_FORMAT = 0xC8, 0xCC, 0x200  # of a title set's IFO
_CELL_COUNT, _NEXT_CHAIN, _COMMANDS, _PROGRAMS, _CELLS = 3, 0x9C, 0xE4, 0xE6, 0xE8  # of a program chain
_ASPECTS = {0: Fraction(4, 3), 3: Fraction(16, 9)}
_OTHER_ANGLES = {0b1001, 0b1101}  # the flags of an angle block's later cells


class Cell(NamedTuple):
    first: int  # these three are sectors, counted through the title set's VOB files
    last_unit: int  # where its last unit of about half a second begins
    last: int
    seconds: float


class Title(NamedTuple):
    number: int
    cells: list[Cell]  # none where its IFO file is missing or damaged
    vobs: list[DiscFile]
    display_aspect: Fraction | None = None  # players go by this, whatever the video itself says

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
        for number, (title_set, number_in_set) in enumerate(_from_ifo(files, "VIDEO_TS", _title_table) or [], 1):
            stem = f"VTS_{title_set:02}"
            cells, aspect = _from_ifo(files, f"{stem}_0", partial(_title, number=number_in_set)) or ([], None)
            names = takewhile(files.__contains__, (f"{stem}_{part}.VOB" for part in count(1)))
            titles.append(Title(number, cells, [files[name] for name in names], aspect))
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


def _from_ifo(files: dict[str, DiscFile], stem: str, parse: Callable[[bytes], Parsed | None]) -> Parsed | None:
    """What an IFO file holds or, where that is damaged, its backup."""
    for name in (f"{stem}.IFO", f"{stem}.BUP"):
        with suppress(LookupError, ValueError, struct.error):
            if (ifo := files[name].read()).startswith(b"DVDVIDEO-") and (parsed := parse(ifo)):
                return parsed
    return None


def _title_table(ifo: bytes) -> list[tuple[int, int]]:
    """Each title's set, and its number within that set."""
    table = _long(ifo, _TITLE_TABLE) * SECTOR
    indices = range(min(_short(ifo, table), _MAX_TITLES))
    return [struct.unpack_from("6xBB", ifo, table + 8 + 12 * index) for index in indices]


def _title(ifo: bytes, number: int) -> tuple[list[Cell], Fraction | None] | None:
    cells = [cell for chain, program in _title_chains(ifo, number) for cell in _chain_cells(ifo, chain, program)]
    return (cells, _ASPECTS.get(ifo[_VIDEO_FORMAT] >> 2 & 3)) if cells else None


def _title_chains(ifo: bytes, number: int) -> Iterator[tuple[int, int]]:
    """Where each of a title's program chains lies, and its first program to play.

    They are those that its chapters name, each followed by any that it leads on to and that has no chapter.
    """
    table = _long(ifo, _CHAIN_TABLE) * SECTOR
    chains = range(1, _short(ifo, table) + 1)
    first_programs: dict[int, int] = {}
    for chain, program in _chapters(ifo, number):
        first_programs.setdefault(chain, max(program, 1))
    unnamed = {chain for chain in chains if ifo[table + 8 * chain] & 0x7F == number} - first_programs.keys()
    for chain, program in first_programs.items():
        while chain in chains:
            at = table + _long(ifo, table + 8 * chain + 4)
            yield at, program
            chain, program = _short(ifo, at + _NEXT_CHAIN), 1
            if chain not in unnamed:
                break
            unnamed.remove(chain)


def _chapters(ifo: bytes, number: int) -> list[tuple[int, int]]:
    """The chain and the program at which each begins."""
    table = _long(ifo, _CHAPTER_TABLE) * SECTOR
    start = _long(ifo, table + 4 + 4 * number)
    end = _long(ifo, table + 8 + 4 * number) if number < _short(ifo, table) else _long(ifo, table + 4) + 1
    return [struct.unpack_from(">HH", ifo, table + at) for at in range(start, end - 3, 4)[:_MAX_CHAPTERS]]


def _chain_cells(ifo: bytes, chain: int, program: int) -> Iterator[Cell]:
    """A ripper fills what it cannot read with zeros, which must not pass for a shorter title."""
    if not (ifo[chain + _CELL_COUNT] or _short(ifo, chain + _COMMANDS)):
        raise ValueError("a blank program chain")
    programs, cells = chain + _short(ifo, chain + _PROGRAMS), chain + _short(ifo, chain + _CELLS)
    for index in range(max(ifo[programs + program - 1] - 1, 0), ifo[chain + _CELL_COUNT]):
        flags, time, first, last_unit, last = struct.unpack_from(">B3x4sI4xII", ifo, cells + 24 * index)
        if not last:
            raise ValueError("a blank cell")
        if flags >> 4 not in _OTHER_ANGLES:
            yield Cell(first, last_unit, last, _seconds(time))


def _seconds(time: bytes) -> float:
    """From binary-coded decimal. The top two bits of the frames state their rate."""
    hours, minutes, seconds, frames = (10 * (byte >> 4) + (byte & 15) for byte in (*time[:3], time[3] & 63))
    whole = 3600 * hours + 60 * minutes + seconds
    return whole + frames / 25 if time[3] >> 6 == 1 else (whole + frames / 30) * 1.001


def _short(data: bytes, at: int) -> int:
    return struct.unpack_from(">H", data, at)[0]


def _long(data: bytes, at: int) -> int:
    return struct.unpack_from(">I", data, at)[0]
