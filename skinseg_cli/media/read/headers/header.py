"""Choosing the reader for a file's headers. FFmpeg reads a cut file without complaint."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

from skinseg_cli.media.read.headers import avi, matroska, mp4
from skinseg_cli.media.read.headers.facts import Header, read_at

_ASF_HEADER, _ASF_FILE_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")
_FLV_FILE_SIZE = b"\x00\x08filesize\x00"


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        head, size = file.read(8192), os.fstat(file.fileno()).st_size
        if head[4:8] in mp4.FIRST_BOXES:
            return mp4.read_header(file, size)
        if head.startswith(matroska.SIGNATURE):
            return matroska.read_header(file, size)
        if head.startswith(b"RIFF"):
            return avi.read_header(file, size)
        stated = _stated_size(file, head, size)
    return Header(stated, stated)


def _stated_size(file: BinaryIO, head: bytes, size: int) -> int:
    """The least size that an IVF, GIF, Ogg, ASF, MXF or FLV file calls for."""
    if head.startswith(b"DKIF"):  # its count of frames is not to be trusted, but each frame states its length
        at = 32
        while at < size and (length := int.from_bytes(read_at(file, at, 4), "little")):
            at += 12 + length
        return at
    if head.startswith(b"GIF8"):
        return size + (not read_at(file, max(size - 256, 0), 256).rstrip(b"\0\r\n ").endswith(b";"))
    if head.startswith(b"OggS"):  # the last page lists the lengths of its parts
        _, found, page = read_at(file, max(size - (1 << 16), 0), 1 << 16).rpartition(b"OggS\0")
        parts = int.from_bytes(page[21:22])
        return size - len(page) + 22 + parts + sum(page[22 : 22 + parts]) if found else 0
    if head.startswith(_ASF_HEADER) and (at := head.find(_ASF_FILE_PROPERTIES)) > 0:
        broadcast = int.from_bytes(head[at + 88 : at + 89]) & 1
        return 0 if broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    if head.startswith(_MXF_HEADER) and len(head) > 64:
        fields = 17 + (head[16] & 0x7F if head[16] & 0x80 else 0)
        return int.from_bytes(head[fields + 24 : fields + 32])  # where the footer starts
    if head.startswith(b"FLV") and 0 < (at := head.find(_FLV_FILE_SIZE)) < len(head) - 19:
        (stated,) = struct.unpack_from(">d", head, at + len(_FLV_FILE_SIZE))
        return int(stated) if 0 < stated < 2**60 else 0
    return 0
