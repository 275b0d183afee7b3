"""A title's video as one MPEG program stream. Each sector of a VOB file holds one pack of one stream."""

import struct
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from itertools import islice

from skinseg_cli.errors import SkinsegError
from skinseg_cli.files import naming_errors
from skinseg_cli.media.read.dvd.disc import DiscFile
from skinseg_cli.media.read.dvd.titles import Cell, Title
from skinseg_cli.media.read.dvd.udf import SECTOR
from skinseg_cli.media.read.headers.facts import read_at

_PACK, _VIDEO, _NAVIGATION = b"\0\0\1\xba", b"\0\0\1\xe0", b"\0\0\1\xbb"
# Fields of the navigation pack that begins each unit.
_UNIT_TIMES, _UNIT_PLACE, _NEXT_UNIT = 0x39, 0x40B, 0x541
_END_OF_CELL = 0x3FFFFFFF
_START_TIME = 90_000  # ticks; a frame is decoded before it is shown, and neither time can be negative
_READ_SECTORS = 128


class TitleReader:
    """A file for FFmpeg to read: the video packs of each cell in turn, on a clock that runs on from cell to cell."""

    def __init__(self, title: Title, name: str) -> None:
        self.title = title
        needed = SECTOR * max((cell.last + 1 for cell in title.cells), default=0)
        self.missing_bytes = max(needed - sum(vob.size for vob in title.vobs), 0)
        self.lost_cells: list[int] = []  # those that lack their start or their end, so that their length is unknown
        self.gaps: deque[int] = deque(maxlen=256)  # the latest positions in this stream that follow unreadable sectors
        self._position = 0
        self._packs = self._video_packs()
        refuse_scrambled(title.vobs, name)

    def read(self, size: int) -> bytes:
        return b"".join(islice(self._packs, size // SECTOR))

    def close(self) -> None:
        self._packs.close()

    def _video_packs(self) -> Generator[bytes, None, None]:
        end_time = _START_TIME
        for number, cell in enumerate(self.title.cells, 1):
            shift, kind, units = None, None, set()
            for at, pack in _cell_sectors(self.title.vobs, cell):
                kind = _kind(pack)
                if kind == _VIDEO and shift is not None:
                    self._position += SECTOR
                    yield _shifted(pack, shift) if pack[21] & 0x80 else pack
                elif kind == _NAVIGATION:
                    start, end = struct.unpack_from(">II", pack, _UNIT_TIMES)
                    shift = end_time - start if shift is None else shift
                    end_time = end + shift
                    if struct.unpack_from(">I", pack, _UNIT_PLACE) == (at,):  # or else an earlier VOB file is short
                        units.add(at)
                elif kind is None and self._position not in self.gaps:
                    self.gaps.append(self._position)
            ends_blank = kind is None and number == len(self.title.cells)  # where no later frame shows the gap
            if cell.first not in units or max(units) < cell.last_unit or ends_blank:
                self.lost_cells.append(number)


def _cell_sectors(vobs: list[DiscFile], cell: Cell) -> Iterator[tuple[int, bytes]]:
    """Each unit says where the cell's next one lies. Between them may be other angles, or other cuts of the film."""
    unit_end = next_unit = cell.first
    for at, pack in _sectors(vobs, cell.first, cell.last + 1):
        if unit_end < at < next_unit:
            continue
        if _kind(pack) == _NAVIGATION:
            _, length = struct.unpack_from(">II", pack, _UNIT_PLACE)
            (step,) = struct.unpack_from(">I", pack, _NEXT_UNIT)
            unit_end, next_unit = at + length, at + (step & _END_OF_CELL)
        yield at, pack


def _sectors(vobs: Iterable[DiscFile], first: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Those from `first` up to `end` that exist, with their numbers."""
    base = 0
    for vob in vobs:
        start, stop = max(first, base), min(end, base + vob.size // SECTOR)
        if start < stop:
            with naming_errors(vob.path), vob.path.open("rb") as file:
                for at in range(start, stop, _READ_SECTORS):
                    block = read_at(file, vob.offset + (at - base) * SECTOR, min(stop - at, _READ_SECTORS) * SECTOR)
                    for index in range(len(block) // SECTOR):
                        yield at + index, _unstuffed(block[index * SECTOR : (index + 1) * SECTOR])
        base += vob.size // SECTOR


def _unstuffed(pack: bytes) -> bytes:
    """A pack's header may end in filler. With that moved to the pack's end, every field has a fixed place."""
    if not (count := pack[13] & 7):
        return pack
    return pack[:13] + b"\xf8" + pack[14 + count :] + b"\xff" * count


def _kind(pack: bytes) -> bytes | None:
    """The start code of a pack's first packet; None for a sector that is no pack."""
    return pack[14:18] if pack.startswith(_PACK) else None


def _shifted(pack: bytes, shift: int) -> bytes:
    """A pack with its timestamps moved. Each has 33 bits, in three parts between marker bits: ISO/IEC 13818-1."""
    fields = b""
    for at in (23, 28) if pack[21] & 0x40 else (23,):
        top, middle, low = struct.unpack_from(">BHH", pack, at)
        time = ((top >> 1 & 7) << 30 | middle >> 1 << 15 | low >> 1) + shift
        fields += struct.pack(">BHH", top & 0xF1 | time >> 29 & 14, time >> 14 & 0xFFFF | 1, time << 1 & 0xFFFF | 1)
    return pack[:23] + fields + pack[23 + len(fields) :]


def refuse_scrambled(vobs: list[DiscFile], name: str) -> None:
    """Sample the video packs for those that CSS marks as scrambled."""
    total = sum(vob.size // SECTOR for vob in vobs)
    sample = (pack for at in range(0, total, max(total // 32, 16)) for _, pack in _sectors(vobs, at, at + 16))
    marks = [pack[20] & 0x30 != 0 for pack in sample if _kind(pack) == _VIDEO]
    if sum(marks) > len(marks) / 10:
        raise SkinsegError(f"{name}: the disc is scrambled (CSS); only a decrypted copy can be read")
