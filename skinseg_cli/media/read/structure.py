"""What a file's own structure says of its soundness. FFmpeg reads a cut or broken file without complaint."""

import os
import struct
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

_MP4_OPENINGS = {b"ftyp", b"styp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot"}
_MP4_CONTENT = {b"mdat", b"moov", b"moof"}  # cameras append other things, whose sizes mean nothing
_EBML_SEGMENT, _EBML_CLUSTER, _EBML_BLOCK_GROUP = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75", b"\xa0"
_BLOCK_HEADER = 4  # bytes: the track, the time and the flags
_ASF_HEADER, _ASF_FILE_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")
_FLV_FILE_SIZE = b"\x00\x08filesize\x00"


def promised_size(path: Path) -> int:
    """The least number of bytes that the file's own structure calls for; 0 if it does not say."""
    with path.open("rb") as file:
        head, size = file.read(8192), os.fstat(file.fileno()).st_size
        if head[4:8] in _MP4_OPENINGS:
            return _mp4_size(file, size)
        if head.startswith(b"\x1a\x45\xdf\xa3"):
            return _matroska_size(file, size)
        if head.startswith(b"RIFF"):
            return _avi_size(file)
        if head.startswith(b"DKIF"):
            return _ivf_size(file, size)
        if head.startswith(b"GIF8"):
            return size + (not _read(file, max(size - 256, 0), 256).rstrip(b"\0\r\n ").endswith(b";"))
    if head.startswith(_ASF_HEADER) and (at := head.find(_ASF_FILE_PROPERTIES)) > 0:
        broadcast = int.from_bytes(head[at + 88 : at + 89]) & 1
        return 0 if broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    if head.startswith(_MXF_HEADER) and len(head) > 64:
        fields = 17 + (head[16] & 0x7F if head[16] & 0x80 else 0)
        return int.from_bytes(head[fields + 24 : fields + 32])  # where the footer starts
    if head.startswith(b"FLV") and 0 < (at := head.find(_FLV_FILE_SIZE)) < len(head) - 19:
        (promised,) = struct.unpack_from(">d", head, at + len(_FLV_FILE_SIZE))
        return int(promised) if 0 < promised < 2**60 else 0
    return 0


def ends_in_zeros(path: Path) -> bool:
    """As does a download that reserved its space and never finished."""
    with path.open("rb") as file:
        return not any(_read(file, max(path.stat().st_size - 1024, 0), 1024))


def is_broken_among(path: Path, demuxer: str, packets: Sequence[tuple[int, int]]) -> bool:
    """Whether the container is damaged among these (position, size) packets, where the demuxer would skip ahead."""
    with path.open("rb") as file:
        if demuxer.startswith("matroska"):
            ends = ((at + _BLOCK_HEADER + size, following) for (at, size), (following, _) in pairwise(packets))
            return not all(_blocks_adjoin(file, end, following) for end, following in ends)
        if demuxer == "mpegts" and packets:
            data = _read(file, packets[0][0], min(max(packets[-1][0] - packets[0][0], 0), 1 << 23))
            return all(data[first::stride].strip(b"G") for first, stride in ((0, 188), (0, 192), (4, 192), (0, 204)))
    return False


def _read(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _mp4_size(file: BinaryIO, size: int) -> int:
    at = 0
    while at + 8 <= size:
        header = _read(file, at, 16)
        length, kind = int.from_bytes(header[:4]), header[4:8]
        if length == 1:
            length = int.from_bytes(header[8:])
        if length < 8:  # 0 runs to the end of the file
            break
        at += length
        if at + 8 * (kind == b"moof") > size:  # a fragment's header calls for its data
            return at + 8 * (kind == b"moof") if kind in _MP4_CONTENT else 0
    return 0


def _matroska_size(file: BinaryIO, size: int) -> int:
    """The segment's end. A live recording leaves that unknown, so there the last element must be whole."""
    at = 0
    while at < size:
        if not (element := _ebml_element(file, at)):
            return 0
        name, start, length = element
        at = start + (length or 0)
        if name == _EBML_SEGMENT and length is not None:
            break
    return at


def _ebml_element(file: BinaryIO, at: int) -> tuple[bytes, int, int | None] | None:
    """Its name, where its content starts, and its length if known. None if no element can start there."""
    header = _read(file, at, 12).ljust(12, b"\x01")
    name_length = 9 - header[0].bit_length()
    if name_length > 4 or not header[name_length]:
        return None
    width = 9 - header[name_length].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(header[name_length : name_length + width]) & unknown
    return header[:name_length], at + name_length + width, None if length == unknown else length


def _blocks_adjoin(file: BinaryIO, at: int, next_block: int) -> bool:
    """Whether whole elements lead from the end of one block to the content of another."""
    while at < next_block and (element := _ebml_element(file, at)):
        name, start, length = element
        if start == next_block:
            return True
        at = start if name in {_EBML_CLUSTER, _EBML_BLOCK_GROUP} else start + (length or 0)
    return False


def _avi_size(file: BinaryIO) -> int:
    """Past a gigabyte, further RIFF chunks follow the first."""
    end = 0
    while (header := _read(file, end + end % 2, 8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length in {0, 0xFFFFFFFF}:  # written to a pipe
            break
        end += end % 2 + 8 + length
    return end


def _ivf_size(file: BinaryIO, size: int) -> int:
    """Its count of frames is not to be trusted, but each frame states its length."""
    at = 32
    while at < size and (length := int.from_bytes(_read(file, at, 4), "little")):
        at += 12 + length
    return at
