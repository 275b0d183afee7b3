"""The boxes of MP4 and QuickTime files: ISO/IEC 14496-12."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import BinaryIO, NamedTuple

from skinseg_cli.media.read.headers.facts import DOLBY_VISION_BOXES, Crop, Header, Track, read_at

FIRST_BOXES = {b"ftyp", b"styp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot"}
_VISUAL_ENTRY = 78  # bytes of fields, before a video sample entry's own boxes


class _Box(NamedTuple):
    kind: bytes
    start: int  # of its content
    end: int


def read_header(file: BinaryIO, size: int) -> Header:
    stated, movie = 0, None
    for box in _boxes(file, 0, size):  # cameras append other kinds, whose sizes mean nothing
        if box.kind in {b"mdat", b"moov"}:
            stated = max(stated, box.end)
        elif box.kind == b"moof":  # a fragment's header calls for its data
            stated = max(stated, box.end + 8)
        elif box.kind == b"sidx":
            stated = max(stated, _fragments_end(file, box))
        if box.kind == b"moov" and box.end <= size:
            movie = movie or box
    if movie is None:
        return Header(stated, stated)
    tracks = [
        _track(file, media)
        for media in _find(file, movie, b"trak", b"mdia")
        if any(read_at(file, box.start + 8, 4) == b"vide" for box in _find(file, media, b"hdlr"))
    ]
    if any(_find(file, movie, b"mvex")):
        return Header(stated, stated, _stated_seconds(file, movie), tracks)
    return Header(stated, tracks=tracks)  # its index says where the frames end


def _boxes(file: BinaryIO, at: int, end: int) -> Iterator[_Box]:
    while at + 8 <= end:
        head = read_at(file, at, 16)
        length, skip = int.from_bytes(head[:4]) or end - at, 8
        if length == 1:
            length, skip = int.from_bytes(head[8:]), 16
        if length < skip or len(head) < 8:
            return
        yield _Box(head[4:8], at + skip, at + length)
        at += length


def _find(file: BinaryIO, parent: _Box, kind: bytes, *deeper: bytes) -> Iterator[_Box]:
    for box in _boxes(file, parent.start, parent.end):
        if box.kind == kind and box.end <= parent.end:
            yield from _find(file, box, *deeper) if deeper else [box]


def _fragments_end(file: BinaryIO, index: _Box) -> int:
    """Where the last fragment that a segment index lists ends."""
    head = read_at(file, index.start, 32)
    width = 8 if head.startswith(b"\1") else 4  # version 1 has wider fields
    gap, entries_at = int.from_bytes(head[12 + width : 12 + 2 * width]), 16 + 2 * width
    entries = read_at(file, index.start + entries_at, 12 * int.from_bytes(head[entries_at - 2 : entries_at]))
    return index.end + gap + sum(int.from_bytes(entries[at : at + 4]) & 0x7FFFFFFF for at in range(0, len(entries), 12))


def _stated_seconds(file: BinaryIO, movie: _Box) -> float:
    """The duration that a fragmented file announces, in its movie header or in that header's extension."""
    head = b"".join(read_at(file, box.start, 32) for box in _find(file, movie, b"mvhd"))
    scale, duration = (head[20:24], head[24:32]) if head.startswith(b"\1") else (head[12:16], head[16:20])
    for box in _find(file, movie, b"mvex", b"mehd"):
        extension = read_at(file, box.start, 12)
        duration = extension[4:12] if extension.startswith(b"\1") else extension[4:8]
    unknown = duration.endswith(b"\xff" * 4)
    return 0 if unknown or not any(scale) else int.from_bytes(duration) / int.from_bytes(scale)


def _track(file: BinaryIO, media: _Box) -> Track:
    crop, dolby_vision = Crop(), b""
    table = next(_find(file, media, b"minf", b"stbl", b"stsd"), None)
    if table and (entry := next(_boxes(file, table.start + 8, table.end), None)):
        for box in _boxes(file, entry.start + _VISUAL_ENTRY, min(entry.end, table.end)):
            if box.kind in DOLBY_VISION_BOXES:
                dolby_vision = read_at(file, box.start, 5)
            elif box.kind == b"clap":
                with suppress(struct.error, ZeroDivisionError):  # players ignore a broken one too
                    crop = _clean_aperture(read_at(file, box.start, 32), read_at(file, entry.start + 24, 4))
    return Track(crop, dolby_vision)


def _clean_aperture(box: bytes, stored_size: bytes) -> Crop:
    """The box holds four ratios: the aperture's width and height, and its centre's offsets from the picture's."""
    width, height, x, y = (Fraction(*ratio) for ratio in struct.iter_unpack(">ii", box.ljust(32, b"\0")))
    stored_width, stored_height = struct.unpack(">HH", stored_size)

    def margins(stored: int, shown: Fraction, offset: Fraction) -> tuple[int, int]:
        first = (stored - shown) / 2 + offset
        return int(first), stored - int(first + shown)

    return Crop(*margins(stored_height, height, y), *margins(stored_width, width, x))
